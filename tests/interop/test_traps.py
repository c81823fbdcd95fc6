"""OpenSM understands every trap, and its repress ends the repeats."""

import re

import pytest

from support import parse
from support.processes import wait_for
from support.stock import NO_SWEEPS, lid_of, wait_for_log


@pytest.fixture(scope="module")
def fabric(module_madloom):
    return module_madloom.serve(*NO_SWEEPS)


@pytest.mark.parametrize("number, kind, detail", [
    (128, 1, ""), (129, 1, "Port 2 "), (130, 1, "Port 2 "), (131, 1, "Port 2 "),
    (144, 4, ""), (145, 4, ""), (256, 2, ""), (257, 2, ""), (258, 2, ""),
])
def test_opensm_decodes_a_trap(fabric, number, kind, detail):
    fabric.ctl("trap", "leaf3:2", number)

    lid = lid_of(fabric, "leaf3")
    wait_for_log(fabric, rf"type:{kind} num:{number} .*\(Switch\) from LID:{lid} {detail}TID")
    assert parse.opensm_errors(fabric.opensm_log()) == []


def test_a_new_description_reaches_the_sa_by_trap(fabric):
    fabric.ctl("node", "describe", "host004", "renamed", "mlx5_0")

    lid = lid_of(fabric, "host004")
    wait_for(lambda: "renamed mlx5_0" in fabric.exec("saquery", "NR", lid))


def test_a_trap_is_repeated_until_a_repress_arrives(fabric):
    lid = lid_of(fabric, "leaf2")
    fabric.ctl("fault drop --at leaf2:0 --method TrapRepress --count 1")
    fabric.ctl("trap leaf2 145")

    def tids():
        return re.findall(rf"num:145 .* from LID:{lid} TID:(\w+)", fabric.opensm_log())

    wait_for(lambda: "# hit 1 of 2" in fabric.ctl("fault list"))
    # By the fabric's own clock, a third try would be past.
    fabric.ctl("wait 1.1")
    assert "# hit 1 of 2" in fabric.ctl("fault list")
    assert tids() == tids()[:1] * 2
