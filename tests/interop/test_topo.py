"""`madloom topo` summarises, compares and draws."""

import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

from support.paths import AWKWARD, LAB, REAL_TOPOLOGIES
from support.topologies import HOSTILE, files, load, star, write

SVG = "{http://www.w3.org/2000/svg}"


class Plan:
    """A generated fabric, to be altered."""

    def __init__(self, madloom, source):
        self._madloom = madloom
        self.json = load(madloom, source)

    def node(self, name):
        return next(node for node in self.json["nodes"] if node["description"].split()[0] == name)

    def link(self, name, port):
        """The link at a port, turned so that it starts there."""
        end = (self.node(name)["guid"], port)
        for link in self.json["links"]:
            if (link["to"], link["to_port"]) == end:
                link.update({"to": link["from"], "to_port": link["from_port"],
                             "from": end[0], "from_port": port})
            if (link["from"], link["from_port"]) == end:
                return link

    def connect(self, near, near_port, far, far_port):
        self.json["links"].append({"from": self.node(near)["guid"], "from_port": near_port,
                                   "to": self.node(far)["guid"], "to_port": far_port,
                                   "rate": "4xHDR"})

    def remove(self, name):
        node = self.node(name)
        self.json["nodes"].remove(node)
        self.json["links"] = [link for link in self.json["links"]
                              if node["guid"] not in (link["from"], link["to"])]

    def file(self, name="altered.json"):
        return write(self._madloom, name, json.dumps(self.json))


def test_summary_tells_nodes_links_tiers_planes_and_slow_links(madloom):
    plan = Plan(madloom, "fattree:8,3,2")
    plan.link("host007", 1)["rate"] = "1xHDR"
    plan.link("core3", 2)["rate"] = "4xEDR"
    assert madloom.output("topo", plan.file()).splitlines() == [
        "nodes   64: 32 switches, 32 adapters",
        "links   96: 94 4xHDR, 1 4xEDR, 1 1xHDR",
        "tiers   3: 8 + 8 + 16 switches, from the leaves up",
        "planes  1",
        "slow    2 links are slower than their neighbours:",
        '  1xHDR, not 4xHDR: "host007 mlx5_0":1 - "pod1-leaf2":3',
        '  4xEDR, not 4xHDR: "core3":2 - "pod2-spine1":7']


def test_hosts_that_are_all_slower_than_the_trunks_are_not_slow(madloom):
    plan = Plan(madloom, "fattree:4,2")
    for number in range(1, 9):
        plan.link(f"host00{number}", 1)["rate"] = "2xHDR"
    assert "slow    0\n" in madloom.output("topo", plan.file())


def test_an_empty_leaf_and_a_host_on_a_spine_change_no_tier(madloom):
    plan = Plan(madloom, "fattree:12,2,6")
    for number in range(2, 7):
        plan.remove(f"host00{number}")
    plan.link("host001", 1).update({"to": plan.node("spine1")["guid"], "to_port": 12})
    assert "tiers   2: 6 + 6 switches" in madloom.output("topo", plan.file())


def test_an_adapter_on_two_planes_does_not_join_them(madloom):
    path = write(madloom, "net", """
        Switch 4 "a"\n[2] "a2"
        Switch 4 "a2"
        Switch 4 "b"
        Hca 2 "both"\n[1] "a"[1]\n[2] "b"[1]
        Hca 1 "left"\n[1] "right"
        Hca 1 "right"
        Hca 1 "spare"
    """)
    lines = madloom.output("topo", path).splitlines()
    assert lines[0] == "nodes   7: 3 switches, 4 adapters; 1 without a cable"
    assert lines[1] == "links   4: 4 of no stated rate"
    assert lines[3].startswith("planes  3")


@pytest.mark.parametrize("path", files(AWKWARD))
def test_forms_of_one_fabric_do_not_differ(madloom, path):
    result = madloom.call("topo", path, "--diff", AWKWARD / "clean.topo")
    assert (result.status, result.stdout) == (0, "")


def test_diff_lists_missing_new_moved_and_degraded_links(madloom):
    plan = Plan(madloom, "fattree:6,2,4")
    planned = plan.file("plan.json")
    plan.remove("host012")
    plan.json["links"].remove(plan.link("leaf1", 4))
    plan.connect("spine2", 6, "spine3", 6)
    plan.link("host001", 1)["to_port"], plan.link("host002", 1)["to_port"] = 2, 1
    plan.link("leaf2", 5)["to_port"] = 5
    plan.link("leaf3", 6)["rate"] = "1xHDR"
    plan.link("leaf4", 6)["rate"] = "4xNDR"
    result = madloom.call("topo", plan.file(), "--diff", planned)
    assert result.status == 3
    assert result.stdout.splitlines() == [
        'missing   adapter "host012 mlx5_0"',
        'missing   "host012 mlx5_0":1 - "leaf4":3',
        'missing   "spine1":1 - "leaf1":4',
        'new       "spine2":6 - "spine3":6',
        'moved     "host001 mlx5_0":1 - "leaf1":2, not "host001 mlx5_0":1 - "leaf1":1',
        'moved     "host002 mlx5_0":1 - "leaf1":1, not "host002 mlx5_0":1 - "leaf1":2',
        'moved     "leaf2":5 - "spine2":5, not "leaf2":5 - "spine2":2',
        'degraded  "spine3":3 - "leaf3":6 is 1xHDR, not 4xHDR',
        'upgraded  "spine3":4 - "leaf4":6 is 4xNDR, not 4xHDR']

    result = madloom.call("topo", plan.file(), "--diff", planned, "--json")
    by_change = {entry["change"]: entry for entry in json.loads(result.stdout)["differences"]}
    assert result.status == 3
    assert by_change["missing_node"]["planned"]["node"] == "host012 mlx5_0"
    assert list(by_change["moved"]["found"]["to"]) == [
        "node_guid", "node", "type", "id", "guid_assumed", "port"]
    assert by_change["new"]["planned"] is None
    assert [by_change["degraded"][side]["rate"] for side in ("planned", "found")] == [
        "4xHDR", "1xHDR"]
    assert [by_change["moved"][side]["to"]["port"] for side in ("planned", "found")] == [2, 5]


def test_diff_knows_a_node_by_its_guid_or_else_by_its_description(madloom):
    text = LAB.read_text().replace("beta mlx5_0", "renamed").replace("2c9030000012", "2c903000009f")
    assert madloom.output("topo", write(madloom, "now", text), "--diff", LAB) == ""


def test_plan_without_guids_or_rates_is_compared_by_names_alone(madloom):
    plan = """
        Hca 1 "host002 mlx5_0"\n[1] "leaf2"[1]
        Hca 1 "host001 mlx5_0"\n[1] "leaf1"[1]
        Switch 2 "leaf2"\n[2] "spine1"[2]
        Switch 2 "leaf1"\n[2] "spine1"[1]
        Switch 2 "spine1"
    """
    assert madloom.output("topo", "fattree:2,2", "--diff", write(madloom, "plan", plan)) == ""


@pytest.mark.parametrize("today, plan", [("rail:4,3,8", "rail:4,2,8"), ("fattree:2,2", None)])
def test_made_up_guids_and_rates_are_not_compared_after_a_detour_through_json(madloom, today, plan):
    plan = plan or write(madloom, "plan", 'Switch 2 "leaf1"\n[2] "spine1"\nSwitch 2 "spine1"')
    direct = madloom.call("topo", today, "--diff", plan)
    detour = madloom.call("topo", Plan(madloom, today).file("today.json"),
                          "--diff", Plan(madloom, plan).file("plan.json"))
    assert (detour.status, detour.stdout) == (3, direct.stdout)


def picture(madloom, source):
    """Map each box's lines of text to its (x, y); and list the texts of the red lines."""
    root = ElementTree.fromstring(madloom.output("topo", source, "--format", "svg"))
    boxes, red = {}, []
    for group in root.iter(f"{SVG}g"):
        texts = list(group.iter(f"{SVG}text"))
        if group.get("class") == "node":
            place = [float(texts[0].get(axis)) for axis in "xy"]
            boxes[tuple(text.text for text in texts)] = place
        elif group.get("class") == "edge" and group.findall(f"{SVG}path[@stroke='#d1242f']"):
            red += [text.text.strip() for text in texts]
    return boxes, red


def test_picture_has_tiers_and_marks_slow_links(madloom):
    plan = Plan(madloom, "fattree:4,2")
    plan.link("leaf2", 3)["rate"] = "1xHDR"
    boxes, red = picture(madloom, plan.file())
    rows = [{y for (name,), (_, y) in boxes.items() if name.startswith(kind)}
            for kind in ("spine", "leaf", "host")]
    assert len(boxes) == 14 and [len(row) for row in rows] == [1, 1, 1]
    assert min(rows[0]) < min(rows[1]) < min(rows[2])
    assert red == ["1xHDR"]


def test_picture_folds_many_hosts_into_their_leaf(madloom):
    plan = Plan(madloom, "fattree:12,2")
    plan.link("host007", 1)["rate"] = "1xHDR"
    boxes, _ = picture(madloom, plan.file())
    assert len(boxes) == 18
    assert {("leaf1", "6 host ports"), ("leaf2", "6 host ports, 1 slow link")} <= set(boxes)


def test_picture_folds_many_switches_into_their_pod(madloom):
    boxes, _ = picture(madloom, "fattree:16,3")
    assert len(boxes) == 16 + 16 + 8
    assert ("8 switches", "pod3-leaf1", "to pod3-leaf8", "64 host ports") in boxes


def test_picture_of_a_long_ring_is_no_long_strip(madloom):
    text = "".join(f'Switch 3 "s{n}"\n[1] "s{(n + 1) % 60}"[2]\n' for n in range(60))
    boxes, _ = picture(madloom, write(madloom, "net", text + '[3] "a"\nHca 1 "a"'))
    width, height = (max(values) - min(values) for values in zip(*boxes.values()))
    assert len(boxes) == 61 and 0.5 < width / height < 2


def test_picture_folds_a_large_dragonfly_into_its_groups(madloom):
    boxes, _ = picture(madloom, "dragonfly:17,8")
    assert len(boxes) == 17
    assert ("8 switches", "group3-switch1", "to group3-switch8") in {box[:3] for box in boxes}


def test_picture_folds_many_hosts_that_have_no_switch(madloom):
    text = "".join(f'Hca 1 "h{n}"\n' for n in range(100)) + '[1] "h0"'
    boxes, _ = picture(madloom, write(madloom, "net", text))
    assert list(boxes) == [("100 hosts without a switch", "h0", "to h99", "1 inner link")]


@pytest.mark.parametrize("path", files(REAL_TOPOLOGIES))
def test_picture_of_a_real_cluster_has_few_boxes(madloom, path):
    assert 8 <= len(picture(madloom, path)[0]) <= 100


def test_without_graphviz_the_error_names_it_and_the_old_picture_stays(madloom):
    old = write(madloom, "old.svg", "old")
    madloom.environment["PATH"] = "/nonexistent"
    result = madloom.call("topo", LAB, "--format", "svg", "-o", old)
    assert result.status == 1
    assert "install the package graphviz" in result.stderr
    assert [path.read_text() for path in madloom.home.glob("old*")] == ["old"]


@pytest.fixture
def hostile(madloom):
    return write(madloom, "hostile.json", star(HOSTILE))


def shown(description):
    """As a terminal should get it."""
    text = description.decode(errors="backslashreplace")
    return re.sub("[\0-\x1f\x7f-\x9f]",
                  lambda match: "".join(f"\\x{byte:02x}" for byte in match[0].encode()), text)


def test_hostile_descriptions_stay_text_in_json(madloom, hostile):
    def bytes_of(node):
        return bytes.fromhex(node.get("description_hex", "")) or node["description"].encode()

    assert [bytes_of(node) for node in load(madloom, hostile)["nodes"][1:]] == HOSTILE


def test_hostile_descriptions_stay_text_in_pictures(madloom, hostile):
    boxes, _ = picture(madloom, hostile)
    assert {name.replace("\xa0", " ") for name, in boxes} == {
        "sw", *(shown(text).replace("\uffff", "\ufffd") for text in HOSTILE)}
    dot = subprocess.run(["dot", "-Tplain"], capture_output=True, check=True,
                         input=madloom.output("topo", hostile, "--format", "dot").encode())
    assert (dot.stdout.count(b"\nnode "), dot.stderr) == (len(HOSTILE) + 1, b"")


def test_hostile_descriptions_stay_text_on_a_terminal(madloom, hostile):
    other = write(madloom, "other", 'Switch 1 "sw"')
    lines = madloom.call("topo", other, "--diff", hostile).stdout.splitlines()
    assert lines[:len(HOSTILE)] == [f'missing   adapter "{shown(text)}"' for text in HOSTILE]
    for command in (["topo", hostile, "--format", "ibnetdiscover"],
                    ["counters", "--all", "--topology", hostile],
                    ["ports", "--topology", hostile, "--host", "h3"],
                    ["query", "--topology", hostile, "NodeDescription", "0,1,4"],
                    ["run", "--sm", "static", "-t", hostile, "--host", "[2J", "true"]):
        result = madloom.call(*command)
        assert "[2J" in result.stdout + result.stderr
        assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\ufffd]", result.stdout + result.stderr)


def test_hostile_descriptions_stay_out_of_sysfs_paths(madloom, hostile):
    fabric = madloom.serve("-t", hostile, "--sm", "static")
    for number, description in enumerate(HOSTILE):
        script = "cd /sys/class/infiniband; ls; od -An -v -tx1 */node_desc"
        device, *dump = fabric.exec("sh", "-c", script, host=f"h{number}").split()
        assert device == "mlx5_0"
        assert bytes.fromhex("".join(dump)) == description + b"\n"
