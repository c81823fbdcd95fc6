"""Counters, as perfquery and ibqueryerrors see them."""

import pytest

from support.paths import MADRATE
from support.processes import wait_for
from support.stock import LEAF1, LEAF2, LEAF3, LEAF4, answers, counters


@pytest.fixture(scope="module")
def fabric(module_madloom):
    return module_madloom.serve("--sm", "static")


def test_a_port_counts_the_mads_that_cross_it(fabric):
    fabric.exec(MADRATE, "-n", 100, "-w", 4, "0,1,3,2,1")

    for options in ([], ["-x"]):
        found = counters(fabric, LEAF2, 1, *options)
        assert (found["PortXmitPkts"], found["PortRcvPkts"]) == (100, 100)
        assert (found["PortXmitData"], found["PortRcvData"]) == (7200, 7200)


@pytest.mark.parametrize("option", [
    "-x", "--rcverr", "--xmtdisc", "--xmtsl", "--rcvsl", "--oprcvcounters", "--flowctlcounters",
    "--vloppackets", "--vlopdata", "--vlxmitflowctlerrors", "--vlxmitcounters"])
def test_every_name_that_perfquery_prints_can_be_set_and_reset(fabric, option):
    names = [name for name in counters(fabric, LEAF3, 1, option) if "Select" not in name]
    wanted = {name: index % 3 + 1 for index, name in enumerate(names)}
    script = fabric.directory.parent / "counters.ctl"
    script.write_text("".join(f"counter set leaf3:1 {name} {wanted[name]}\n" for name in names))
    fabric.ctl(f"!{script}")

    found = counters(fabric, LEAF3, 1, option, "-r")
    assert names and {name: found[name] for name in names} == wanted
    found = counters(fabric, LEAF3, 1, option)
    assert [name for name in names if found[name]] == []


def test_a_counter_saturates_and_is_reset_by_its_bit_alone(fabric):
    fabric.ctl("counter set leaf4:1 SymbolErrorCounter 65000")
    fabric.ctl("counter add leaf4:1 SymbolErrorCounter 1000")
    fabric.ctl("counter set leaf4:1 LinkDownedCounter 300")
    assert "[SymbolErrorCounter == 66000 " in fabric.start("ibqueryerrors", "--skip-sl") \
        .finish().stdout
    assert counters(fabric, LEAF4, 1)["SymbolErrorCounter"] == 65535

    fabric.exec("perfquery", "-R", LEAF4, 1, "0x0001")
    found = counters(fabric, LEAF4, 1)
    assert (found["SymbolErrorCounter"], found["LinkDownedCounter"]) == (0, 255)


def test_traffic_shows_at_both_ends_until_it_is_stopped(fabric):
    fabric.ctl("traffic leaf4:2 1000000000")
    wait_for(lambda: counters(fabric, LEAF4, 2, "-x")["PortXmitData"] > 1000000)
    fabric.ctl("traffic leaf4:2 0")

    received = counters(fabric, 8, 1, "-x")["PortRcvData"]
    assert counters(fabric, LEAF4, 2, "-x")["PortXmitData"] == received


def test_a_missing_route_and_a_dead_link_discard_and_count(fabric):
    assert not answers(fabric, 999)
    relay_errors = counters(fabric, LEAF1, 1)["PortRcvSwitchRelayErrors"]
    assert counters(fabric, LEAF1, 1, "--rcverr")["PortDLIDMappingErrors"] == relay_errors > 0

    fabric.ctl("link down leaf1:2")
    assert not answers(fabric, 2)
    discards = counters(fabric, LEAF1, 2)["PortXmitDiscards"]
    assert counters(fabric, LEAF1, 2, "--xmtdisc")["PortInactiveDiscards"] == discards > 0
