"""`madloom discover` finds what ibnetdiscover finds, whatever is lost or silent on the way."""

import json
import os
import re
import signal

import pytest

from support import parse
from support.paths import LAB, MADLOOM, REAL_TOPOLOGIES, TOPOLOGIES
from support.processes import wait_for
from support.topologies import assert_same_fabric, files, random_fabric, write

MUTED = [f"host{number:03}" for number in range(60, 660, 60)]


def records(text):
    """In no order, and without the heading."""
    return sorted(text[text.index("vendid="):].strip().split("\n\n"))


@pytest.mark.parametrize("path", files(TOPOLOGIES) + files(REAL_TOPOLOGIES))
def test_discover_prints_what_ibnetdiscover_prints(madloom, path):
    fabric = madloom.serve("-t", path, "--sm", "static")
    ours, stock = fabric.exec(MADLOOM, "discover"), fabric.exec("ibnetdiscover")
    assert_same_fabric(madloom, write(madloom, "stock", stock), ours)
    assert records(ours) == records(stock)
    assert madloom.output("discover", "--topology", path) == ours


@pytest.mark.parametrize("seed", range(8))
def test_discover_needs_no_manager_and_starts_anywhere(madloom, seed):
    plan = random_fabric(seed)
    path = write(madloom, "plan", json.dumps(plan))
    fabric = madloom.serve("-t", path, "--sm", "none")
    for node in (plan["nodes"][0], plan["nodes"][-1]):
        assert fabric.exec(MADLOOM, "discover", "--diff", path, host=node["id"]) == ""


def test_diff_names_what_has_changed_since_the_plan(madloom):
    fabric = madloom.serve("--sm", "static")
    fabric.ctl("link", "down", "leaf2:3")
    fabric.ctl("link", "rate", "leaf3:4", "1xHDR")
    result = fabric.start(MADLOOM, "discover", "--diff", "fattree:4,2").finish()
    assert (result.status, result.stdout.splitlines()) == (3, [
        'missing   "spine1":2 - "leaf2":3', 'degraded  "spine2":3 - "leaf3":4 is 1xHDR, not 4xHDR'])


@pytest.fixture
def with_muted_hosts(madloom):
    fabric = madloom.serve("-t", "fattree:36,2", "--sm", "static", "--timing", "hardware")
    for host in MUTED:
        fabric.ctl("node", "mute", host)
    return fabric


@pytest.mark.parametrize("tool", ["discover", "counters"])
def test_muted_node_costs_one_request_and_is_named(with_muted_hosts, tool):
    trace = with_muted_hosts.trace()
    result = with_muted_hosts.start(MADLOOM, tool, "--json").finish()
    found = json.loads(result.stdout)
    assert result.status == 1
    assert len(found.get("nodes") or {port["node_guid"] for port in found["ports"]}) == 692
    assert len(re.findall(r'port \d+ of "leaf\d+".*: no answer', result.stderr)) == 10

    with_muted_hosts.stop()
    lost = re.findall(r'-> "(host\d+) .* tid=(\w+) .*dropped: .*mute', trace.output())
    assert sorted(host for host, _ in set(lost)) == MUTED


def test_muted_nodes_hold_up_no_other(with_muted_hosts):
    """Not one request times out here, so whatever is found has not waited for one."""
    trace = with_muted_hosts.trace()
    discover = with_muted_hosts.start(MADLOOM, "discover", "--json", "-t", 600_000)
    wait_for(lambda: trace.stdout.count("SubnGetResp(NodeDescription)") == 692)
    wait_for(lambda: len(re.findall("dropped: .*mute", trace.stdout)) == 10)
    os.kill(discover.pid, signal.SIGINT)
    result = discover.wait()
    assert result.status == 1 and "interrupted" in result.stderr
    assert len(json.loads(result.stdout)["nodes"]) == 692
    wait_for(with_muted_hosts.is_idle)


def test_whole_fabric_is_found_despite_loss(madloom):
    fabric = madloom.serve("-t", "fattree:36,2", "--sm", "static", "--seed", 1)
    fabric.ctl("fault", "drop", "--percent", 1)
    assert fabric.exec(MADLOOM, "discover", "--diff", "fattree:36,2") == ""
    assert parse.fault_hits(fabric.ctl("fault", "list")) > 50


def test_result_is_the_same_whichever_smp_is_dropped(madloom):
    fabric = madloom.serve("-t", LAB, "--sm", "static")
    whole = fabric.exec(MADLOOM, "discover")
    for nth in range(1, 1000):
        fabric.ctl("fault", "drop", "--nth", nth)
        assert fabric.exec(MADLOOM, "discover", "-t", 20, "--retries", 500) == whole
        if not parse.fault_hits(fabric.ctl("fault", "list")):
            break
        fabric.ctl("fault", "clear")
    assert 60 < nth < 999


@pytest.mark.parametrize("fault", ["duplicate", "reorder"])
def test_result_is_the_same_in_whatever_order_replies_come(madloom, fault):
    fabric = madloom.serve("-t", "fattree:4,3", "--sm", "static")
    whole = fabric.exec(MADLOOM, "discover")
    fabric.ctl("fault", fault, "--percent", 30)
    assert fabric.exec(MADLOOM, "discover") == whole


def test_window_shrinks_when_vl15_drops(madloom):
    """A fixed window of this size would lose nine SMPs in ten."""
    fabric = madloom.serve("-t", "fattree:36,2", "--sm", "static", "--timing", "hardware")
    trace = fabric.trace()
    assert fabric.exec(MADLOOM, "discover", "--window", 1024, "--diff", "fattree:36,2") == ""
    fabric.stop()
    lines = trace.output()
    assert lines.count("dropped:") < lines.count("SubnGet(") / 4


def test_partial_result_does_not_replace_a_file_when_interrupted(with_muted_hosts, madloom):
    old = write(madloom, "old.topo", "old")
    discover = with_muted_hosts.start(MADLOOM, "discover", "-t", 600_000, "-o", old)
    wait_for(lambda: with_muted_hosts.status()["live"]["sends"] == 10)
    os.kill(discover.pid, signal.SIGINT)
    assert discover.wait().status == 1
    assert [path.read_text() for path in madloom.home.glob("old*")] == ["old"]


def test_m_key_is_given_with_y(madloom):
    config = write(madloom, "opensm.conf", "m_key 0x1234\nm_key_protection_level 2\n")
    fabric = madloom.serve("--sm-arg=-F", f"--sm-arg={config}")
    assert fabric.exec(MADLOOM, "discover", "-y", "0x1234", "--diff", "fattree:4,2") == ""
    result = fabric.start(MADLOOM, "discover", "-t", 20, "--retries", 0).finish()
    assert result.status == 1 and "-y" in result.stderr


def test_progress_shows_on_a_terminal_only(with_muted_hosts):
    script = ("import pty, sys; pty.spawn(sys.argv[1:])", MADLOOM, "discover", "-o", "/dev/null")
    assert "discovering: 692 nodes" in with_muted_hosts.exec("/usr/bin/python3", "-c", *script)
    assert "discovering" not in with_muted_hosts.start(MADLOOM, "discover").finish().stderr


def test_port_without_a_link_says_so_and_replaces_no_file(madloom):
    fabric = madloom.serve("--sm", "static")
    fabric.ctl("link", "down", "host001:1")
    old = write(madloom, "old.topo", "old")
    for words in (["discover", "-o", old], ["counters", "-o", old], ["query", "NodeInfo", 3],
                  ["query", "NodeInfo", "0,1"]):
        result = fabric.start(MADLOOM, *words).finish()
        assert result.status == 1 and "mlx5_0/1 has no link" in result.stderr
    assert [path.read_text() for path in madloom.home.glob("old*")] == ["old"]


@pytest.mark.parametrize("source", ["torus:120x3", "torus:110x10", "torus:122x1"])
def test_nodes_at_the_end_of_a_directed_routes_reach_are_found(madloom, source):
    assert madloom.output("run", "--sm", "none", "-t", source, "--",
                          MADLOOM, "discover", "--diff", source) == ""


def test_nodes_beyond_a_directed_routes_reach_are_named(madloom):
    result = madloom.call("discover", "--topology", "torus:130x1")
    assert result.status == 1 and "more hops away" in result.stderr


@pytest.mark.parametrize("source, nodes, links", [
    ("fattree:8,3", 208, 384), ("fattree:20,3", 2500, 6000)])
def test_smps_grow_in_step_with_the_fabric(madloom, source, nodes, links):
    """At most a PortInfo and a NodeInfo for each end of a link, and three more for each node."""
    fabric = madloom.serve("-t", source, "--sm", "none")
    fabric.ctl("fault", "delay", 1, "--method", "Get", "--nth", 10 ** 9)
    fabric.exec(MADLOOM, "discover", "-t", 30_000)
    sent = int(re.search(r"# hit 0 of (\d+)", fabric.ctl("fault", "list"))[1])
    assert 3 * links < sent <= 4 * links + 3 * nodes
