"""The madloom command and its fabrics, as a user drives them."""

import contextlib
import json
import os
import signal
from pathlib import Path

from support.paths import MADLOOM
from support.processes import Process, wait_for, with_variable


class Madloom:
    """Runs madloom with a home of its own, so that it meets no fabric but the test's.

    On closing it ends what the test started, then fails the test if anything else is still
    running or if a sanitizer has made a report.
    """

    def __init__(self, home, program=MADLOOM, user=None):
        self.home = home
        self.program = program
        self.tmp = home / "tmp"
        self._reports = home / "sanitizer"
        self._processes = []
        self._fabrics = []
        self._identity = {}
        self.environment = {
            "PATH": "/usr/bin:/bin",
            "LC_ALL": "C",
            "HOME": str(home),
            "TMPDIR": str(self.tmp),
            "XDG_RUNTIME_DIR": str(home / "runtime"),
            # A detached server has no standard error. GCC's UBSan ignores log_path when ASan is
            # linked too, so it aborts instead, and ASan reports that with the stack.
            "ASAN_OPTIONS": f"log_path={self._reports}/report:handle_abort=1",
            "UBSAN_OPTIONS": f"log_path={self._reports}/report:abort_on_error=1",
        }
        for directory in (self.tmp, home / "runtime", self._reports):
            directory.mkdir(mode=0o700)
        if user:
            self._identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for path in (home, *home.iterdir()):
                os.chown(path, user.pw_uid, user.pw_gid)

    def start(self, *arguments, under=()):
        """Start `madloom ARGUMENTS`, as the tail of the command @under if there is one."""
        process = Process([*under, self.program, *arguments], env=self.environment, cwd=self.home,
                          **self._identity)
        self._processes.append(process)
        return process

    def call(self, *arguments, **options):
        return self.start(*arguments, **options).finish()

    def output(self, *arguments, **options):
        return self.start(*arguments, **options).output()

    def serve(self, *options, directory=None):
        fabric = Fabric(self, directory or self.home / f"fabric{len(self._fabrics)}")
        self._fabrics.append(fabric)
        self.output("serve", "--detach", "--dir", fabric.directory, *options)
        return fabric

    def start_run(self, *options):
        """Start a `run` whose command lasts until its input ends."""
        return self.start("run", *options, "--", "sh", "-c", 'echo "$MADLOOM_DIR"; exec cat')

    def fabric_of(self, run):
        """Wait until the fabric of a start_run() is up, and return it."""
        return Fabric(self, Path(run.first_line()))

    def survivors(self):
        """Every live process that descends from this object, however it has detached itself."""
        return with_variable("HOME", self.home)

    def close(self):
        try:
            for process in self._processes:
                process.close()
            for fabric in self._fabrics:
                self.call("stop", "--dir", fabric.directory)
            wait_for(lambda: not self.survivors())
        finally:
            for pid, command in self.survivors().items():
                print(f"killing {pid}: {command}")
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            for process in self._processes:
                process.close()
            reports = "\n".join(path.read_text() for path in self._reports.iterdir())
            assert not reports, reports


class Fabric:
    """A fabric that is up."""

    def __init__(self, madloom, directory):
        self._madloom = madloom
        self.directory = directory

    def start(self, *command, host=None):
        where = ["--host", host] if host else []
        return self._madloom.start("exec", "--dir", self.directory, *where, "--", *command)

    def exec(self, *command, host=None):
        """Return the output of a command, which must succeed."""
        return self.start(*command, host=host).output()

    def ctl(self, *words):
        """Return the output of a `madloom ctl`, which must succeed."""
        return self._madloom.output("ctl", "--dir", self.directory, *words)

    def trace(self, host=None):
        """Start a `madloom trace`, and return once its heading shows that it is attached."""
        trace = self._madloom.start("trace", "--dir", self.directory,
                                    *(["--host", host] if host else []))
        trace.first_line()
        return trace

    def status(self):
        return json.loads(self._madloom.output("status", "--dir", self.directory, "--json"))

    def pids(self):
        """Those of the server and of its subnet manager."""
        status = self.status()
        return [status["pid"], status["sm"]["pid"]]

    def is_idle(self):
        return not any(self.status()["live"].values())

    def opensm_log(self):
        return (self.directory / "opensm.log").read_text(errors="replace")

    def stop(self):
        self._madloom.output("stop", "--dir", self.directory)
