"""Snapshots as files: what is in them, what is refused, and what is compared with them."""

import json
import os
import re
import signal

import pytest

from support.findings import IMPATIENT, check, check_source
from support.paths import LAB, MADLOOM, REAL_TOPOLOGIES, ROOT
from support.processes import wait_for
from support.snapshots import EVERY_KEY, Snapshot, take


@pytest.fixture(scope="module")
def sample(module_madloom):
    """Of a fabric with one of everything, an error, a duplicate GUID and an unnamed adapter."""
    fabric = module_madloom.serve("-t", LAB)
    fabric.ctl("node", "describe", "relic", "MT25204 InfiniHostEx Mellanox Technologies")
    fabric.ctl("node", "add", "adapter", "impostor mlx5_0")
    fabric.ctl("link", "add", "edge:5", "impostor:1", "4xFDR")
    fabric.ctl("wait", "up")
    fabric.ctl("device", "set", "impostor", "guid", "0x2c90300000130")
    fabric.ctl("counter", "set", "core:3", "SymbolErrorCounter", 500)
    path = take(fabric)
    fabric.stop()
    return path


def test_only_gets_are_sent_and_no_key_is_kept(madloom):
    m_key, sm_key = "1badc0de5ec2e701", "2badc0de5ec2e702"
    (madloom.home / "conf").write_text(
        f"m_key 0x{m_key}\nm_key_protection_level 1\nsm_key 0x{sm_key}\nsweep_interval 0\n")
    fabric = madloom.serve(f"--sm-arg=-F{madloom.home}/conf")
    assert m_key in fabric.exec("smpquery", "-K", "-y", f"0x{m_key}", "-D", "PI", 0, 1)
    trace = fabric.trace()
    fabric.exec(MADLOOM, "snapshot", "-y", f"0x{m_key}", "-o", "s", *IMPATIENT, host="host002")
    fabric.stop()
    sent = re.findall(r'^\S+ "host002 mlx5_0":1 -> .*? (\w+)\(', trace.finish().stdout, re.M)
    assert len(sent) > 100
    assert {name for name in sent if not re.search("Get(Table)?(Resp)?$", name)} == set()

    ports = Snapshot(madloom.home / "s").ports()
    assert {bytes(port["port-info"][:8]) for port in ports} == {bytes(8)}
    assert [port["sm-info"][:16] for port in ports if "sm-info" in port] == [bytes(16)]
    assert "badc0de" not in (madloom.home / "s").read_text()


def test_a_key_that_a_file_has_is_not_passed_on(madloom, sample):
    snapshot = Snapshot(sample)
    port = snapshot.node("alpha mlx5_0")["port"][1]
    port["port-info"][:8] = port["sm-info"][8:16] = bytes.fromhex("1badc0de5ec2e701")
    path = snapshot.write(madloom.home / "keys")
    assert "badc0de" not in madloom.output("snapshot", "--topology", path, "-o", "-")


@pytest.fixture
def anonymous(madloom, sample):
    madloom.output("snapshot", "--anonymize", "--topology", sample, "-o", "anonymous")
    return madloom.home / "anonymous"


def test_anonymize_leaves_no_description_or_guid(sample, anonymous):
    spelled_out = Snapshot(anonymous).write(anonymous.with_name("plain")).read_text().lower()
    guids = set(re.findall(r"0x(\w{16})", sample.read_text()))
    assert len(guids) > 10
    secrets = ["alpha", "beta", "store", "core", "edge", "gateway", "impostor", "mt25204"]
    secrets += [word.encode().hex() for word in secrets]
    for guid in guids:
        secrets += [guid.lstrip("0"), str(int(guid, 16)), bytes.fromhex(guid)[::-1].hex()]
    assert [each for each in secrets if each in spelled_out + anonymous.read_text()] == []


def test_anonymize_keeps_hosts_findings_and_routes(madloom, sample, anonymous):
    def findings(path):
        return [(each["kind"], re.sub(r"0x\w{16}", "", each["message"]),
                 [place["port"] for place in each["places"]])
                for each in check_source(madloom, path).findings]

    assert findings(anonymous) == findings(sample)
    assert {"duplicate_guid", "link_errors", "unnamed_node"} <= {
        kind for kind, *_ in findings(sample)}
    old, new = Snapshot(sample), Snapshot(anonymous)
    assert [node.get("routes") for node in new.nodes] == [node.get("routes") for node in old.nodes]
    host = new.nodes[0]["description"].strip('"').split()[0]
    devices = madloom.output("run", "-t", anonymous, "--sm", "none", "--host", host, "ibstat", "-l")
    assert devices.split() == ["mlx5_0", "mlx5_1"]


def test_a_port_of_unknown_guid_gets_no_other_nodes(madloom, sample):
    snapshot = Snapshot(sample)
    port = snapshot.node("store mlx4_0")["port"][2]
    del port["guid"], port["guids"]
    madloom.output("snapshot", "--anonymize", "--topology", snapshot.write(madloom.home / "in"),
                   "-o", "out")
    twin = Snapshot(take(madloom.serve("-t", "out", "--sm", "none")))
    owners = [(node["guid"], port["guid"]) for node in twin.nodes
              for port in node["port"].values() if "guid" in port]
    assert not [(node, guid) for node, guid in owners if guid != node and guid in dict(owners)]


def test_the_file_is_replaced_in_one_step(madloom):
    path = madloom.home / "kept"
    path.write_text("old")
    with path.open() as reader:
        madloom.output("snapshot", "--topology", LAB, "-o", path)
        assert reader.read() == "old"
    assert Snapshot(path).nodes

    whole = path.read_text()
    result = madloom.call("snapshot", "--topology", "fattree:8,2", "-o", path,
                          under=["sh", "-c", 'ulimit -f 4; exec "$@"', "sh"])
    assert result.status == 1 and "cannot write" in result.stderr
    assert path.read_text() == whole and list(madloom.home.glob("kept*")) == [path]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_the_old_file(madloom, number):
    path = madloom.home / "kept"
    path.write_text("old")
    fabric = madloom.serve("--sm", "static")
    fabric.ctl("fault", "drop", "--attr", "LinearForwardingTable")
    trace = fabric.trace()
    process = fabric.start(MADLOOM, "snapshot", "-t", 60000, "-o", path)
    wait_for(lambda: "LinearForwardingTable" in trace.stdout)
    os.kill(process.pid, number)
    assert process.finish().status != 0
    assert path.read_text() == "old" and list(madloom.home.glob("kept*")) == [path]


def refusal(madloom, text):
    (madloom.home / "bad").write_text(text)
    result = madloom.call("check", "--topology", "bad")
    assert (result.status, result.stdout) == (2, "")
    return result.stderr


def test_a_file_that_is_cut_short_is_refused(madloom, sample):
    """tests/sim/snapshot_test.c cuts at every byte."""
    text = sample.read_text()
    for length in (16, 19, len(text) // 2, text.rindex("\nnode") + 1, len(text) - 2):
        assert "cut short" in refusal(madloom, text[:length])


def test_damage_and_a_later_version_are_refused(madloom, sample):
    text = sample.read_text()
    assert "damaged" in refusal(madloom, text.replace("lid=13", "lid=14"))
    assert "version 2, from a later madloom" in refusal(madloom, text.replace(" 1\n", " 2\n", 1))


@pytest.mark.parametrize("old, new, cause", [
    (" port-count=1", " port-count=1 colour=red", ':3: the key "colour" is unknown'),
    (" port-count=1", " port-count=1 port-count=1", "or repeated"),
    (" lid=11", " lid=70000", "lid must be a number within its range"),
    ("pkeys=ffff", "pkeys=fff", "pkeys is malformed"),
    ("pkeys=ffff", "pkeys=ffff*4000000000", "pkeys is malformed"),
    ("pkeys=ffff", "pkeys=ffff*", "pkeys is malformed"),
    ("node-info=0101", "node-info=01", "wrong size"),
    ("peer=0x0002c902", "peer=0x0002c999", "has no record"),
    ("port number=1", "port number=2", "one that its node has"),
    ("\nnode", "\nknot", 'no record starts with "knot"'),
])
def test_a_wrong_edit_is_refused_with_its_cause(madloom, sample, old, new, cause):
    text = re.sub("checksum=.*", "checksum=none", sample.read_text())
    assert cause in refusal(madloom, text.replace(old, new, 1))


@pytest.mark.parametrize("encoding, newline", [
    ("ascii", "\r\n"), ("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("ascii", " \t\n")])
def test_a_file_from_windows_or_a_terminal_loads_the_same(madloom, sample, encoding, newline):
    text = sample.read_text().replace("\n", newline)
    (madloom.home / "mailed").write_bytes(text.encode(encoding))
    assert madloom.output("snapshot", "--topology", "mailed", "-o", "-") == sample.read_text()


def test_an_edit_may_have_capital_digits(madloom, sample):
    text = re.sub("checksum=.*", "checksum=none", sample.read_text())
    (madloom.home / "edited").write_text(text.replace("=ffff", "=FFFF"))
    assert madloom.output("snapshot", "--topology", "edited", "-o", "-") == sample.read_text()


def test_a_prompt_or_a_warning_before_it_is_skipped(madloom, sample):
    before = '$ madloom snapshot\nmadloom: "leaf2": no answer\n\n'
    (madloom.home / "pasted").write_text(before + sample.read_text())
    assert madloom.output("snapshot", "--topology", "pasted") == sample.read_text()
    text = re.sub("checksum=.*", "checksum=none", sample.read_text())
    assert "bad:6: " in refusal(madloom, before + text.replace("\nnode", "\nknot", 1))


def test_version_1_opens_whole(madloom):
    """What is written back has all that the sample has, which is every key."""
    madloom.output("snapshot", "--topology", EVERY_KEY, "-o", "again")
    old, new = Snapshot(EVERY_KEY), Snapshot(madloom.home / "again")
    assert (new.fabric, new.nodes) == (old.fabric, old.nodes)
    madloom.output("run", "-t", EVERY_KEY, "--sm", "none", "ibstat")

    sources = "".join(path.read_text() for path in ROOT.glob("lib/topology/snapshot/*.c"))
    taken = re.findall(r'(?:take_\w+\([^,"]+, |\] = (?:ATTRIBUTE\(|{ ))"([\w-]+)"', sources)
    assert set(taken) == set(re.findall(r"([\w-]+)=", EVERY_KEY.read_text())) - {"checksum"}


def test_since_judges_growth_and_reports_what_has_gone(madloom):
    fabric = madloom.serve("--sm", "static", "--sa")
    for place, count in [("leaf1:3", 5000), ("leaf2:3", 5000), ("leaf3:3", 5000)]:
        fabric.ctl("counter", "set", place, "SymbolErrorCounter", count)
    before = take(fabric)
    assert check(fabric, "--since", before).kinds == []

    fabric.ctl("counter", "add", "leaf1:3", "SymbolErrorCounter", 3)
    fabric.ctl("counter", "add", "leaf2:3", "SymbolErrorCounter", 40)
    fabric.ctl("counter", "set", "leaf3:3", "SymbolErrorCounter", 30)
    fabric.ctl("node", "down", "host008")
    fabric.ctl("wait", "up")
    verdict = check(fabric, "--since", before, "--report", "page.html")
    assert verdict.places("link_errors") == {
        "leaf2:3 - spine1:2": "SymbolErrorCounter +40 (5040 in all)",
        "leaf3:3 - spine1:3": "SymbolErrorCounter 30"}
    assert "host008" in json.dumps([each for each in verdict.findings if each["kind"] == "cabling"])
    page = (madloom.home / "page.html").read_text()
    assert "host008" in page and "+40 (5040 in all)" in page
    assert check_source(madloom, take(fabric, "after"), "--since", before).findings == (
        verdict.findings)


@pytest.mark.parametrize("words", [("check", "--since"), ("routes", "--diff")])
def test_only_a_snapshot_can_be_compared_with(madloom, words):
    result = madloom.call(*words, LAB, "--topology", LAB)
    assert result.status == 2 and "is no snapshot" in result.stderr


def moves(before, after):
    old, new = Snapshot(before).paths(), Snapshot(after).paths()
    both = [(old.get(pair), new.get(pair)) for pair in old.keys() | new.keys()]
    return {"pairs": len(both),
            "moved": sum(bool(was and now and was != now) for was, now in both),
            "lost": sum(bool(was and not now) for was, now in both),
            "gained": sum(bool(now and not was) for was, now in both)}


def test_diff_counts_the_paths_that_have_changed(madloom):
    fabric = madloom.serve("-t", "fattree:4,2", "--sm-arg=-l1")
    whole = take(fabric, "whole")
    fabric.ctl("link", "down", "leaf1:3")
    fabric.ctl("link", "down", "host003")
    fabric.ctl("wait", "up")
    rerouted = take(fabric, "rerouted")
    fabric.ctl("sm", "stop")
    fabric.ctl("link", "down", "leaf4:4")
    cut = take(fabric, "cut")

    for before, after, key in [(whole, whole, "pairs"), (whole, rerouted, "moved"),
                               (whole, cut, "lost"), (cut, whole, "gained")]:
        result = madloom.call("routes", "--json", "--topology", after, "--diff", before)
        found, expected = json.loads(result.stdout), moves(before, after)
        assert expected[key] and result.status == (0 if before == after else 3)
        assert {name: found[name] if name == "pairs" else found[name]["pairs"]
                for name in expected} == expected
        assert (found["unknown"], found["gone_hosts"], found["new_hosts"]) == (
            0, "" if after == whole else "host003", "host003" if before == cut else "")
    result = madloom.call("routes", "--topology", cut, "--diff", rerouted)
    hosts = "host[001-002,004-008]"
    assert f"no longer have a route\n  from  {hosts}\n  to    {hosts}\n" in result.stdout


def test_diff_names_the_hosts_that_a_dead_leaf_cuts_off(madloom):
    fabric = madloom.serve("--sm", "static")
    before = take(fabric)
    fabric.ctl("node", "down", "leaf2")
    fabric.ctl("wait", "up")
    result = fabric.start(MADLOOM, "routes", "--diff", before).finish()
    assert result.status == 3
    assert result.stdout.endswith(f"{8 * 7 - 6 * 5} of 56 pairs no longer have a route\n"
                                  "  from  host[001-008]\n  to    host[001-008]\n"
                                  "  gone  host[003-004]\n")


@pytest.mark.parametrize("damage", [
    "node mute leaf2", "node mute host003", "fault drop --at leaf2:0 --attr LinearForwardingTable",
    "fault drop --at host003 --attr PortInfo"])
def test_what_is_silent_is_neither_missing_nor_unchanged(madloom, damage):
    fabric = madloom.serve("--sm", "static", "--sa")
    before = take(fabric, "before")
    fabric.ctl(*damage.split())
    after = take(fabric, "after")
    for first, second in [(before, after), (after, before)]:
        result = madloom.call("routes", "--json", "--topology", second, "--diff", first)
        found = json.loads(result.stdout)
        assert result.status == 1 and found["unknown"] == 56 - found["pairs"] > 0
        assert [found[key]["pairs"] for key in ("moved", "lost", "gained")] == [0, 0, 0]
    assert "were not compared" in madloom.call("routes", "--topology", after, "--diff",
                                               before).stdout
    kinds = {kind for kind, _ in check_source(madloom, after, "--since", before).kinds}
    assert kinds == {"silent_node"}
    assert ("were silent" in madloom.call("topo", after).stderr) == ("mute" in damage)


def test_a_dead_host_is_missing_although_another_is_silent(madloom):
    fabric = madloom.serve("--sm", "static", "--sa")
    before = take(fabric)
    fabric.ctl("node", "mute", "host003")
    fabric.ctl("node", "down", "host008")
    assert list(check(fabric, "--since", before, *IMPATIENT).places("cabling")) == [
        "host008 mlx5_0:1 - leaf4:2"]


@pytest.mark.parametrize("silent", ["host003", "leaf2"])
def test_a_dead_leafs_hosts_are_gone_although_others_are_silent(madloom, silent):
    fabric = madloom.serve("--sm", "static", "--sa")
    before = take(fabric, "before")
    fabric.ctl("node", "down", "leaf4")
    fabric.ctl("wait", "up")
    fabric.ctl("node", "mute", silent)
    after = take(fabric, "after")
    result = madloom.call("routes", "--json", "--topology", after, "--diff", before)
    found = json.loads(result.stdout)
    left = 5 if silent == "host003" else 4
    assert (result.status, found["gone_hosts"]) == (3, "host[007-008]")
    assert found["lost"]["pairs"] == (left + 2) * (left + 1) - left * (left - 1)
    places = " ".join(check_source(madloom, after, "--since", before).places("cabling"))
    assert "host007" in places and "host008" in places and "host003" not in places


def test_diff_fails_if_a_node_is_silent_on_both_sides(madloom):
    fabric = madloom.serve("--sm", "static", "--sa")
    fabric.ctl("node", "mute", "host003")
    snapshot = take(fabric)
    result = madloom.call("routes", "--topology", snapshot, "--diff", snapshot)
    assert result.status == 1 and "were not compared" in result.stderr


def test_snapshot_of_cabling_gets_no_invented_routes_or_counters(madloom):
    madloom.output("snapshot", "--from", LAB, "-o", "cabling")
    assert madloom.output("snapshot", "--topology", "cabling") == (
        madloom.home / "cabling").read_text()
    result = madloom.call("routes", "--topology", "cabling")
    assert (result.status, result.stdout) == (1, "") and "no switch's" in result.stderr
    assert len(check_source(madloom, "cabling").json["not_checked"]) == 2


def test_what_the_simulator_has_made_up_is_marked(madloom, sample):
    madloom.output("snapshot", "--topology", LAB, "-o", "simulated")
    assert check_source(madloom, "simulated").kinds == check_source(madloom, LAB).kinds
    for words in [("routes", "--topology", LAB), ("routes", "--topology", "simulated"),
                  ("counters", "--topology", "simulated"), ("check", "--topology", "simulated"),
                  ("routes", "--topology", sample, "--diff", "simulated")]:
        assert "the simulator's" in madloom.call(*words).stderr
    for words in [("routes", "--topology", "fattree:4,2"), ("routes", "--topology", sample),
                  ("counters", "--topology", sample)]:
        assert "simulator" not in madloom.call(*words).stderr


def test_snapshots_that_cannot_be_compared_draw_a_warning(madloom, sample):
    older = Snapshot(sample)
    older.fabric["time"] = 1000
    older.write(madloom.home / "older")
    assert "is newer" in madloom.call("check", "--topology", "older", "--since", sample).stderr
    assert not madloom.call("check", "--topology", sample, "--since", "older").stderr
    madloom.output("snapshot", "--anonymize", "--topology", sample, "-o", "anonymous")
    for words in [("check", "--since"), ("routes", "--diff")]:
        assert "anonymized" in madloom.call(*words, "anonymous", "--topology", "anonymous").stderr
        assert "anonymized" in madloom.call(*words, "anonymous", "--topology", sample).stderr
    result = madloom.call("snapshot", "--from", sample, "anonymous")
    assert result.status == 2 and "anonymous is anonymized" in result.stderr


@pytest.mark.parametrize("words", [
    "check --topology kept -o kept", "check --topology other --since kept --report ./kept",
    "check --topology other --expect kept -o link",
    "check --topology other --ignore empty -o empty",
    "check --topology other -o new --report new", "routes --topology other --diff kept -o kept",
    "snapshot --from other kept -o kept", "snapshot --anonymize --topology kept -o kept",
    "counters --topology kept -o kept", "topo kept -o kept",
    "topo other --diff kept --json -o kept",
    "discover --topology kept -o kept", "topo kept --json -o kept",
    "check --topology other -o new --report ./new",
    "discover --topology other --node-name-map empty -o empty"])
def test_no_result_replaces_what_it_was_made_of(madloom, sample, words):
    for name in ("kept", "other"):
        (madloom.home / name).write_text(sample.read_text())
    (madloom.home / "link").symlink_to("kept")
    (madloom.home / "empty").touch()
    result = madloom.call(*words.split())
    assert result.status == 2 and "the result would replace" in result.stderr
    assert (madloom.home / "kept").read_text() == sample.read_text()
    assert not (madloom.home / "empty").read_text()


@pytest.mark.parametrize("words, cause", [
    (["--host", "host002", "--topology"], "takes no --host"), (["-t"], "use --topology")])
def test_option_that_does_not_fit_a_snapshot_is_refused(madloom, sample, words, cause):
    result = madloom.call("check", *words, sample)
    assert result.status == 2 and cause in result.stderr


@pytest.mark.slow
def test_the_largest_real_fabric_takes_at_most_20_mb(madloom):
    dump = REAL_TOPOLOGIES / "selene-compute-2021-hdr.topo"
    if not dump.exists():
        pytest.skip(f"no {dump}")
    madloom.start("run", "-t", dump, "--sm-timeout", 900, "--", MADLOOM, "snapshot", "-o",
                  "large").output(timeout=1200)
    assert (madloom.home / "large").stat().st_size <= 20_000_000
    assert madloom.output("topo", "large", "--json").count('"description"') >= 5007
    routes = json.loads(madloom.call("routes", "--json", "--topology", "large").stdout)
    assert routes["pairs"] and not routes["unknown"]
