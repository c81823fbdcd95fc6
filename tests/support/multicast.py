"""Multicast groups: who is in them, `madloom join`, and an OpenSM that a test may kill."""

import os
import signal
import time

from support import parse
from support.paths import MADLOOM

BROADCAST = "ff12:401b:ffff::ffff:ffff"
# What creating a group takes.
GROUP_FIELDS = ["QKey=0x1234", "PKey=0xffff", "SL=0", "FlowLabel=0", "TClass=0"]


def members(fabric, mgid=BROADCAST):
    """Map the host name of each member of a group to its join state, as the SA has it."""
    records = parse.sa_records(fabric.exec("saquery", "-m", "--smkey", 1).replace(
        "MCMemberRecord member dump:", "Member dump:"))
    return {record["NodeDescription"].split()[0]: int(record["ScopeState"], 16) & 0xf
            for record in records if record["MGID"] == mgid and record["PortGid"] != "::"}


class Member:
    """A `madloom join`."""

    def __init__(self, fabric, host, *arguments):
        self.process = fabric.start(MADLOOM, "join", *(arguments or [BROADCAST]), host=host)

    def joins(self):
        return self.process.stdout.count("joined ")

    def losses(self):
        return self.process.stderr.count("joining again")

    def is_rejoining(self):
        return self.losses() >= self.joins() > 0

    def end(self, number=signal.SIGTERM):
        """Return its result, and the seconds that it took to obey the signal."""
        start = time.monotonic()
        os.kill(self.process.pid, number)
        return self.process.wait(), time.monotonic() - start


class OpenSM:
    """One life of an OpenSM, on a fabric that is served with `--sm none`."""

    def __init__(self, fabric, host):
        self._log = fabric.directory / "opensm.log"
        self._log.write_text("")
        # -d2 flushes the log after each line. The host's own settings are kept out.
        self._process = fabric.start("opensm", "-d2", "-f", self._log, "-F", os.devnull,
                                     "-P", fabric.directory / "no-partitions.conf", host=host)

    def is_up(self):
        return b"SUBNET UP" in self._log.read_bytes()

    def kill(self):
        os.kill(self._process.pid, signal.SIGKILL)
        result = self._process.wait()
        self._process.close()
        assert result.status == -signal.SIGKILL, f"OpenSM had ended:\n{result.stdout}"
