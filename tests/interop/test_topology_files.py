"""The files that people have load as the fabric that they describe, or are refused with cause."""

import gzip
import json
import re

import pytest

from support.paths import AWKWARD, BROKEN, LAB, REAL_TOPOLOGIES, TOPOLOGIES
from support.topologies import assert_same_fabric, cables, files, load, random_fabric, write

PAIR = 'Switch 8 "sw"\n[1] "a"[1]\n\nHca 1 "a"\n[1] "sw"[1]\n'


@pytest.mark.parametrize("path", files(AWKWARD) + files(REAL_TOPOLOGIES))
def test_stock_ibnetdiscover_gives_the_file_back(madloom, path):
    found = madloom.output("run", "--sm", "none", "-t", path, "--", "ibnetdiscover")
    assert_same_fabric(madloom, path, found)


CAUSES = {
    "cut-off": ":13: port 3 of .* has no record; is the file cut off",
    "duplicate-guid": ':10: duplicate node GUID 0x0+500: "b" has it, and so has "a" at line 6',
    "ends-disagree": ":5: the ends of a cable disagree",
    "includes-itself": ":1: .* includes itself",
    "no-nodes": ": no nodes",
    "port-out-of-range": ':2: port 9 of "sw", which has 8 ports',
    "too-many-ports": ':1: "sw" has too many ports: 300',
    "two-cables-in-one-port": ':3: two cables in port 1 of "sw"',
    "unknown-rate": ':2: unknown rate "4xZZR"',
}


@pytest.mark.parametrize("command", [["topo"], ["serve", "-t"], ["discover", "--topology"]],
                         ids=lambda command: command[0])
@pytest.mark.parametrize("path", files(BROKEN))
def test_broken_file_is_refused_with_its_place_and_cause(madloom, path, command):
    result = madloom.call(*command, path)
    assert (result.status, result.stdout) == (2, "")
    assert re.fullmatch(f"madloom: {re.escape(str(path))}{CAUSES[path.stem]}.*\n", result.stderr)


def essence(topology):
    return {node["guid"]: node for node in topology["nodes"]}, cables(topology, "guid")


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("format", ["json", "ibnetdiscover"])
def test_random_fabric_is_the_same_when_written_and_read_again(madloom, format, seed):
    fabric = random_fabric(seed)
    text = madloom.output("topo", write(madloom, "a", json.dumps(fabric)), "--format", format)
    result = madloom.call("topo", write(madloom, "b", text), "--json")
    assert result.stderr == ""
    assert essence(json.loads(result.stdout)) == essence(fabric)


@pytest.mark.parametrize("seed", range(6))
def test_stock_ibnetdiscovers_outputs_of_a_random_fabric_load(madloom, seed):
    plan = random_fabric(seed)
    path = write(madloom, "plan", json.dumps(plan))
    fabric = madloom.serve("-t", path, "--sm", "static")
    for options in ([], ["-f"], ["-g"], ["-p"]):
        found = write(madloom, "found", fabric.exec("ibnetdiscover", *options))
        result = madloom.call("topo", found, "--diff", path)
        assert (options, result.status, result.stdout, result.stderr) == (options, 0, "", "")
        if options != ["-p"]:
            assert essence(load(madloom, found)) == essence(plan)


@pytest.mark.parametrize("end, wanted", [
    (', "nodes": []', "a comma or a closing brace; is the file cut off?"),
    (', nodes: []}', "a key in quotes, and a colon"),
    (', "nodes": [], "links": []} []', "nothing more"),
])
def test_broken_json_is_refused_with_what_was_expected(madloom, end, wanted):
    path = write(madloom, "plan", '{"format": "madloom-topology", "version": 1\n' + end)
    result = madloom.call("topo", path)
    assert (result.status, result.stderr) == (
        2, f"madloom: {path}:2: invalid JSON: expected {wanted}\n")


def test_chassis_of_grouped_output_load(madloom):
    """ibnetdiscover groups switches that share a system GUID, and numbers a director's ports."""
    plan = load(madloom, "fattree:4,2")
    for node in plan["nodes"]:
        if node["type"] == "switch":
            node["system_guid"] = "0x0002c90200ffff00"
    path = write(madloom, "plan", json.dumps(plan))
    grouped = madloom.output("run", "--sm", "static", "-t", path, "--", "ibnetdiscover", "-g")
    assert "Chassis 1" in grouped
    labelled = re.sub(r'(^\[\d+\]|"S-\w+"\[\d+\])', r"\1[ext 7]", grouped, flags=re.M)
    for text in (grouped, labelled):
        assert cables(load(madloom, write(madloom, "found", text))) == cables(plan)


@pytest.mark.parametrize("change", [
    pytest.param(lambda text: text.replace("\n", "\r").encode(), id="CR"),
    pytest.param(lambda text: (text.replace("\n", "\r") + "\n").encode(), id="CR and a last LF"),
    pytest.param(lambda text: f"\ufeff{text}".encode("utf-16-be"), id="big-endian UTF-16"),
    pytest.param(lambda text: text.replace("\t", "").encode(), id="lost tabs"),
    pytest.param(lambda text: text.replace("\t", "\xa0 \xa0").replace(" lid ", "\xa0lid\xa0")
                 .encode(), id="no-break spaces"),
    pytest.param(lambda text: text.replace("\n", "\x1b[0m\n  ").encode(), id="indent and colour"),
    pytest.param(lambda text: re.sub(r"(guid=0x|\()(?=2c9)", r"\g<1>000", text).encode(),
                 id="padded GUIDs"),
    pytest.param(lambda text: re.sub("sysimgguid=.*\n", "", text).encode(), id="no sysimgguid"),
])
def test_form_of_a_file_changes_nothing(madloom, change):
    result = madloom.call("topo", write(madloom, "lab", change(LAB.read_text())), "--json")
    assert (json.loads(result.stdout), result.stderr) == (load(madloom, LAB), "")


@pytest.mark.parametrize("command", [["topo", "-", "--format", "ibnetdiscover"],
                                     ["run", "--sm", "none", "-t", "-", "--", "ibnetdiscover"]],
                         ids=["topo", "run"])
def test_dash_is_standard_input(madloom, command):
    process = madloom.start(*command)
    process.tell(LAB.read_text())
    assert_same_fabric(madloom, LAB, process.output())


def test_ibsim_masks_and_defaults_give_rates(madloom):
    text = """
        Switch 8 "sw"
        [1] "a"
        [2] "b"[2] w=1 s=2
        [3] "c" 4xDDR
        width=8
        speed=4
        extspeed=2
        [4] "d"
        Hca 1 "d"
        Hca 1 "c"
        Hca 2 "b"
        Hca 1 "a"
    """
    assert cables(load(madloom, write(madloom, "net", text))) == {
        (("a", 1), ("sw", 1)): "4xSDR", (("b", 2), ("sw", 2)): "1xDDR",
        (("c", 1), ("sw", 3)): "4xDDR", (("d", 1), ("sw", 4)): "12xEDR"}


def test_ibsim_modules_aliases_and_includes_make_one_fabric(madloom):
    write(madloom, "parts/box.net", """
        Switch 4 "in"
        [1] "out"[1]
        @[2] "ext"
        Switch 4 "out"
        [1] "in"[1]
    """)
    path = write(madloom, "parts/main.net", """
        module="left"
        include "box.net"
        module="right"
        include "box.net"
        module=""
        caguid=0x700
        Hca 1 "a"
        [1] "left@ext"
        caguid+16
        Hca 1 "b"
        [1] "right@ext"
    """)
    topology = load(madloom, path)
    assert set(cables(topology)) == {
        (("a", 1), ("left#in", 2)), (("left#in", 1), ("left#out", 1)),
        (("b", 1), ("right#in", 2)), (("right#in", 1), ("right#out", 1))}
    assert [int(node["guid"], 16) for node in topology["nodes"][-2:]] == [0x700, 0x710]


def test_ibsim_do_line_is_obeyed_by_a_fabric(madloom):
    path = write(madloom, "net", PAIR + 'do Baselid "a"[1] 77\n')
    assert "Base lid: 77" in madloom.output("run", "--sm", "none", "-t", path, "--", "ibstat")
    assert 'net:6: ignored 1 "do" line' in madloom.call("topo", path).stderr


def test_name_map_renames_nodes_as_the_stock_tools_do(madloom):
    names = write(madloom, "names", '# switches\n0x0002c90200000100 "the core"\n\n'
                                    '0x2c90300000130   "beta two"  # moved\n')
    stock = madloom.output("run", "--sm", "none", "-t", LAB, "--",
                           "ibnetdiscover", "-p", "--node-name-map", names)
    assert "'the core' - 'beta two'" in stock
    expected = write(madloom, "stock", stock)
    for command in (["topo", LAB, "--format", "ibnetdiscover", "--node-name-map", names],
                    ["discover", "--topology", LAB, "--node-name-map", names],
                    ["run", "--sm", "none", "-t", LAB, "--node-name-map", names, "ibnetdiscover"]):
        assert_same_fabric(madloom, expected, madloom.output(*command))


def test_fdr10_without_a_device_id_is_seen_by_the_stock_tools(madloom):
    path = write(madloom, "net", PAIR.replace('"a"[1]', '"a"[1] 4xFDR10'))
    assert "4xFDR10" in madloom.output("run", "--sm", "none", "-t", path, "--", "ibnetdiscover")


def test_doubts_are_said_once_with_a_count(madloom):
    hosts = "".join(f'Ca 1 "h{n}"\n[1] "sw"[{n}] # lid 5 lmc 0 "sw" lid 1 4xEDR\n'
                    for n in range(1, 5))
    ports = "".join(f'[{n}] "h{n}"[1] # "h{n}" lid 5 4xHDR\n' for n in range(1, 4))
    path = write(madloom, "net", f'$ ibnetdiscover\nSwitch 8 "sw"\n{ports}{hosts}')
    result = madloom.call("topo", path)
    assert result.status == 0
    assert result.stderr.replace(f"madloom: {path}", "").splitlines() == [
        ":1: skipped a line that is no part of a record",
        ":13: connected a cable that only one of its ends lists",
        ":7: took the slower rate where the ends of a cable disagree (3 times in all)",
        ":8: dropped a LID that an earlier port has (3 times in all)"]


def test_line_printed_over_a_pagers_prompt_is_read(madloom):
    text = LAB.read_text().replace("\nSwitch", "\n\x1b[7m--More--\x1b[27m\r\x1b[KSwitch")
    result = madloom.call("topo", write(madloom, "log", text.replace("\n", "\r\n")), "--json")
    line = text[:text.index("--More--")].count("\n") + 1
    assert json.loads(result.stdout) == load(madloom, LAB)
    assert result.stderr.endswith(
        f":{line}: skipped a line that is no part of a record (2 times in all)\n")


def test_dump_that_has_lost_rates_or_the_end_of_a_description_says_so(madloom):
    path = write(madloom, "net", """Switch 8 "S-0000000000000020" # "sw"
        [1] "H-0000000000000010"[1] # "gpu01 mlx5_0" lid 2
        [2] "H-0000000000000010"[2] # "gpu01 mlx5_0" lid 3
        [3] "H-0000000000000010"[3] # "gpu01 mlx5_0" lid 4
        Ca 3 "H-0000000000000010" # "gpu01 ml
        [1] "S-0000000000000020"[1]
        [2] "S-0000000000000020"[2]
        [3] "S-0000000000000020"[3] # lid 4 lmc 0 "sw" lid 1 4xEDR""")
    result = madloom.call("topo", path, "--json")
    assert json.loads(result.stdout)["nodes"][1]["description"] == "gpu01 ml"
    assert result.stderr.replace(f"madloom: {path}", "").splitlines() == [
        ":5: kept a description that lacks its closing quote",
        ":2: took 4xSDR for a cable that has no rate (2 times in all)"]


@pytest.mark.parametrize("remark, rate", [
    ("2xQSFP cable", "4xSDR"), ("8x GPUs", "4xSDR"), ("to the 8xH100 box", "4xSDR"),
    ("is 2xHDR now", "2xHDR")])
def test_remark_gives_a_rate_only_if_it_has_one(madloom, remark, rate):
    path = write(madloom, "net", PAIR.replace('"a"[1]', f'"a"[1] # {remark}'))
    result = madloom.call("topo", path, "--json")
    assert (json.loads(result.stdout)["links"][0]["rate"], result.stderr) == (rate, "")


@pytest.mark.parametrize("right, wrong, cause", [
    ("Hca", "HCA", ':4: unknown kind of node "HCA"; expected Switch, Hca, Ca or Rt'),
    ('"a"[1]', '"a"[2', ":2: expected the peer's port as a number in brackets"),
    ('"a"[1]', '"a"[one]', ":2: expected the peer's port as a number in brackets"),
    ('"a"[1]', '"a"[1] # 4xHRR', ':2: unknown rate "4xHRR"'),
    ('"sw"[1]', '"sw1"[1]', 'leads to "sw1", which has no record; did you mean "sw"?'),
])
def test_slip_of_the_hand_is_refused(madloom, right, wrong, cause):
    result = madloom.call("topo", write(madloom, "net", PAIR.replace(right, wrong)))
    assert result.status == 2
    assert cause in result.stderr


def nested_includes(madloom):
    for depth in range(20):
        write(madloom, f"f{depth}", f'include "f{depth + 1}"\n')
    return madloom.home / "f0"


def sparse_file(madloom):
    with open(madloom.home / "huge", "wb") as file:
        file.truncate(1 << 40)
    return madloom.home / "huge"


@pytest.mark.parametrize("make, cause", [
    (nested_includes, "nested too deeply; the limit is 16"),
    (sparse_file, "too large; the limit is 256 MB"),
    (lambda madloom: "/dev/zero", "too large; the limit is 256 MB"),
    (lambda madloom: write(madloom, "f", "x" * 70_000), ":1: the line is too long"),
    (lambda madloom: write(madloom, "f", "".join(f'Ca 1 "{n}"\n' for n in range(200_001))),
     ":200001: too many nodes; the limit is 200000"),
    (lambda madloom: write(madloom, "f", gzip.compress(PAIR.encode())), "pipe it through zcat"),
    (lambda madloom: write(madloom, "f", b"PK\3\4....xl/workbook.xml"), "save it as CSV"),
    (lambda madloom: write(madloom, "f", "A,A port,B,B port\na,1,b,2\n"), "from, from_port, to"),
    (lambda madloom: write(madloom, "f", '{"format": "madloom-topology", "version": 2}'),
     "needs a newer madloom"),
    (lambda madloom: write(madloom, "f", '{"nodes": []}'), "JSON, but not a topology"),
    (lambda madloom: write(madloom, "f", '{"format": "madloom-topology",\n"version": 1,\n"nodes": ['
                                         '\n{"id": "a", "type": "switch", "port_count": "8"}]}'),
     ':4: "port_count" must be a whole number'),
    (lambda madloom: write(madloom, "f", '$ cat f\n{"format": "madloom-topology"}'),
     ":1: JSON, but with other text before it"),
    (lambda madloom: madloom.home, "Is a directory"),
    (lambda madloom: "fatree:8,2", "the generators are fattree:"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_is_beyond_a_limit_or_no_topology_is_refused(madloom, make, cause):
    result = madloom.call("topo", make(madloom))
    assert result.status == 2
    assert cause in result.stderr


def test_id_says_which_of_a_switchs_two_guids_is_the_nodes(madloom):
    switches = [node for node in load(madloom, TOPOLOGIES / "director.topo")["nodes"]
                if node["type"] == "switch"]
    assert [(node["guid"], node["system_guid"]) for node in switches] == [
        ("0x0002c90200d00010", "0x0002c90200d00000"), ("0x0002c90200d00020", "0x0002c90200d00000")]
