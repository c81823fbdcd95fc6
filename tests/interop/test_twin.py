"""A fabric that runs from a snapshot, judged by what the stock tools print on the original."""

import json
import re
import sys

import pytest

from support.findings import IMPATIENT, check
from support.multicast import BROADCAST, Member
from support.opensm import OpenSM
from support.paths import LAB, MADLOOM
from support.snapshots import Snapshot, take, transcripts
from support.verbs import run_pair

PARTITIONS = "Default=0x7fff,ipoib: ALL=full;\nblue=0x12: ALL_CAS=limited, SELF=full;\n"
WHOLE_FABRIC = ["ibnetdiscover", "iblinkinfo", "dump_fts", "dump_fts -M", "ibqueryerrors --details"]
OF_A_NODE = ["NI", "ND", "SI", "GI"]
OF_A_PORT = ["PI", "PIE", "PKeys", "SL2VL", "VLArb", "MEPI"]
HOST003 = "0x2c90300000003"


def serve_managed(madloom, source, *options):
    """OpenSM sweeps only for a trap, so that it does not mend or notice what a test breaks."""
    (madloom.home / "partitions.conf").write_text(PARTITIONS)
    arguments = ["-s0", "-l1", "-Q", f"-P{madloom.home}/partitions.conf"]
    return madloom.serve("-t", source, *(f"--sm-arg={each}" for each in arguments), *options)


def join(fabric, *hosts):
    for host in hosts:
        Member(fabric, host, BROADCAST).process.first_line()


def bad_links(madloom):
    fabric = serve_managed(madloom, "fattree:4,2")
    fabric.exec("ibportstate", "-D", "0,1,3,2", 4, "disable")
    fabric.ctl("link", "rate", "leaf1:4", "1xEDR")
    fabric.ctl("link", "down", "host008")
    fabric.ctl("wait", "up")
    join(fabric, "host002", "host005")
    fabric.ctl("counter", "set", "leaf1:4", "SymbolErrorCounter", 70000)
    fabric.ctl("counter", "set", "host002", "PortRcvErrors", 12)
    return fabric, {"0": [1], "0,1": [0, 1, 4], "0,1,3,2": [4], "0,1,3,4": [2]}, "Disabled"


def silent_nodes(madloom):
    fabric = serve_managed(madloom, "fattree:4,2")
    fabric.ctl("node", "mute", "spine2")
    fabric.ctl("node", "mute", "host006")
    fabric.ctl("fault", "drop", "--at", "host004", "--attr", "NodeDescription")
    fabric.ctl("fault", "status", "0xc", "--at", "leaf4:0", "--class", "smp", "--attr", "0x18")
    fabric.ctl("fault", "status", "0xc", "--at", "leaf2:0", "--class", "pma")
    return fabric, {"0,1": [4], "0,1,4": [], "0,1,3,2,2": [], "0,1,3,4": [1]}, "exit 255"


def silent_pma(madloom):
    """ibqueryerrors waits seconds for a PMA, whatever its timeout."""
    fabric = serve_managed(madloom, "fattree:4,2")
    fabric.ctl("fault", "drop", "--at", "host003", "--class", "pma")
    return fabric, {}, "host003"


def duplicates(madloom):
    fabric = serve_managed(madloom, "fattree:4,2")
    lid = re.search(r"^Lid:\.+(\d+)", fabric.exec("smpquery", "-D", "PI", "0,1,2", 1), re.M)[1]
    fabric.exec("ibportstate", "-D", "0,1,3,3,1", 1, "lid", lid)
    fabric.ctl("device", "set", "host008", "guid", HOST003)
    return fabric, {"0,1,3,3,1": [1], "0,1,3,4": [2]}, "host005"


def every_kind_of_node(madloom):
    fabric = serve_managed(madloom, LAB)
    join(fabric, "beta", "store")
    return fabric, {"0,1,4": [1, 2], "0,1,7": [0, 1, 4], "0,1,7,1": [2], "0,1,7,3": [1]}, "FDR10"


def questions(places):
    commands = [f"{tool} -t 30" for tool in WHOLE_FABRIC] + ["ibstat"]
    for route, ports in places.items():
        commands += [f"smpquery -t 30 -D {name} {route}" for name in OF_A_NODE]
        commands += [f"smpquery -t 30 -D {name} {route} {port}"
                     for port in ports for name in OF_A_PORT]
    return commands


def reports(run):
    """What check, routes and counters say, without the time and the data counters."""
    found = {command: run(command, "--json", *IMPATIENT) for command in ("check", "routes")}
    found = {command: (result.status, json.loads(result.stdout) | {"timestamp_seconds": 0})
             for command, result in found.items()}
    counters = run("counters", "--all", "--format", "prometheus", *IMPATIENT)
    return found, counters.status, [line for line in counters.stdout.splitlines()
                                    if not re.search("_bytes|_packets|_seconds", line)]


@pytest.mark.parametrize("damage", [
    bad_links, silent_nodes, duplicates, every_kind_of_node,
    pytest.param(silent_pma, marks=pytest.mark.slow)])
def test_the_twin_and_the_file_show_what_the_fabric_showed(madloom, damage):
    fabric, places, sign = damage(madloom)
    path = take(fabric)
    twin = madloom.serve("-t", path, "--sm", "none")
    again = Snapshot(take(twin, "again.snapshot"))
    assert again.lasting() == Snapshot(path).lasting()

    assert (reports(lambda *words: madloom.call(*words, "--topology", path)) ==
            reports(lambda *words: fabric.start(MADLOOM, *words).finish()))

    printed, imitated = transcripts([fabric, twin], questions(places))
    assert sign in "".join(printed.values())
    for command, text in imitated.items():
        assert text == printed[command], command


@pytest.fixture(scope="module")
def recorded(module_madloom):
    """OpenSM ran on host005 with an LMC, so a new manager would choose other LIDs."""
    fabric = serve_managed(module_madloom, "fattree:4,2", "--sm-host", "host005")
    fabric.ctl("link", "rate", "leaf2:3", "1xHDR")
    fabric.ctl("wait", "up")
    path = take(fabric)
    fabric.stop()
    return path


def lids(path):
    return {port["guid"]: port["lid"] for port in Snapshot(path).ports() if "lid" in port}


def master(fabric):
    return re.search(r"sm guid (\w+),.*SMINFO_MASTER", fabric.exec("sminfo"))[1]


def unreachable(fabric):
    return json.loads(fabric.exec(MADLOOM, "routes", "--json"))["unreachable"]


@pytest.mark.parametrize("options, guid", [([], "0x2c90300000005"),
                                           (["--sm-host", "host003"], HOST003)])
def test_opensm_keeps_the_recorded_lids(madloom, recorded, options, guid):
    twin = serve_managed(madloom, recorded, *options)
    assert master(twin) == guid
    assert lids(take(twin)) == lids(recorded)
    assert check(twin).kinds == [("link_degraded", "error")]


def test_opensm_tries_another_engine_other_partitions_and_a_dead_spine(madloom, recorded):
    (madloom.home / "new.conf").write_text("Default=0x7fff: ALL=full;\nred=0x34: ALL=full;\n")
    twin = madloom.serve("-t", recorded, "--sm-arg=-l1", "--sm-arg=-Rupdn",
                         f"--sm-arg=-P{madloom.home}/new.conf")
    keys = twin.exec("smpquery", "-D", "PKeys", 0)
    assert "0x8034" in keys and "0x0012" not in keys
    twin.ctl("node", "down", "spine2")
    twin.ctl("wait", "up")
    assert unreachable(twin) == 0
    assert "updn tables configured" in twin.opensm_log()
    assert lids(take(twin)).items() < lids(recorded).items()


@pytest.mark.parametrize("host, guid", [("host005", "0x2c90300000005"), ("host003", HOST003)])
def test_the_recorded_manager_gives_way_to_one_started_by_hand(madloom, recorded, host, guid):
    twin = madloom.serve("-t", recorded, "--sm", "none")
    assert master(twin) == "0x2c90300000005"
    OpenSM(twin, host, ["lmc 1"]).wait_until_up()
    assert master(twin) == guid
    assert check(twin).kinds == [("link_degraded", "error")]


def test_the_recorded_manager_goes_with_its_hosts_power(madloom, recorded):
    twin = madloom.serve("-t", recorded, "--sm", "none")
    twin.ctl("node", "down", "host005")
    twin.ctl("node", "up", "host005")
    assert "IsSM\n" not in twin.exec("smpquery", "-D", "PI", "0,1,3,3,1", 1)


@pytest.mark.parametrize("options", [[], ["--sa"], ["--sa", "--sm-host", "host003"]])
def test_a_static_twin_keeps_its_lids_and_routes_anew_on_request(madloom, recorded, options):
    twin = madloom.serve("-t", recorded, "--sm", "static", *options)
    if "--sm-host" not in options:
        twin.exec(MADLOOM, "routes", "--diff", recorded)
    assert twin.exec("saquery", "NR").count("NodeRecord dump") == 14
    twin.ctl("node", "down", "spine2")
    twin.ctl("wait", "up")
    assert unreachable(twin) == 0
    assert lids(take(twin)).items() < lids(recorded).items()


def test_paths_keep_the_sls_that_keep_their_routes_from_a_loop(madloom):
    fabric = madloom.serve("-t", "torus:5x5", "--sm-arg=-Rdfsssp", "--sm-arg=-Q")
    twin = madloom.serve("-t", take(fabric), "--sm", "none")
    levels = [re.findall(r"sl\.+(\w+)", each.exec("saquery", "PR", "--slid", 1))
              for each in (fabric, twin)]
    assert len(set(levels[0])) > 1 and sorted(levels[0]) == sorted(levels[1])
    assert check(twin).kinds == []


def test_more_silent_links_than_a_switch_has_ports_draw_a_warning(madloom, recorded):
    snapshot = Snapshot(recorded)
    for name in ("leaf1", "leaf2"):
        snapshot.node(name)["port-count"] = 140
        snapshot.node(name)["port"] |= {
            number: {"number": number, "state": 4, "silence": "timeout"}
            for number in range(5, 141)}
    snapshot.write(madloom.home / "silent")
    result = madloom.call("run", "-t", "silent", "--sm", "none", "true")
    assert result.status == 0 and "272 silent links" in result.stderr


def test_a_slow_link_stays_slow_until_its_cable_is_replaced(madloom, recorded):
    twin = madloom.serve("-t", recorded, "--sm", "static")
    for command in (["link", "down", "leaf2:3"], ["link", "up", "leaf2:3"], ["wait", "up"]):
        twin.ctl(*command)
    assert twin.exec("iblinkinfo", "--line").count(" 1X ") == 2
    twin.ctl("link", "rate", "leaf2:3", "4xHDR")
    assert " 1X " not in twin.exec("iblinkinfo", "--line")


def test_data_flows_by_the_recorded_routes(madloom, recorded):
    twin = madloom.serve("-t", recorded, "--sm", "none")
    assert "20 iters" in run_pair(twin, "ibv_rc_pingpong", "-c", "-e", "-n", 20)[1]


@pytest.fixture(scope="module")
def older_hardware(module_madloom, recorded):
    """Capacities unlike the simulator's own, and PMAs with 32-bit counters only."""
    snapshot = Snapshot(recorded)
    for node in snapshot.nodes:
        node["pma-class"][2:8] = bytes.fromhex("100000000012")
        node["node-info"][28:30] = (65).to_bytes(2, "big")
        if node["type"] == "switch":
            node["switch-info"][0:2] = (1000).to_bytes(2, "big")
            node["switch-info"][4:6] = (1024).to_bytes(2, "big")
            node["switch-info"][14:16] = (8).to_bytes(2, "big")
            continue
        port = node["port"][1]
        port["port-info"][50] = 128
        port["port-info"][39:41] = [64, 33]
        port["guids"] += bytes(8 * 119) + bytes.fromhex("00aa0000" + port["guid"][-8:])
        port["counters"] = f"{4 * 0xffffffff}+," + port["counters"].partition(",")[2]
    return snapshot.write(module_madloom.home / "older.snapshot")


def test_recorded_capacities_are_presented(madloom, older_hardware):
    twin = madloom.serve("-t", older_hardware, "--sm", "none")
    assert re.search(r"GuidCap:\.+128\n", twin.exec("smpquery", "-D", "PI", 0, 1))
    assert "0x00aa000000000001" in twin.exec("smpquery", "-D", "GI", 0)
    assert "65 pkeys capacity" in twin.exec("smpquery", "-D", "PKeys", 0)
    assert re.search(r"LinearFdbCap:\.+1000\n", twin.exec("smpquery", "-D", "SI", "0,1"))
    twin.exec("smpquery", "-D", "VLArb", 0, 1)
    assert twin.exec(sys.executable, "-c", (
        "import os; port = '/sys/class/infiniband/mlx5_0/ports/1/'\n"
        "print(len(os.listdir(port + 'gids')), len(os.listdir(port + 'pkeys')),\n"
        "      open(port + 'gids/127').read())")).split() == [
            "128", "65", "fe80:0000:0000:0000:00aa:0000:0000:0001"]
    assert re.search(r"gid_tbl_len:\s+128\n", twin.exec("ibv_devinfo", "-v"))


def test_a_pma_with_32_bit_counters_has_no_others(madloom, older_hardware):
    twin = madloom.serve("-t", older_hardware, "--sm", "none")
    assert re.search(r"PortXmitData:\.+4294967295\n", twin.exec("perfquery"))
    assert twin.start("perfquery", "-x").finish().status != 0
    assert twin.exec("cat", "/sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data") == (
        "4294967295\n")
    port = Snapshot(take(twin)).node("host002 mlx5_0")["port"][1]
    assert port["counters"].startswith(f"{4 * 0xffffffff}+,")


def test_opensm_manages_recorded_capacities(madloom, older_hardware):
    twin = serve_managed(madloom, older_hardware)
    assert unreachable(twin) == 0
    assert not re.findall(r"ERR .*", twin.opensm_log())
