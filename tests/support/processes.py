"""Starting processes, watching them, and waiting for what they do."""

import re
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

# Only ever reached by a test that fails: generous, so that a busy machine fails none.
TIMEOUT = 60


def wait_for(condition, timeout=TIMEOUT):
    """Return the first true value of condition()."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout} s"
        time.sleep(0.02)
    return value


def _proc_file(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def _state(pid):
    return _proc_file(pid, "stat").rpartition(b") ")[2][:1]


def is_alive(pid):
    """A zombie counts as gone: in a container, nothing may ever reap an orphan."""
    return _state(pid) not in (b"", b"Z", b"X")


def is_stopped(pid):
    return _state(pid) == b"T"


def status_number(pid, name):
    return int(re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.M)[1])


def with_variable(name, value):
    """Map the pid of each live process that has this in its environment to its command line."""
    entry = f"{name}={value}".encode()
    pids = (int(path.name) for path in Path("/proc").glob("[0-9]*"))
    return {pid: _proc_file(pid, "cmdline").replace(b"\0", b" ").decode(errors="replace")
            for pid in pids if entry in _proc_file(pid, "environ").split(b"\0")}


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str


class Process:
    """A process in a group of its own, as a shell would start it.

    Its output goes to files, so it never blocks on a test that is not reading. Its input is a pipe
    that stays open until finish(), so `cat` is a command that runs for as long as a test likes.
    """

    def __init__(self, command, **options):
        self.command = [str(word) for word in command]
        self._stdout = tempfile.NamedTemporaryFile("ab")
        self._stderr = tempfile.NamedTemporaryFile("ab")
        self._popen = subprocess.Popen(
            self.command, stdin=subprocess.PIPE, stdout=self._stdout, stderr=self._stderr,
            start_new_session=True,
            # A test run that is itself a background job inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **options)
        self.pid = self._popen.pid

    @property
    def stdout(self):
        return Path(self._stdout.name).read_text(errors="replace")

    @property
    def stderr(self):
        return Path(self._stderr.name).read_text(errors="replace")

    def tell(self, line):
        self._popen.stdin.write(f"{line}\n".encode())
        self._popen.stdin.flush()

    def first_line(self):
        wait_for(lambda: "\n" in self.stdout or self._popen.poll() is not None)
        assert "\n" in self.stdout, f"{self.command} ended early:\n{self.stderr}"
        return self.stdout.partition("\n")[0]

    def wait(self, timeout=TIMEOUT):
        """Wait for it to end. A negative status is the signal that killed it."""
        return Result(self._popen.wait(timeout), self.stdout, self.stderr)

    def finish(self, timeout=TIMEOUT):
        """End its input, and wait for it to end."""
        self._popen.stdin.close()
        return self.wait(timeout)

    def output(self, timeout=TIMEOUT):
        """Finish it, and return its standard output. It must succeed."""
        result = self.finish(timeout)
        assert result.status == 0, f"{self.command}:\n{result.stdout[-2000:]}{result.stderr}"
        return result.stdout

    def close(self):
        self._popen.kill()
        self._popen.wait()
        for file in (self._popen.stdin, self._stdout, self._stderr):
            file.close()
