"""Multicast groups: who is in them, and `madloom join`."""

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
