"""Stock programs under faults, and the recipes of docs/faults.md."""

import re

import pytest

from support import parse
from support.opensm import OpenSM
from support.paths import MADRATE
from support.processes import wait_for
from support.stock import LEAF2, NO_SWEEPS, counters, lid_of, links


@pytest.fixture
def fabric(madloom):
    return madloom.serve("--sm", "static")


def madrate(fabric, *options):
    return fabric.start(MADRATE, *options, "0,1,2").finish().stdout


@pytest.mark.slow
def test_opensm_brings_up_702_nodes_with_one_percent_loss(madloom):
    fabric = madloom.serve("-t", "fattree:36,2", "--sm", "none", "--seed", 1)
    fabric.ctl("fault drop --percent 1")
    # Each of several hundred losses costs one timeout.
    OpenSM(fabric, settings=["transaction_timeout 50"])
    fabric.ctl("wait up")

    hits, seen = map(int, re.search(r"hit (\d+) of (\d+)", fabric.ctl("fault list")).groups())
    assert 0.007 < hits / seen < 0.013
    fabric.ctl("fault clear")
    assert len(parse.sa_records(fabric.exec("saquery", "NR"))) == 702
    assert len(links(fabric)) == 2 * (648 + 36 * 18)


def test_a_dropped_request_succeeds_on_its_retry_one_timeout_later(fabric):
    fabric.ctl("fault drop --nth 1")
    output = madrate(fabric, "-n", 1, "-w", 1, "-t", 300, "-r", 1)

    assert parse.madrate(output)["ok"] == 1
    assert float(re.search(r"seconds=(\S+)", output)[1]) >= 0.3
    assert fabric.ctl("fault list") == "1: drop --nth 1 --count 1 # hit 1 of 3\n"

    fabric.ctl("fault drop --nth 1")
    assert parse.madrate(madrate(fabric, "-n", 1, "-w", 1, "-t", 50, "-r", 0))["timed_out"] == 1


def test_duplicates_and_reordering_complete_each_request_once(fabric):
    fabric.ctl("fault duplicate --at host002")
    fabric.ctl("fault reorder --percent 30")
    counts = parse.madrate(madrate(fabric, "-n", 200, "-w", 8))

    assert (counts["ok"], counts["duplicate"], counts["stray"]) == (200, 0, 0)
    assert re.search(r"reorder .* # hit [1-9]", fabric.ctl("fault list"))
    fabric.ctl("fault clear")
    assert counters(fabric, 2, 1)["PortXmitPkts"] >= 400


def test_an_rmpp_table_survives_duplicates_and_reordering(madloom):
    fabric = madloom.serve()
    table = fabric.exec("saquery", "NR", host="host008")
    fabric.ctl("fault duplicate --class sa --method GetTableResp --percent 30")
    fabric.ctl("fault reorder --class sa --method GetTableResp --nth 3")

    assert fabric.exec("saquery", "-t", 10000, "NR", host="host008") == table
    assert not re.search("hit 0 ", fabric.ctl("fault list"))


def test_a_status_reaches_the_tool(fabric):
    fabric.ctl("fault status 0x1c --at host002 --attr NodeDescription")

    assert "status 0x1c" in fabric.start("smpquery", "-e", "NodeDesc", 2).finish().stderr
    assert "host003" in fabric.exec("smpquery", "NodeDesc", 3)


def test_a_slow_agent_answers_only_the_patient(fabric):
    fabric.ctl("fault delay 300 --at leaf2:0 --class pma")

    assert "_do_madrpc failed" in fabric.start("perfquery", "-t", 20, LEAF2, 1).finish().stderr
    assert counters(fabric, LEAF2, 1, "-t", 10000)["PortSelect"] == 1
    before = fabric.ctl("fault list")
    assert counters(fabric, 3, 1)["PortSelect"] == 1
    assert fabric.ctl("fault list") == before


def test_opensm_recovers_from_a_flapping_link(madloom):
    fabric = madloom.serve(*NO_SWEEPS)
    before = links(fabric)
    for _ in range(5):
        fabric.ctl("link down leaf2:3")
        fabric.ctl("link up leaf2:3")
    fabric.ctl("wait up")

    assert links(fabric) == before
    assert counters(fabric, lid_of(fabric, "leaf2"), 3)["LinkDownedCounter"] == 5


@pytest.mark.parametrize("failure", ["down", "mute"])
def test_a_standby_takes_over_from_a_master_that_fails(madloom, tmp_path, failure):
    fabric = madloom.serve("--sm-arg=--priority=10")
    standby = lid_of(fabric, "host008")
    OpenSM(fabric, "host008", directory=tmp_path, settings=[
        "sminfo_polling_timeout 300", "polling_retry_number 2", "transaction_timeout 50"])
    wait_for(lambda: "STANDBY" in fabric.start("sminfo", standby).finish().stdout)

    fabric.ctl("node", failure, "host001")
    fabric.ctl("wait up 30")

    lid, _, state = parse.sminfo(fabric.exec("sminfo", host="host004"))
    assert (lid, state) == (standby, "MASTER")
