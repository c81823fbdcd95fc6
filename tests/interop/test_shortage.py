"""A command that lacks memory says so, and never gives a part of its result for the whole."""

import re
import sys

import pytest

from support.clients import COUNT_ALLOCATIONS
from support.paths import IS_SANITIZED
from support.topologies import write

SMALL = ("--topology", "fattree:2,2")


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitizer has its own allocator")
@pytest.mark.parametrize("command", [
    ("check", *SMALL), ("routes", *SMALL), ("counters", *SMALL), ("ports", *SMALL),
    ("query", *SMALL, "NodeInfo"), ("topo", "fattree:2,2"),
    ("topo", "fattree:2,2", "--diff", "fattree:2,3")], ids=" ".join)
def test_json_is_whole_or_the_command_fails(madloom, command):
    def call(failing):
        total = write(madloom, "total", bytes(8))
        madloom.environment.update(LD_PRELOAD=str(COUNT_ALLOCATIONS), ALLOCATIONS_FILE=str(total),
                                   FAILING_ALLOCATION=str(failing))
        result = madloom.call(*command, "--json")
        timeless = re.sub(r'_seconds": ?[\d.]+', "", result.stdout)
        return result, timeless, int.from_bytes(total.read_bytes(), sys.byteorder)

    clean, whole, count = call(0)
    assert whole.startswith("{")
    refusals = 0
    for failing in range(count, max(count - 60, 0), -1):
        result, text, _ = call(failing)
        if (result.status, text) != (clean.status, whole):
            assert result.status in (1, 2) and "memory" in result.stderr, failing
            refusals += 1
    assert refusals
