"""perfquery, ibqueryerrors and vendstat print the counters that `madloom ctl` has set."""

import re

import pytest

from support.checks import assert_has
from support.lab import BETA, CORE, EDGE, GATEWAY
from support.paths import LAB

ERRORS = ["SymbolErrorCounter", "LinkErrorRecoveryCounter", "LinkDownedCounter", "PortRcvErrors",
          "PortRcvRemotePhysicalErrors", "PortRcvSwitchRelayErrors", "PortXmitDiscards",
          "PortXmitConstraintErrors", "PortRcvConstraintErrors", "LocalLinkIntegrityErrors",
          "ExcessiveBufferOverrunErrors", "VL15Dropped", "PortXmitWait"]
DATA = ["PortXmitData", "PortRcvData", "PortXmitPkts", "PortRcvPkts"]
CASTS = [f"Port{kind}cast{way}Pkts" for kind in ("Uni", "Multi") for way in ("Xmit", "Rcv")]


def each(name, count=16):
    return [f"{name}{index}" for index in range(count)]


# perfquery's option: its counters, and a value that the narrowest of them can hold.
GROUPS = {
    "": (DATA + ERRORS[::-1], 15),
    "--extended": (DATA + CASTS + ERRORS + ["QP1Dropped"], 1 << 40),
    "--xmtsl": (each("XmtDataSL"), 1 << 31),
    "--rcvsl": (each("RcvDataSL"), 1 << 31),
    "--xmtdisc": (["PortInactiveDiscards", "PortNeighborMTUDiscards", "PortSwLifetimeLimitDiscards",
                   "PortSwHOQLifetimeLimitDiscards"], 1 << 15),
    "--rcverr": (["PortLocalPhysicalErrors", "PortMalformedPktErrors", "PortBufferOverrunErrors",
                  "PortDLIDMappingErrors", "PortVLMappingErrors", "PortLoopingErrors"], 1 << 15),
    "--oprcvcounters": (["PortOpRcvPkts", "PortOpRcvData"], 1 << 31),
    "--flowctlcounters": (["PortXmitFlowPkts", "PortRcvFlowPkts"], 1 << 31),
    "--vloppackets": (each("PortVLOpPackets"), 1 << 15),
    "--vlopdata": (each("PortVLOpData"), 1 << 31),
    "--vlxmitflowctlerrors": (each("PortVLXmitFlowCtlUpdateErrors"), 3),
    "--vlxmitcounters": (each("PortVLXmitWait"), 1 << 15),
}
# Nothing here is ever congested, sampled or corrupted on the line. One counter of each.
IDLE_GROUPS = {
    "--extended_speeds": "SyncHeaderErrorCounter",
    "--swportvlcong": "SWPortVLCongestion15",
    "--rcvcc": "PortPktRcvFECN",
    "--slrcvfecn": "PortSLRcvFECN15",
    "--slrcvbecn": "PortSLRcvBECN15",
    "--xmitcc": "PortXmitTimeCong",
    "--vlxmittimecc": "PortVLXmitTimeCong14",
    "--smplctl": "SampleStatus",
}
# No cable, and so no traffic of the tools' own.
QUIET_PORT = 5


@pytest.fixture
def lab(madloom):
    return madloom.serve("-t", LAB, "--sm", "static")


def set_counters(fabric, port, values):
    for name, value in values.items():
        fabric.ctl("counter", "set", port, name, value)


def counters(fabric, *arguments):
    found = re.findall(r"^(\w+):\.*(\w+)$", fabric.exec("perfquery", *arguments), re.M)
    return {name: int(value, 0) for name, value in found}


def errors(text):
    """From ibqueryerrors: map each (node GUID, port) to its counters."""
    return {(int(guid, 16), port): {name: int(value)
                                    for name, value in re.findall(r"\[(\w+) == (\d+)", rest)}
            for guid, port, rest in re.findall(r"GUID (0x\w+) port (\w+):(.*)", text)}


def test_every_counter_group_of_perfquery_is_tested(lab):
    usage = lab.start("perfquery", "--help").finish()
    shown = re.findall(r"^  (--\w+)(?:, -\w)? +show ", usage.stdout + usage.stderr, re.M)
    assert set(shown) - {"--all_ports", "--errors", "--version"} == {*GROUPS, *IDLE_GROUPS} - {""}


@pytest.mark.parametrize("option", GROUPS, ids=lambda option: option or "basic")
def test_perfquery_shows_and_resets_a_counter_group(lab, option):
    names, highest = GROUPS[option]
    values = {name: highest - index % highest for index, name in enumerate(names)}
    port = [*option.split(), CORE.lid, QUIET_PORT]
    set_counters(lab, f"core:{QUIET_PORT}", values)
    assert_has(counters(lab, *port), values | {"PortSelect": QUIET_PORT})

    lab.exec("perfquery", "--Reset_only", *port)
    assert_has(counters(lab, *port), dict.fromkeys(names, 0))


@pytest.mark.parametrize("option", IDLE_GROUPS)
def test_perfquery_shows_zero_for_what_never_happens(lab, option):
    found = counters(lab, option, "--reset_after_read", CORE.lid, 3)
    assert found.pop("PortSelect") == 3
    assert IDLE_GROUPS[option] in found
    assert set(found.values()) == {0}


def test_narrow_counter_saturates_while_the_extended_one_goes_on(lab):
    set_counters(lab, f"core:{QUIET_PORT}", {"PortXmitData": 1 << 33, "LinkDownedCounter": 300})
    assert_has(counters(lab, CORE.lid, QUIET_PORT),
               {"PortXmitData": 0xffffffff, "LinkDownedCounter": 255})
    assert_has(counters(lab, "-x", CORE.lid, QUIET_PORT),
               {"PortXmitData": 1 << 33, "LinkDownedCounter": 300})


def test_perfquery_resets_only_what_the_mask_selects(lab):
    set_counters(lab, "beta:1", {"SymbolErrorCounter": 5, "PortRcvErrors": 6})
    lab.exec("perfquery", "-R", BETA.lid, 1, "0x1")
    assert_has(counters(lab, BETA.lid, 1), {"SymbolErrorCounter": 0, "PortRcvErrors": 6})


def test_perfquery_adds_up_and_loops_over_the_ports_of_a_switch(lab):
    for port in (2, 8):
        set_counters(lab, f"core:{port}", {"SymbolErrorCounter": port * 10})
    assert_has(counters(lab, "-a", CORE.lid), {"PortSelect": 255, "SymbolErrorCounter": 100})
    looped = re.findall(r"SymbolErrorCounter:\.+(\d+)", lab.exec("perfquery", "-l", CORE.lid, 255))
    assert list(map(int, looped)) == [0, 0, 20, 0, 0, 0, 0, 0, 80]

    lab.exec("perfquery", "-R", "-a", CORE.lid)
    assert counters(lab, "-a", CORE.lid)["SymbolErrorCounter"] == 0


@pytest.fixture
def faulty_lab(madloom):
    fabric = madloom.serve("-t", LAB)
    set_counters(fabric, "core:3", {"SymbolErrorCounter": 77})
    set_counters(fabric, "beta:1", {"PortXmitDiscards": 200, "PortNeighborMTUDiscards": 150})
    return fabric


BETA_ERRORS = {(BETA.guid, "1"): {"PortXmitDiscards": 200}}
CORE_ERRORS = {(CORE.guid, port): {"SymbolErrorCounter": 77} for port in ("ALL", "3")}


def query_errors(fabric, *options):
    return errors(fabric.start("ibqueryerrors", *options).finish().stdout)


def test_ibqueryerrors_finds_the_ports_with_errors(faulty_lab):
    assert query_errors(faulty_lab) == BETA_ERRORS | CORE_ERRORS
    assert query_errors(faulty_lab, "-G", hex(BETA.guid)) == BETA_ERRORS
    assert query_errors(faulty_lab, "-D", "0,1") == CORE_ERRORS
    assert query_errors(faulty_lab, "--switch") == CORE_ERRORS
    assert query_errors(faulty_lab, "-s", "SymbolErrorCounter") == BETA_ERRORS


def test_ibqueryerrors_shows_the_details_of_discards(faulty_lab):
    (found,) = query_errors(faulty_lab, "--details", "--ca").values()
    # It prints the details of discards under the names of those of receive errors.
    assert list(found.values()) == [200, 150]


def test_ibqueryerrors_clears_what_it_has_read(faulty_lab):
    assert query_errors(faulty_lab, "--clear-errors") == BETA_ERRORS | CORE_ERRORS
    assert "8 nodes checked, 0 bad nodes found" in faulty_lab.exec("ibqueryerrors")


def test_ibqueryerrors_shows_data_counters(faulty_lab):
    set_counters(faulty_lab, "gateway:1", {"PortMulticastRcvPkts": 1 << 40})
    found = query_errors(faulty_lab, "--counters", "--router")[GATEWAY.guid - 1, "1"]
    assert found["PortMulticastRcvPkts"] == 1 << 40
    assert found["PortXmitData"] == 72 * found["PortXmitPkts"] > 0


@pytest.fixture
def old_lab(madloom, tmp_path):
    """Its core is an InfiniScale III, the only switch whose registers vendstat knows."""
    topology = tmp_path / "old.topo"
    topology.write_text(LAB.read_text().replace("devid=0xd2f2", "devid=0xb924"))
    return madloom.serve("-t", topology, "--sm", "static")


@pytest.mark.parametrize("port, device", [(CORE, "0xb924"), (EDGE, "0xc738"), (BETA, "0x101b")],
                         ids=["old switch", "switch", "adapter"])
def test_vendstat_shows_device_and_firmware(old_lab, port, device):
    found = dict(re.findall(r"(\w+): +(.*)", old_lab.exec("vendstat", "-N", port.lid)))
    assert_has(found, {"hw_dev_id": device, "hw_dev_rev": "0x00a0", "fw_version": "01.00.00",
                       "fw_psid": "'MADLOOM'", "sw_version": "00.00.00"})


def test_vendstat_reads_and_writes_the_wait_counters(old_lab):
    for port in (1, 4, 8):
        set_counters(old_lab, f"core:{port}", {"PortXmitWait": 0x110 * port})
    assert sorted(old_lab.exec("vendstat", "-w", CORE.lid).splitlines()) == [
        "Port 1: PortXmitWait 0x110", "Port 4: PortXmitWait 0x440", "Port 8: PortXmitWait 0x880"]
    assert old_lab.exec("vendstat", "-R", "10113c,ff", CORE.lid) == (
        "Config space record at 0x10113c: 0x40\n")

    old_lab.exec("vendstat", "-W", "10113c,7,ff", CORE.lid)
    assert counters(old_lab, CORE.lid, 4)["PortXmitWait"] == 0x407


def test_vendstat_shows_and_configures_counter_groups(lab):
    assert lab.exec("vendstat", "-i", CORE.lid, 3).splitlines()[1:] == [
        "2 counter groups", "group0 mask 0x7", "group1 mask 0x106"]
    # It exits with 0 either way.
    complaints = [lab.start("vendstat", "-c", "2,8", CORE.lid, port).finish().stderr
                  for port in (3, 9)]
    assert complaints[0] == ""
    assert "config counter group set failure" in complaints[1]
