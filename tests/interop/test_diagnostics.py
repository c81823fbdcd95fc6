"""The stock tools print the lab's values, from whichever node they are run."""

import pytest

from support import parse
from support.checks import assert_has
from support.lab import (ALPHA0, ALPHA1, BETA, CABLES, CORE, EDGE, GATEWAY, MANAGER, PORTS, RELIC,
                         STORE1, STORE2)
from support.paths import LAB

from_any_host = pytest.mark.parametrize(
    "host", ["alpha mlx5_0", "beta", "store", "relic", "gateway", "edge"])


@pytest.fixture(scope="module", params=["opensm", "static"])
def lab(module_madloom, request):
    return module_madloom.serve("-t", LAB, "--sm", request.param)


with_opensm = pytest.mark.parametrize("lab", ["opensm"], indirect=True)


@pytest.mark.parametrize("port, kind, rate", [
    (ALPHA0, "CA", "400"),
    (ALPHA1, "CA", "100"),
    (BETA, "CA", "100"),
    (STORE1, "CA", "40"),
    (STORE2, "CA", "40 (FDR10)"),
    (RELIC, "CA", "2.5"),
    (GATEWAY, "Router", "20"),
    (EDGE, "Switch", None),
], ids=lambda value: getattr(value, "node", None))
def test_ibstat_shows_the_port(lab, port, kind, rate):
    (device,) = parse.ibstat(lab.exec("ibstat", host=port.node)).values()
    assert device["Type"] == kind
    assert_has(device[port.number], {
        "State": "Active",
        "Physical state": "LinkUp",
        "Base lid": str(port.lid),
        "SM lid": str(MANAGER.lid),
        "Port GUID": f"{port.guid:#018x}",
        "Link layer": "InfiniBand",
    } | ({"Rate": rate} if rate else {}))


@pytest.mark.parametrize("host, devices", [
    (None, {"mlx5_0": ALPHA0}),
    ("alpha", {"mlx5_0": ALPHA0, "mlx5_1": ALPHA1}),
    ("alpha mlx5_1", {"mlx5_1": ALPHA1}),
    ("H-0002c90300000130", {"mlx5_0": BETA}),
    ("0x0002c90300000130", {"mlx5_0": BETA}),
], ids=["default", "host name", "description", "id", "GUID"])
def test_host_option_chooses_the_devices(lab, host, devices):
    found = parse.ibstat(lab.exec("ibstat", host=host))
    assert ({name: int(device["Node GUID"], 16) for name, device in found.items()} ==
            {name: port.guid for name, port in devices.items()})


@pytest.mark.parametrize("host, option, port", [
    ("alpha", ["-C", "mlx5_1"], ALPHA1),
    ("store", ["-P", "1"], STORE1),
    ("store", ["-P", "2"], STORE2),
], ids=["second adapter", "first port", "second port"])
def test_tools_can_choose_among_the_ports_of_a_host(lab, host, option, port):
    node = parse.fields(lab.exec("smpquery", *option, "-D", "nodeinfo", "0", host=host))
    assert int(node["PortGuid"], 16) == port.guid


@with_opensm
@from_any_host
def test_sminfo_finds_the_master(lab, host):
    assert parse.sminfo(lab.exec("sminfo", host=host)) == (MANAGER.lid, MANAGER.guid, "MASTER")


@pytest.mark.parametrize("port", [RELIC, EDGE], ids=["adapter", "switch"])
def test_sm_host_option_moves_the_master(madloom, port):
    output = madloom.output("run", "-t", LAB, "--sm-host", port.node, "--", "sminfo")
    assert parse.sminfo(output) == (port.lid, port.guid, "MASTER")


@from_any_host
def test_smpquery_reaches_every_port_by_lid(lab, host):
    for port in PORTS:
        node = parse.fields(lab.exec("smpquery", "nodeinfo", port.lid, host=host))
        assert int(node["PortGuid"], 16) == port.guid


@with_opensm
@from_any_host
def test_smpquery_reaches_a_port_by_guid(lab, host):
    output = lab.exec("smpquery", "-G", "nodedesc", hex(STORE2.guid), host=host)
    assert output.rstrip().endswith(f".{STORE2.node}")


@pytest.mark.parametrize("host, address", [
    ("beta", ["-D", "0,1,7,1"]),
    ("gateway", ["-D", "0,1,1"]),
    ("core", ["-D", "0,7,1"]),
    ("beta", ["-c", EDGE.lid, "0,1"]),
], ids=["from an adapter", "from a router", "from a switch", "after a LID-routed part"])
def test_smpquery_follows_a_directed_route(lab, host, address):
    assert_has(parse.fields(lab.exec("smpquery", "nodeinfo", *address, host=host)), {
        "NodeType": "Channel Adapter",
        "NumPorts": "2",
        "Guid": "0x0002c90300000210",
        "PortGuid": "0x0002c90300000212",
        "DevId": "0x1003",
        "VendorId": "0x0002c9",
        "LocalPort": "2",
    })


@from_any_host
def test_smpquery_shows_port_info(lab, host):
    assert_has(parse.fields(lab.exec("smpquery", "portinfo", BETA.lid, 1, host=host)), {
        "Lid": str(BETA.lid),
        "SMLid": str(MANAGER.lid),
        "GidPrefix": "0xfe80000000000000",
        "LinkState": "Active",
        "PhysLinkState": "LinkUp",
        "LinkWidthActive": "2X",
        "LinkSpeedExtActive": "53.125 Gbps",
    })


def test_smpquery_shows_an_uncabled_port_as_down(lab):
    assert_has(parse.fields(lab.exec("smpquery", "portinfo", CORE.lid, 5)),
               {"LinkState": "Down", "PhysLinkState": "Polling"})


def test_smpquery_shows_switch_info(lab):
    assert_has(parse.fields(lab.exec("smpquery", "switchinfo", EDGE.lid)),
               {"LinearFdbTop": str(GATEWAY.lid), "EnhancedPort0": "1"})


@from_any_host
@pytest.mark.parametrize("options", [[], ["--extended"]], ids=["basic", "extended"])
def test_perfquery_counts_the_packets_that_cross_a_port(lab, host, options):
    def counters():
        return parse.fields(lab.exec("perfquery", *options, CORE.lid, 2, host=host))

    before = counters()
    lab.exec("smpquery", "nodeinfo", ALPHA1.lid, host=host)
    after = counters()

    assert after["PortSelect"] == "2"
    for direction in ("Xmit", "Rcv"):
        packets, words = (int(after[name]) - int(before[name])
                          for name in (f"Port{direction}Pkts", f"Port{direction}Data"))
        assert packets >= 1
        # A MAD with its headers and invariant CRC is 288 bytes.
        assert words == packets * 72


@from_any_host
def test_perfquery_shows_no_errors(lab, host):
    for port in (BETA, STORE2, GATEWAY):
        counters = parse.fields(lab.exec("perfquery", port.lid, port.number, host=host))
        assert_has(counters, {"PortSelect": str(port.number), "SymbolErrorCounter": "0",
                              "LinkDownedCounter": "0", "PortRcvErrors": "0", "VL15Dropped": "0"})


def test_perfquery_resets_the_counters(madloom):
    quiet = madloom.serve("-t", LAB, "--sm", "static")
    quiet.exec("smpquery", "nodeinfo", BETA.lid)
    first = parse.fields(quiet.exec("perfquery", "--reset_after_read", CORE.lid, 3))
    second = parse.fields(quiet.exec("perfquery", CORE.lid, 3))
    assert (first["PortXmitPkts"], second["PortXmitPkts"]) == ("1", "0")


@from_any_host
def test_ibroute_shows_the_forwarding_tables(lab, host):
    assert parse.ibroute(lab.exec("ibroute", CORE.lid, host=host)) == {
        1: 0, 2: 7, 11: 1, 12: 2, 13: 3, 21: 4, 22: 7, 23: 7, 31: 7}
    assert parse.ibroute(lab.exec("ibroute", EDGE.lid, host=host)) == {
        1: 8, 2: 0, 11: 8, 12: 8, 13: 8, 21: 8, 22: 1, 23: 2, 31: 3}


@from_any_host
def test_ibtracert_shows_each_hop(lab, host):
    assert parse.ibtracert(lab.exec("ibtracert", BETA.lid, STORE2.lid, host=host)) == [
        (1, "core", 3), (7, "edge", 8), (1, "store mlx4_0", 2)]


@from_any_host
def test_iblinkinfo_shows_every_cable_from_both_ends(lab, host):
    expected = {}
    for node, port, peer, peer_port, rate in CABLES:
        expected[node, port] = (peer, peer_port, rate)
        expected[peer, peer_port] = (node, port, rate)
    assert parse.iblinkinfo(lab.exec("iblinkinfo", "--line", host=host)) == expected
