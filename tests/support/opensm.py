"""An OpenSM that a test starts for itself, and may kill."""

import os
import signal

from support.processes import wait_for


class OpenSM:
    """One life of an OpenSM. Each setting is a line of its configuration.

    Its log is the fabric's opensm.log, unless it has a directory of its own, as a standby must.
    """

    def __init__(self, fabric, host=None, settings=(), directory=None):
        directory = directory or fabric.directory
        self._log = directory / "opensm.log"
        self._log.write_text("")
        config = directory / "own-opensm.conf"
        config.write_text("".join(f"{line}\n" for line in settings))
        # -d2 flushes the log after each line. The host's own settings are kept out.
        self._process = fabric.start("opensm", "-d2", "-f", self._log, "-F", config,
                                     "-P", directory / "no-partitions.conf", host=host)

    def is_up(self):
        return b"SUBNET UP" in self._log.read_bytes()

    def wait_until_up(self):
        wait_for(self.is_up)
        return self

    def kill(self):
        os.kill(self._process.pid, signal.SIGKILL)
        result = self._process.wait()
        self._process.close()
        assert result.status == -signal.SIGKILL, f"OpenSM had ended:\n{result.stdout}"
