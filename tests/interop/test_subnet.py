"""Unmodified OpenSM brings up each fabric, and the stock tools find all of it."""

import subprocess
import sys
from collections import Counter

import pytest

from support import parse
from support.lab import STORE2
from support.paths import FATTREE, LAB, REAL_TOPOLOGIES, TOPOLOGIES
from support.topologies import assert_same_fabric, files


def assert_opensm_manages(madloom, topology):
    fabric = madloom.serve("-t", topology)
    assert "SUBNET UP" in fabric.opensm_log()

    assert_same_fabric(madloom, topology, fabric.exec("ibnetdiscover"))

    records = parse.sa_records(fabric.exec("saquery", "NR"))
    guids = sorted(int(record["port_guid"], 16) for record in records)
    assert guids == parse.end_port_guids(topology.read_text())
    assert len({record["lid"] for record in records}) == len(records)

    assert parse.opensm_errors(fabric.opensm_log()) == []


@pytest.mark.parametrize("topology", files(TOPOLOGIES) + files(REAL_TOPOLOGIES, "*.topo"))
def test_opensm_manages_the_fabric_in_a_file(madloom, topology):
    assert_opensm_manages(madloom, topology)


@pytest.mark.parametrize("shape", ["8,2", "8,3", pytest.param("24,3", marks=pytest.mark.slow)])
def test_opensm_manages_a_generated_tree(madloom, shape, tmp_path):
    topology = tmp_path / "tree.topo"
    topology.write_bytes(subprocess.check_output([sys.executable, FATTREE, *shape.split(",")]))
    assert_opensm_manages(madloom, topology)


@pytest.mark.parametrize("options, adapters, switches", [
    pytest.param([], 8, 6, id="default"),
    pytest.param(["-t", "fattree:6,2"], 18, 9, id="two levels"),
    pytest.param(["-t", "fattree:4,3"], 16, 20, id="three levels"),
    pytest.param(["-t", "fattree:4,3,2"], 8, 12, id="two pods"),
])
def test_run_lists_every_node_of_a_built_in_tree(madloom, options, adapters, switches):
    records = parse.sa_records(madloom.output("run", *options, "--", "saquery", "NR"))
    kinds = Counter(record["node_type"] for record in records)
    assert kinds == {"Channel Adapter": adapters, "Switch": switches}


@pytest.mark.parametrize("topology", files(TOPOLOGIES))
def test_fabric_can_be_discovered_without_a_manager(madloom, topology):
    fabric = madloom.serve("-t", topology, "--sm", "none")
    assert_same_fabric(madloom, topology, fabric.exec("ibnetdiscover"))
    assert parse.fields(fabric.exec("smpquery", "-D", "portinfo", "0"))["LinkState"] == "Initialize"


def test_static_manager_makes_every_port_reachable_without_a_process(madloom):
    fabric = madloom.serve("-t", "fattree:4,3", "--sm", "static")
    assert list(madloom.survivors()) == [fabric.status()["pid"]]

    lids = parse.ibroute(fabric.exec("ibroute", "-D", "0,1"))
    reached = [parse.fields(fabric.exec("smpquery", "nodeinfo", lid)) for lid in lids]
    guids = sorted(int(node["PortGuid"], 16) for node in reached)
    assert guids == parse.end_port_guids(fabric.exec("ibnetdiscover"))


def test_static_routes_are_minimal(madloom):
    fabric = madloom.serve("-t", "fattree:4,3", "--sm", "static")
    own = parse.fields(fabric.exec("smpquery", "-D", "portinfo", "0"))["Lid"]
    lids = parse.ibroute(fabric.exec("ibroute", "-D", "0,1"))
    hops = Counter(len(parse.ibtracert(fabric.exec("ibtracert", own, lid))) for lid in lids)
    # Itself; its leaf; a host and 2 spines; a leaf and 4 cores; 2 hosts and 6 spines; and so on.
    assert hops == {0: 1, 1: 1, 2: 3, 3: 5, 4: 8, 5: 6, 6: 12}


@pytest.mark.parametrize("manager", ["opensm", "static"])
def test_manager_can_run_on_an_adapters_second_port(madloom, manager):
    fabric = madloom.serve("-t", LAB, "--sm", manager, "--sm-host", "store mlx4_0:2")
    assert parse.fields(fabric.exec("smpquery", "-D", "portinfo", "0"))["SMLid"] == str(STORE2.lid)


def test_qos_needs_no_policy_file(madloom):
    fabric = madloom.serve("--sm-arg=--qos")
    assert parse.opensm_errors(fabric.opensm_log()) == []
