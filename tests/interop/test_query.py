"""`madloom query` and `madloom ports` agree with smpquery, perfquery, saquery and ibstat."""

import json
import os
import re
import signal

import pytest

from support import parse
from support.checks import assert_has
from support.lab import BETA, CORE, EDGE, PORTS, STORE2
from support.paths import LAB, MADLOOM, REAL_TOPOLOGIES
from support.processes import wait_for
from support.topologies import files


@pytest.fixture(scope="module")
def lab(module_madloom):
    return module_madloom.serve("-t", LAB)


def query(fabric, *words):
    answer = json.loads(fabric.exec(MADLOOM, "query", "--json", *words))
    return answer["records"] if words[0].endswith("Record") else answer


def number(value):
    return value if isinstance(value, int) else int(value, 0)


def assert_agree(ours, stock, at_least):
    """The stock tools put some numbers into words, which only they can be said to define."""
    def numbers(fields):
        found = {}
        for name, value in fields.items():
            try:
                found[name] = number(value)
            except ValueError:
                pass
        return found

    ours, stock = numbers(ours), numbers(stock)
    common = ours.keys() & stock.keys()
    assert len(common) >= at_least
    assert {name: ours[name] for name in common} == {name: stock[name] for name in common}


@pytest.mark.parametrize("path", [pytest.param(LAB, id="lab"), *files(REAL_TOPOLOGIES)])
def test_query_agrees_with_smpquery_and_saquery(madloom, path):
    fabric = madloom.serve("-t", path)
    ours = query(fabric, "NodeRecord")
    stock = parse.sa_records(fabric.exec("saquery", "NR"))
    assert [(record["Lid"], number(record["PortGuid"]), record["NumPorts"]) for record in ours] == [
        (int(record["lid"], 0), int(record["port_guid"], 16), int(record["num_ports"], 0))
        for record in stock]

    for record in ours[::len(ours) // 6]:
        asked = [("NodeInfo", 0, 10), ("PortInfo", record["LocalPort"], 25)]
        if record["NodeType"] == "Switch":
            asked.append(("SwitchInfo", 0, 15))
        for attribute, modifier, at_least in asked:
            assert_agree(query(fabric, attribute, record["Lid"], modifier),
                         parse.fields(fabric.exec("smpquery", attribute, record["Lid"], modifier)),
                         at_least)


@pytest.mark.parametrize("target", [
    [STORE2.lid], [f"{STORE2.guid:#018x}"], [f"{STORE2.guid:016x}"], [f"{STORE2.guid:x}"],
    ["0,1,7,1"], [f"{CORE.lid}:0,7,1"]], ids=str)
def test_node_is_reached_by_lid_guid_or_route(lab, target):
    assert number(query(lab, "NodeInfo", *target)["PortGuid"]) == STORE2.guid


def test_text_has_the_stock_tools_form(lab):
    fields = parse.fields(lab.exec(MADLOOM, "query", "portinfo", CORE.lid, 3))
    stock = parse.fields(lab.exec("smpquery", "portinfo", CORE.lid, 3))
    assert_agree(fields, stock, 25)
    in_words = [name for name in stock if re.match("Link(State|Width|Speed)|Phys|VLCap|Oper", name)]
    assert len(in_words) == 13
    assert_has(fields, {name: stock[name] for name in in_words})


def test_pma_attribute_agrees_with_perfquery(lab):
    lab.ctl("counter", "set", "edge:5", "PortRcvErrors", 77)
    ours = query(lab, "PortCounters", EDGE.lid, 5)
    assert ours["PortRcvErrors"] == 77
    assert_agree(ours, parse.fields(lab.exec("perfquery", EDGE.lid, 5)), 18)


def test_filters_select_records(lab):
    assert {record["Lid"] for record in query(lab, "NodeRecord", "NodeType=Switch")} == {
        CORE.lid, EDGE.lid}
    (path,) = query(lab, "PathRecord", f"SLID={BETA.lid}", f"DLID={STORE2.lid}")
    (stock,) = parse.sa_records(lab.exec("saquery", "--src-to-dst", f"{BETA.lid}:{STORE2.lid}"))
    assert (path["DGID"], path["Rate"], path["MTU"]) == (stock["dgid"], "40 Gbps", 4096)
    assert (stock["rate"], stock["mtu"]) == ("0x87", "0x85")
    assert len(query(lab, "PortInfoRecord", "LinkWidthActive=2x")) == 2
    assert query(lab, "NodeRecord", "LID=999") == []


def test_every_listed_attribute_can_be_asked_for(lab):
    further = {"PathRecord": [f"SLID={BETA.lid}"], "VLArbitration": [0x10001]}
    unanswered = set()
    for line in lab.exec(MADLOOM, "query", "--list").splitlines():
        kind, _, name = line.split()
        words = (["--smkey", 1] if kind == "sa" else [CORE.lid]) + further.get(name, [])
        result = lab.start(MADLOOM, "query", "--json", name, *words).finish()
        if result.status:
            assert result.status == 1 and name in result.stderr
            unanswered.add(name)
        else:
            json.loads(result.stdout)
    assert unanswered == {"SMInfo", "Notice", "InformInfo"}


@pytest.mark.parametrize("words, status, cause", [
    (["NodeInfo", 999, "-t", 20], 1, "no answer"),
    (["SwitchInfo", BETA.lid], 1, "unsupported"),
    (["NodeInfo", "0x1234567890abcdef"], 1, "0x1234567890abcdef"),
    (["NodeInfos"], 2, "--list"),
    (["NodeRecord", "Colour=1"], 2, "it can by Lid"),
    (["NodeRecord", "LID=70000"], 2, "too large"),
    (["NodeRecord", "LID=1", "lid=2"], 2, "given twice"),
    (["ClassPortInfo", "--class", "sa", "BaseVersion=1"], 2, "takes no FIELD=VALUE"),
    (["NodeInfo", "0,300"], 2, "0,300"),
    (["NodeInfo", "-C", "mlx9_9"], 1, "mlx9_9"),
], ids=str)
def test_failure_names_its_cause(lab, words, status, cause):
    result = lab.start(MADLOOM, "query", *words).finish()
    assert (result.status, result.stdout) == (status, "")
    assert cause in result.stderr


@pytest.mark.parametrize("manager", ["none", "static"])
def test_without_an_sa_it_says_what_to_do(madloom, manager):
    result = madloom.call("run", "--sm", manager, "--", MADLOOM, "query", "-t", 20, "NodeRecord")
    assert result.status == 1
    assert "subnet manager" in result.stderr


@pytest.mark.parametrize("host", ["alpha", "store", "core"])
def test_ports_agrees_with_ibstat(lab, host):
    ours = json.loads(lab.exec(MADLOOM, "ports", "--json", host=host))["ports"]
    assert [(port["device"], port["port"], port["state"], port["lid"], port["sm_lid"],
             port["link_layer"], port["port_guid"]) for port in ours] == [
        (name, key, port["State"], int(port["Base lid"]), int(port["SM lid"]),
         port["Link layer"], port["Port GUID"])
        for name, device in parse.ibstat(lab.exec("ibstat", host=host)).items()
        for key, port in device.items() if isinstance(key, int)]
    assert {port["lid"] for port in ours} == {port.lid for port in PORTS if host in port.node}


def test_ports_shows_rates_and_honours_c_and_p(lab):
    _, row = lab.exec(MADLOOM, "ports", "-C", "mlx4_0", "-P", 2, host="store").splitlines()
    assert row.split()[:6] == ["mlx4_0", "2", "Active", "LinkUp", "4xFDR10", str(STORE2.lid)]


@pytest.mark.parametrize("tool", [["ports"], ["discover"], ["counters"], ["query", "NodeInfo"]],
                         ids=lambda words: words[0])
def test_without_an_adapter_it_says_what_to_do(madloom, tool):
    fabric = madloom.serve("--sm", "static")
    script = '"$0" ctl device remove host001 && exec "$0" "$@"'
    result = fabric.start("sh", "-c", script, MADLOOM, *tool).finish()
    assert result.status == 1
    assert "no InfiniBand adapter" in result.stderr and "madloom run" in result.stderr


@pytest.mark.parametrize("words", [["NodeInfo", 3], ["NodeRecord"]], ids=lambda words: words[0])
def test_removal_of_the_device_is_the_one_cause_named(madloom, words):
    fabric = madloom.serve()
    fabric.ctl("fault", "drop", "--attr", words[0])
    tool = fabric.start(MADLOOM, "query", "-t", 600_000, *words, host="host004")
    wait_for(lambda: parse.fault_hits(fabric.ctl("fault", "list")))
    fabric.ctl("device", "remove", "host004")
    result = tool.wait()
    assert (result.status, result.stderr) == (1, "madloom: mlx5_0 has been removed\n")


def test_search_for_a_guid_says_that_it_was_interrupted(madloom):
    fabric = madloom.serve("--sm", "none")
    fabric.ctl("fault", "drop")
    tool = fabric.start(MADLOOM, "query", "-t", 600_000, "NodeInfo", "0x0002c90300000005")
    wait_for(lambda: parse.fault_hits(fabric.ctl("fault", "list")))
    os.kill(tool.pid, signal.SIGINT)
    result = tool.wait()
    assert result.status == 1 and "interrupted" in result.stderr
