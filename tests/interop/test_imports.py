"""What the stock tools, OpenSM and ibdiagnet write of a fabric gives back that fabric."""

import itertools
import json
import re
import shutil

import pytest

from support import multicast, stock
from support.findings import Verdict
from support.paths import LAB, MADLOOM, REAL_TOPOLOGIES
from support.processes import wait_for
from support.snapshots import Snapshot, take

OUTPUTS = {
    "net": "ibnetdiscover", "ports": "ibnetdiscover -p", "links": "iblinkinfo",
    "lines": "iblinkinfo -l", "switch-links": "iblinkinfo --switches-only",
    "switch-lines": "iblinkinfo -l --switches-only", "down": "iblinkinfo --down",
    "fts": "dump_fts", "fts-n": "dump_fts -n", "fts-a": "dump_fts -a", "mfts": "dump_fts -M",
    "mfts-n": "dump_fts -M -n", "mfts-a": "dump_fts -M -a 0xc000 0xc040",
    "found.json": f"{MADLOOM} discover --json", "found.snapshot": f"{MADLOOM} snapshot",
}
CABLING = ["links", "lines", "opensm-subnet.lst", "ibdiagnet.lst"]
UNICAST = ["fts", "fts-n", "fts-a", "opensm-lfts.dump", "opensm.fdbs", "ibdiagnet.fdbs"]
MULTICAST = ["mfts", "mfts-n", "mfts-a", "opensm.mcfdbs", "ibdiagnet.mcfdbs"]
AWKWARD = {"host002": 'a "b" 1 2[ ] ==( c', "host003": "it's (x): y", "leaf2": "Switch: {leaf} #2:",
           "host004": "twin", "host005": "twin"}


def save(fabric, directory, names=OUTPUTS):
    fabric.exec("sh", "-ec", "\n".join(f"{OUTPUTS[name]} > {directory}/{name}" for name in names))


@pytest.fixture(scope="module")
def files(module_madloom):
    """Of a tree with LMC, a multicast group, a slow link, a lost link and awkward descriptions."""
    home = module_madloom.home
    plan = json.loads(module_madloom.output("topo", "fattree:20,2,2,QDR", "--json"))
    for node in plan["nodes"]:
        node["description"] = AWKWARD.get(node["description"].split()[0], node["description"])
    # The stock tools take long over each switch. The last spines are on ports above 16.
    spare = [node for node in plan["nodes"] if re.fullmatch("spine[1-8]", node["description"])]
    names = {node[key] for node in spare for key in ("id", "guid")}
    plan["nodes"] = [node for node in plan["nodes"] if node not in spare]
    plan["links"] = [link for link in plan["links"] if not {link["from"], link["to"]} & names]
    plan["links"][-3]["rate"] = "1xDDR"
    switches = {node[key] for node in plan["nodes"] if node["type"] == "switch"
                for key in ("id", "guid")}
    plan["links"].remove(next(link for link in plan["links"]
                              if {link["from"], link["to"]} <= switches))
    (home / "plan.json").write_text(json.dumps(plan))
    fabric = module_madloom.serve("-t", "plan.json", "--sm-arg=-D", "--sm-arg=0x43",
                                  "--sm-arg=--lmc=1")
    members = [multicast.Member(fabric, host) for host in ("host001", "host010", "host020")]
    wait_for(lambda: all(member.joins() for member in members))
    wait_for(lambda: len(re.findall(r" x\b", fabric.exec("dump_fts", "-M", 0xc000, 0xc000))) == 7)
    tables = fabric.directory / "opensm/opensm.mcfdbs"

    def has_dumped_tree():
        fabric.exec("kill", "-HUP", fabric.pids()[1])
        return tables.exists() and tables.read_text().count(" 0x0") == 7 + 3

    wait_for(has_dumped_tree)
    save(fabric, home)
    fabric.exec("ibdiagnet", "-o", home, "-skip", "all")
    for name in ("opensm-subnet.lst", "opensm-lfts.dump", "opensm.fdbs", "opensm.mcfdbs"):
        shutil.copy(fabric.directory / "opensm" / name, home)
    for member in members:
        member.end()
    fabric.stop()
    return module_madloom


def cabling(madloom, source, by="guid"):
    """Each cable's rate, by its ends' port GUIDs, LIDs, descriptions and numbers."""
    topology = json.loads(madloom.output("topo", source, "--json"))
    nodes = {node[key]: node for node in topology["nodes"] for key in ("id", "guid")}

    def end(link, side):
        node, number = nodes[link[side]], link[f"{side}_port"]
        is_switch = node["type"] == "switch"
        port = next(port for port in node["end_ports"] if is_switch or port["port"] == number)
        return port[by], port["lid"], node["description"], number, is_switch

    return {frozenset([end(link, "from"), end(link, "to")]): link["rate"]
            for link in topology["links"]}


def join(madloom, *names):
    return madloom.call("snapshot", "--from", *names, "-o", "joined")


def joined(madloom, *names):
    """The snapshot, without its time."""
    result = join(madloom, *names)
    assert result.status == 0, result.stderr
    return (madloom.home / "joined").read_text().splitlines()[2:-1]


def changed(madloom, name, change):
    text = change((madloom.home / name).read_text())
    (madloom.home / "changed").write_bytes(text if isinstance(text, bytes) else text.encode())
    return "changed"


def findings(madloom, source):
    result = madloom.call("check", "--topology", source, "--json")
    return sorted(Verdict(result).kinds)


def on_twin(madloom, script):
    return madloom.output("run", "-t", "joined", "--sm", "none", "--", "sh", "-ec", script)


def tables_of(text):
    return {table[:18]: table.splitlines()[1:] for table in
            re.sub(r"(?m)^\w+cast m?lids .*? guid ", "\f", text).split("\f")[1:]}


@pytest.mark.parametrize("name", CABLING + ["switch-lines"])
def test_cabling_is_what_discover_finds(files, name):
    assert cabling(files, name) == cabling(files, "found.json")


def test_switches_only_gives_all_but_the_adapters_guids_which_routes_then_give(files):
    assert cabling(files, "switch-links", "lid") == cabling(files, "found.json", "lid")
    joined(files, "switch-links", "fts")
    assert cabling(files, "joined") == cabling(files, "found.json")


@pytest.mark.parametrize("release", [44, 65])
@pytest.mark.parametrize("options", [[], ["-l"], ["-p"]])
def test_every_speed_and_sort_of_node_is_read(madloom, request, release, options):
    program = request.getfixturevalue("recent_tools") / "iblinkinfo" if release == 65 else None
    fabric = madloom.serve("-t", LAB, "--sm", "static")
    (madloom.home / "links").write_text(fabric.exec(program or "iblinkinfo", *options))
    save(fabric, madloom.home, ["found.json"])
    assert cabling(madloom, "links") == cabling(madloom, "found.json")
    assert "nodes   8:" in madloom.output("topo", "links")


@pytest.mark.parametrize("cables, routes", zip(itertools.cycle(CABLING + ["ports"]), UNICAST))
def test_routes_and_findings_are_those_of_the_fabric(files, cables, routes):
    assert not join(files, routes, cables, "mfts").stderr
    moves = json.loads(files.output("routes", "--topology", "joined", "--diff", "found.snapshot",
                                    "--json"))
    assert moves["pairs"] == 20 * 19 * 2
    assert [moves[change]["pairs"] for change in ("moved", "lost", "gained")] == [0, 0, 0]
    assert findings(files, "joined") == findings(files, "found.snapshot")
    assert len(re.findall(r"lmc=1", (files.home / "joined").read_text())) == 20


@pytest.mark.parametrize("name", MULTICAST)
def test_twin_prints_the_recorded_tables(files, name):
    joined(files, "lines", "opensm.fdbs", name)
    assert tables_of(on_twin(files, "dump_fts")) == tables_of((files.home / "fts").read_text())
    assert tables_of(on_twin(files, "dump_fts -M")) == tables_of((files.home / "mfts").read_text())


def test_twin_is_traced_and_its_counters_are_read(files):
    joined(files, "links", "fts")
    lids = re.findall(r"(?m)^(0x\w+) .*'host0(?:01|20) ", (files.home / "fts").read_text())
    assert '"spine' in on_twin(files, "ibtracert {} {}".format(*sorted(set(lids))))
    result = files.call("counters", "--topology", "joined")
    assert result.status == 0 and "joined has no counters from a real fabric" in result.stderr


def test_all_files_agree_in_any_order(files):
    names = [*CABLING, *UNICAST, *MULTICAST, "net", "ports", "down", "switch-links", "plan.json"]
    assert joined(files, *names) == joined(files, *reversed(names))
    assert cabling(files, "joined") == cabling(files, "found.json")
    assert joined(files, *names, "found.snapshot") == joined(files, "found.snapshot")
    assert joined(files, "links", "--from", "fts") == joined(files, "fts", "links")


def test_parts_complete_each_other(files):
    lines = (files.home / "ibdiagnet.lst").read_text().splitlines(keepends=True)
    for half in (0, 1):
        (files.home / f"half{half}").write_text("".join(lines[half::2]))
    joined(files, "half0", "half1")
    assert cabling(files, "joined") == cabling(files, "found.json")


@pytest.mark.parametrize("routes", ["fts", "opensm.fdbs"])
def test_lids_come_from_the_routes(files, routes):
    joined(files, "plan.json", routes)
    assert cabling(files, "joined") == cabling(files, "found.json")


def test_cable_plan_is_completed_by_dumps(files):
    (files.home / "plan.csv").write_text(files.output("topo", "net", "--format", "csv"))
    for others in (["fts"], ["lines"], ["net", "switch-links"]):
        joined(files, "plan.csv", *others)
        assert cabling(files, "joined") == cabling(files, "found.json")


def test_plan_may_name_a_host_as_a_whole(madloom):
    (madloom.home / "plan.csv").write_text(
        "from,from_port,to,to_port\nCORE,1,alpha,1\nCORE,2,alpha,2\nCORE,5,gamma,1\n")
    joined(madloom, "plan.csv", LAB)
    assert madloom.call("topo", "joined", "--diff", LAB).stdout.split() == [
        "new", "adapter", '"gamma"', "new", '"core":5', "-", '"gamma":1']


def test_routes_that_give_a_port_another_lid_are_pointed_out(files):
    result = join(files, "fts", changed(files, "net", lambda text: re.sub(
        r"lid \d+ lmc 1", "lid 998 lmc 1", text, count=1)))
    assert result.status == 0
    assert re.search(r"fts:\d+: .* here, but LID 998 at changed:\d+", result.stderr)


@pytest.mark.parametrize("name, old, new, cause", [
    ("ibdiagnet.lst", "PHY=4x", "PHY=8x", "is .*x.*, but .*x"),
    ("ibdiagnet.lst", "LOG=ACT", "LOG=INI", "is .*, but"),
    ("ibdiagnet.lst", r"(host007.*?\} LID:)\w+", r"\g<1>0777", "has LID"),
    ("ibdiagnet.lst", r"(NodeGUID:)0002(\w+ PortGUID:)0002([^{]*\{host007)", r"\g<1>3\g<2>3\3",
     "leads to"),
    ("opensm.fdbs", r": 001 ", ": 002 ", "routes LID"),
    ("opensm.mcfdbs", r" 0x001 ", " 0x003 ", "routes LID 0xc000"),
])
def test_contradiction_is_refused_with_both_places(files, name, old, new, cause):
    other = changed(files, name, lambda text: re.sub(old, new, text, count=1))
    result = join(files, "links", "fts", "mfts", other)
    assert result.status == 2 and re.search(cause, result.stderr)
    assert re.search(r"changed:\d+", result.stderr)
    assert re.search(r"(links|fts):\d+", result.stderr)


def test_no_file_mends_a_route_that_another_lacks(files):
    snapshot = Snapshot(files.home / "found.snapshot")
    lid = int(snapshot.node("host010 mlx4_0")["port"][1]["lid"])
    snapshot.node("leaf1")["routes"][lid] = 0xff
    snapshot.write(files.home / "broken")
    changed(files, "opensm.fdbs", lambda text: re.sub(f"(0x{lid:04X} : ).*", r"\1UNREACHABLE", text,
                                                      count=1))
    files.output("snapshot", "--from", "net", "changed", "-o", "step")
    for names in (["broken", "fts"], ["found.snapshot", "changed"], ["net", "changed", "fts"],
                  ["net", "fts", "changed"], ["step", "fts"]):
        result = join(files, *names)
        assert result.status == 2 and f"routes LID 0x{lid:04x} otherwise" in result.stderr, names


def test_no_file_changes_a_recorded_lmc(files):
    result = join(files, "found.snapshot", changed(files, "net", lambda text: re.sub(
        r"(lid \d*(?:[02468][048]|[13579][26]|\b[48])) lmc 1", r"\1 lmc 2", text, count=1)))
    assert result.status == 2 and "has LMC 2, but LMC 1" in result.stderr


def test_no_file_hides_a_duplicate_guid(madloom):
    fabric = madloom.serve("--sm", "static")
    save(fabric, madloom.home, ["net"])
    fabric.ctl("device", "set", "host004", "guid", "0x2c90300000003")
    result = join(madloom, take(fabric), "net")
    assert result.status == 2 and "has another's GUID" in result.stderr


@pytest.mark.parametrize("first", ["plan.csv", "switch-links"])
@pytest.mark.parametrize("later", ["net", "fts"])
def test_joining_in_two_steps_gives_what_one_does(files, first, later):
    (files.home / "plan.csv").write_text(files.output("topo", "net", "--format", "csv"))
    files.output("snapshot", "--from", first, "-o", "step")
    assert not join(files, "step", later).stderr
    assert cabling(files, "joined") == cabling(files, "found.json")


def test_adapters_without_names_or_guids_are_compared_by_their_places(madloom):
    fabric = madloom.serve("--sm", "static")
    for number in range(1, 9):
        fabric.ctl("node", "describe", f"host00{number}", "MT4123 ConnectX6 Mellanox Technologies")
    (madloom.home / "before").write_text(fabric.exec("iblinkinfo", "--switches-only"))
    fabric.ctl("link", "down", "leaf4:1")
    (madloom.home / "after").write_text(fabric.exec("iblinkinfo", "--switches-only"))
    node, cable = madloom.call("topo", "after", "--diff", "before").stdout.splitlines()
    assert node.startswith("missing   adapter") and re.match('missing .*"leaf4":1', cable)


def test_aggregation_node_is_known_by_its_description(madloom):
    fabric = madloom.serve("--sm", "static")
    fabric.ctl("node", "describe", "host008", "Mellanox Technologies Aggregation Node")
    save(fabric, madloom.home, ["links"])
    assert findings(madloom, "links") == []


@pytest.mark.parametrize("name", ["fts", "mfts", "opensm.fdbs", "opensm.mcfdbs"])
def test_routes_alone_are_no_source(files, name):
    result = files.call("topo", name)
    assert result.status == 2 and f"snapshot --from CABLING {name}" in result.stderr
    assert "no file has the cabling" in join(files, name).stderr


@pytest.mark.parametrize("name", ["links", "lines", "opensm-subnet.lst", "fts", "mfts"])
@pytest.mark.parametrize("change", [
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: "\ufeffLast night\n[root@a ~]# run\n" + text + "[root@a ~]# ",
    lambda text: text.replace("\n", "\nibwarn: [7] mad_rpc: failed; dport (Lid 3)\n", 7),
], ids=["powershell", "terminal", "warnings"])
def test_file_reads_the_same_however_it_was_saved(files, name, change):
    others = ["net"] if "fts" in name else []
    assert joined(files, *others, changed(files, name, change)) == joined(files, *others, name)


@pytest.mark.parametrize("name", ["links", "lines", "opensm-subnet.lst", "fts", "opensm.fdbs"])
def test_file_that_is_cut_short_says_so(files, name):
    def cut(text):
        return "".join(text.splitlines(keepends=True)[:text.count("\n") * 7 // 8 - 1])

    result = join(files, "net", changed(files, name, cut))
    assert re.search(r"changed:\d+: .*(cut off|only one of its ends)", result.stderr)


def test_line_that_a_warning_has_split_is_refused(files):
    result = join(files, "net", changed(files, "fts", lambda text: text.replace(
        "portguid", "portibwarn: [7] timeout\nguid", 1)))
    assert result.status == 2 and "changed:4: a warning has split" in result.stderr


def test_tables_of_some_switches_raise_no_alarm(files):
    for name in ("fts", "mfts"):
        tables = (files.home / name).read_text().split("dumped \n")
        (files.home / f"{name}-leaves").write_text("".join(
            f"{table}dumped \n" for table in tables if "leaf" in table.partition("\n")[0]))
    assert "no file has the routes of" in join(files, "net", "fts-leaves", "mfts-leaves").stderr
    assert findings(files, "joined") == findings(files, "found.snapshot")


def test_anonymized_files_keep_their_routes(files):
    text = "\n".join(joined(files, "links", "fts", "--anonymize"))
    assert "host0" not in text and "0002c9" not in text
    assert findings(files, "joined") == findings(files, "found.snapshot")


def test_links_that_are_silent_or_not_active_are_found(madloom):
    fabric = madloom.serve("--sm", "none")
    fabric.ctl("node", "mute", "host008")
    (madloom.home / "links").write_text(fabric.exec("iblinkinfo", "-t", 20))
    joined(madloom, "links")
    for source in ("links", "joined"):
        assert findings(madloom, source) == [("link_not_active", "error"), ("silent_node", "error")]


def test_highest_lid_that_dump_fts_omits_raises_no_alarm(madloom):
    text = madloom.output("topo", LAB, "--format", "ibnetdiscover").replace("lid 13", "lid 64")
    (madloom.home / "lab").write_text(text)
    fabric = madloom.serve("-t", "lab", *stock.NO_SWEEPS)
    save(fabric, madloom.home, ["net", "fts"])
    assert "multiple of 64" in join(madloom, "net", "fts").stderr
    assert "unreachable" not in findings(madloom, "joined")


def test_real_routes_reach_every_host(madloom):
    routes = REAL_TOPOLOGIES.parents[1] / "samples/plafrim-2016.routes"
    if not routes.exists():
        pytest.skip("the real samples are not ours to distribute")
    joined(madloom, routes, REAL_TOPOLOGIES / "plafrim-2016.ports")
    assert not {"unreachable", "no_sm", "duplicate_lid"} & set(findings(madloom, "joined"))
    assert tables_of(on_twin(madloom, "dump_fts")) == tables_of(routes.read_text())
