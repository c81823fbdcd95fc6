"""The stock tools that list nodes, links and routes print what the lab holds."""

import re
import signal

import pytest

from support import parse
from support.checks import assert_has
from support.lab import (ALPHA0, ALPHA1, BETA, CABLES, CORE, EDGE, GATEWAY, MANAGER, PORTS, RELIC,
                         STORE1, STORE2)
from support.multicast import Member
from support.paths import LAB
from support.processes import wait_for

HOSTS = {("Ca", port.guid & ~0xf, port.node) for port in (ALPHA0, ALPHA1, BETA, STORE1, RELIC)}
SWITCHES = {("Switch", port.guid, port.node) for port in (CORE, EDGE)}
ROUTERS = {("Rt", GATEWAY.guid & ~0xf, GATEWAY.node)}
ROUTES = {
    "core": {1: 0, 2: 7, 11: 1, 12: 2, 13: 3, 21: 4, 22: 7, 23: 7, 31: 7},
    "edge": {1: 8, 2: 0, 11: 8, 12: 8, 13: 8, 21: 8, 22: 1, 23: 2, 31: 3},
}


@pytest.fixture(scope="module")
def lab(module_madloom):
    return module_madloom.serve("-t", LAB)


def nodes(text):
    found = re.findall(r'^(\w+)\s*: (0x\w+) ports \d+ .*?"(.*)"', text, re.M)
    return {(kind, int(guid, 16), name) for kind, guid, name in found}


def by_switch(text):
    """Split the tables that ibroute and dump_fts print, by the description of their switch."""
    _, *parts = re.split(r"^\w+cast m?lids .*\((.*)\):$", text, flags=re.M)
    return dict(zip(parts[::2], parts[1::2]))


def multicast_ports(table):
    """Map each MLID to the ports that are marked under the heading's numbers."""
    heading = re.search(r"^ +Ports: .*", table, re.M)[0]
    return {int(row[:6], 16): [int(number) for number, mark in zip(heading[6:], row[6:])
                               if mark == "x"]
            for row in re.findall(r"^0x.*", table, re.M)}


def script(fabric, name, cache, *arguments):
    """Start a Perl script whose cache, for which it has no option, is in the directory @cache."""
    program = ("use IBswcountlimits; $IBswcountlimits::cache_dir = shift; $0 = shift;"
               "do $0; die $@ if $@")
    return fabric.start("perl", "-e", program, cache, f"/usr/sbin/{name}", *arguments)


@pytest.mark.parametrize("host, device, port, rate", [
    ("alpha", "mlx5_0", ALPHA0, "400 Gb/sec (4X NDR)"),
    ("alpha", "mlx5_1", ALPHA1, "100 Gb/sec (4X EDR)"),
    ("beta", "mlx5_0", BETA, "100 Gb/sec (2X HDR)"),
    ("store", "mlx4_0", STORE2, "40 Gb/sec (4X FDR10)"),
    ("relic", "mthca0", RELIC, "2.5 Gb/sec (1X SDR)"),
], ids=["NDR", "EDR", "2X", "FDR10", "SDR"])
def test_ibstatus_shows_the_port(lab, host, device, port, rate):
    text = lab.exec("ibstatus", f"{device}:{port.number}", host=host)
    assert text in lab.exec("ibstatus", host=host)
    assert dict(re.findall(r"^\t(.*?):\s+(.*)", text, re.M)) == {
        "default gid": f"fe80:0000:0000:0000:0002:c903:0000:{port.guid & 0xffff:04x}",
        "base lid": hex(port.lid),
        "sm lid": hex(MANAGER.lid),
        "state": "4: ACTIVE",
        "phys state": "5: LinkUp",
        "rate": rate,
        "link_layer": "InfiniBand",
    }


@pytest.mark.parametrize("address", [[], [BETA.lid], ["-G", hex(BETA.guid)], ["-D", "0,1,3"]],
                         ids=["own", "LID", "GUID", "directed"])
def test_ibaddr_shows_gid_and_lid(lab, address):
    output = lab.exec("ibaddr", *address, host="alpha" if address else "beta")
    assert output == "GID fe80::2:c903:0:130 LID start 0xd end 0xd\n"


@pytest.mark.parametrize("program, expected", [
    ("ibhosts", HOSTS), ("ibswitches", SWITCHES), ("ibrouters", ROUTERS),
    ("ibnodes", HOSTS | SWITCHES),
], ids=lambda value: value if isinstance(value, str) else "")
def test_listing_names_each_node_of_its_kind(lab, program, expected):
    assert nodes(lab.exec(program, host="beta")) == expected


def test_ibnetdiscover_lists_the_rate_of_each_end_port(lab):
    found = re.findall(r"^(?:CA|RT) +(\d+) +(\d+) (\w+) (\w+ \w+)", lab.exec("ibnetdiscover", "-p"),
                       re.M)
    rates = ["4x NDR", "4x EDR", "2x HDR", "4x QDR", "4x FDR10", "1x SDR", "4x DDR"]
    assert sorted(found) == [(str(port.lid), str(port.number), f"{port.guid:#018x}", rate)
                             for port, rate in zip(PORTS[2:], rates)]


def test_ibnetdiscover_reports_a_change_since_its_cache(madloom, tmp_path):
    fabric = madloom.serve("-t", LAB, "--sm", "static")
    fabric.exec("ibnetdiscover", "--cache", tmp_path / "cache")
    fabric.ctl("link", "down", "edge:2")
    result = fabric.start("ibnetdiscover", "--diff", tmp_path / "cache").finish()
    assert re.findall(r'^([<>]) Ca.*# "(.*)"', result.stdout, re.M) == [("<", RELIC.node)]


def test_ibcacheedit_changes_a_guid_in_a_cache(lab, tmp_path):
    lab.exec("ibnetdiscover", "--cache", tmp_path / "old")
    lab.exec("ibcacheedit", "--switchguid", f"{EDGE.guid:#x}:0x77", tmp_path / "old",
             tmp_path / "new")
    assert nodes(lab.exec("ibnetdiscover", "-S", "--load-cache", tmp_path / "new")) == {
        ("Switch", CORE.guid, "core"), ("Switch", 0x77, "edge")}


@pytest.mark.parametrize("address", [["-S", hex(EDGE.guid)], ["-D", "0,1,7"]],
                         ids=["GUID", "directed"])
def test_iblinkinfo_shows_one_switch(lab, address):
    expected = {(node, port): (peer, peer_port, rate)
                for node, port, peer, peer_port, rate in CABLES if node == "edge"}
    expected["edge", 8] = ("core", 7, "4X 14.0625 Gbps")
    assert parse.iblinkinfo(lab.exec("iblinkinfo", "--line", *address)) == expected


def test_iblinkinfo_shows_the_ports_that_are_down(lab):
    found = re.findall(r"^ +(\d+) +(\d+)\[.*Down/ Polling", lab.exec("iblinkinfo", "-d"), re.M)
    assert sorted(f"{lid}/{port}" for lid, port in found) == "1/5 1/6 1/8 2/4 2/5 2/6 2/7".split()


@pytest.mark.parametrize("program", ["dump_fts", "dump_lfts"])
def test_dump_shows_every_unicast_table(lab, program):
    tables = by_switch(lab.exec(program))
    assert {name: parse.ibroute(table) for name, table in tables.items()} == ROUTES


def test_multicast_tables_follow_the_members(madloom):
    fabric = madloom.serve("-t", LAB)

    def tables(*command):
        return {name: multicast_ports(table)
                for name, table in by_switch(fabric.exec(*command)).items()}

    members = [Member(fabric, host) for host in ("beta", "gateway")]
    expected = {"core": {0xc000: [3, 7]}, "edge": {0xc000: [3, 8]}}
    wait_for(lambda: tables("dump_fts", "-M") == expected)
    assert tables("dump_mfts") == expected
    assert tables("ibroute", "-M", EDGE.lid) == {"edge": expected["edge"]}
    trace = fabric.exec("ibtracert", "-m", "0xc000", BETA.lid, GATEWAY.lid)
    assert re.findall(r'^\[(\d+)\] -> .*"(.*)"$', trace, re.M) == [
        ("1", "core"), ("7", "edge"), ("3", "gateway")]

    for member in members:
        member.end(signal.SIGTERM)
    wait_for(lambda: tables("dump_fts", "-M") == {"core": {}, "edge": {}})


def test_check_lft_balance_counts_the_routes_of_each_port(lab, tmp_path):
    (tmp_path / "tables").write_text(lab.exec("dump_fts"))
    lab.exec("ibnetdiscover", "--cache", tmp_path / "cache")
    output = lab.exec("check_lft_balance", "-v", "-l", tmp_path / "tables",
                      "-i", tmp_path / "cache")
    assert output.splitlines() == [f"Switch Port Usage: edge, {EDGE.guid:#018x}", "Port 008: 4",
                                   f"Switch Port Usage: core, {CORE.guid:#018x}", "Port 007: 3"]


def test_ibfindnodesusing_names_the_hosts_on_each_side_of_a_link(lab, tmp_path):
    output = script(lab, "ibfindnodesusing", tmp_path, f"{CORE.guid:#018x}", 7).output()
    _, beyond, _, _, before = output.splitlines()
    assert sorted(re.findall(r"\w+ \w+", beyond)) == [RELIC.node, STORE2.node]
    assert before.strip() == "alpha mlx5_0-1 beta mlx5_0 store mlx4_0"


def test_ibidsverify_finds_a_duplicate_lid(madloom, tmp_path):
    fabric = madloom.serve("-t", LAB, "--sm", "static")
    assert script(fabric, "ibidsverify", tmp_path, "-R").output() == ""

    fabric.exec("ibportstate", "-D", "0,1,3", 1, "lid", ALPHA1.lid)
    result = script(fabric, "ibidsverify", tmp_path, "-R").finish()
    assert result.status == 1
    assert re.fullmatch(r"LID 12 already defined for NodeGUID 0x2c903000001[23]0\n", result.stdout)


def test_smpdump_shows_the_bytes_of_an_attribute(lab):
    guid = f"{BETA.guid:016x}"
    assert "".join(lab.exec("smpdump", BETA.lid, "0x11").split()) == (
        f"01010101{guid * 3}0080101b000000a0010002c9".ljust(128, "0"))
    assert lab.exec("smpdump", "-s", "-D", "0,1,7", "0x10").splitlines()[0] == "edge"


def test_smpquery_shows_whether_a_link_runs_fdr10(lab):
    active = [parse.fields(lab.exec("smpquery", "mepi", EDGE.lid, port))["LinkSpeedActive"]
              for port in (1, 2)]
    assert active == ["0x01", "0x00"]


def test_smpquery_shows_no_error_correction(lab):
    assert_has(parse.fields(lab.exec("smpquery", "pie", CORE.lid, 3)),
               {"CapMask": "0x00000000", "FECModeActive": "0"})


def test_ibportstate_shows_both_ends_of_a_link(lab):
    near, far = lab.exec("ibportstate", CORE.lid, 2, "query").split("Peer PortInfo:")
    link = {"LinkState": "Active", "LinkWidthActive": "4X", "LinkSpeedExtActive": "25.78125 Gbps"}
    assert_has(parse.fields(near), link)
    assert_has(parse.fields(far), link | {"Lid": str(ALPHA1.lid)})


def port_info(fabric, lid, number):
    return parse.fields(fabric.exec("smpquery", "portinfo", lid, number))


def test_ibportstate_disables_and_enables_a_link(madloom):
    fabric = madloom.serve("-t", LAB)
    fabric.exec("ibportstate", CORE.lid, 2, "disable")
    assert_has(port_info(fabric, CORE.lid, 2), {"LinkState": "Down", "PhysLinkState": "Disabled"})
    assert "2: Polling" in fabric.exec("ibstatus", host=ALPHA1.node)

    fabric.exec("ibportstate", CORE.lid, 2, "enable")
    wait_for(lambda: "4: ACTIVE" in fabric.exec("ibstatus", host=ALPHA1.node))


@pytest.mark.parametrize("port, setting, rate", [
    (ALPHA1, ["width", 1], "25 Gb/sec (1X EDR)"),
    (ALPHA1, ["espeed", 1], "56 Gb/sec (4X FDR)"),
    (ALPHA1, ["espeed", 30, "speed", 3], "20 Gb/sec (4X DDR)"),
    (STORE2, ["fdr10", 0], "40 Gb/sec (4X QDR)"),
], ids=["width", "extended speed", "speed", "FDR10"])
def test_ibportstate_slows_a_link_from_its_next_reset(madloom, port, setting, rate):
    fabric = madloom.serve("-t", LAB, "--sm", "static")
    far_end = [CORE.lid, 2] if port == ALPHA1 else [EDGE.lid, 1]
    fabric.exec("ibportstate", *far_end, *setting)
    assert rate not in fabric.exec("ibstatus", host=port.node).split("Infiniband device")[-1]
    fabric.exec("ibportstate", *far_end, "reset")
    assert rate in fabric.exec("ibstatus", host=port.node).split("Infiniband device")[-1]
