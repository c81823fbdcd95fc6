"""Tests that use the fixture of conftest.py. Put your own programs in place of these."""

import pytest
from conftest import Fabric


@pytest.mark.parametrize("fabric, count", [("fattree:8,2", 44), ("torus:3x3", 18)],
                         indirect=["fabric"])
def test_the_sa_knows_every_node(fabric: Fabric, count: int) -> None:
    assert fabric.run("saquery", "NR").count("NodeRecord dump") == count


def test_traffic_goes_round_a_dead_spine(fabric: Fabric) -> None:
    fabric.ctl("node down spine2")
    fabric.ctl("wait up")
    assert "spine1" in fabric.ctl("route host001 host008")


def test_a_lost_response_is_retried(fabric: Fabric) -> None:
    fabric.ctl("fault drop --at host008 --method GetResp --attr NodeDescription --count 1")
    assert "leaf4" in fabric.run("madloom", "query", "NodeDescription", "0,1", host="host008")
    assert "hit 1 " in fabric.ctl("fault list")
    assert set(fabric.attached()) == {"opensm"}
