"""osmtest's flows pass against OpenSM, with an inventory that holds the whole fabric."""

import itertools
import re

import pytest

from support.lab import CABLES, CORE, EDGE, PORTS
from support.paths import LAB

# A flow's options, and the title under which it reports.
QUICK_FLOWS = {"m": "Multicast", "m -M2": "Multicast", "q": "QoS: VLArb and SLtoVL"}
SLOW_FLOWS = {"v": "Validate Inventory", "s": "Services Registration", "f -s1": "Stress SA"}
# The stress flow makes 100,000 queries, one after the other.
FLOW_TIMEOUT = 600


def start(fabric, flow, host):
    inventory = fabric.directory / "inventory"
    return fabric.start("osmtest", "-i", inventory, "-f", *flow.split(), host=host)


def assert_passes(process, title):
    assert process.output(FLOW_TIMEOUT).splitlines()[-1] == f'OSMTEST: TEST "{title}" PASS'


def inventoried_lab(madloom, host):
    fabric = madloom.serve("-t", LAB)
    assert_passes(start(fabric, "c", host), "Create Inventory")
    return fabric


def entries(text, kind, *names):
    """The named numbers of each `KIND ... END` block."""
    blocks = re.findall(rf"^{kind}$(.*?)^END$", text, re.M | re.S)
    return sorted(tuple(int(re.search(rf"^{name} +(\w+)", block, re.M)[1], 16) for name in names)
                  for block in blocks)


@pytest.mark.parametrize("host", ["alpha mlx5_0", "beta"], ids=["beside the SM", "elsewhere"])
def test_inventory_holds_every_node_port_and_path(madloom, host):
    inventory = (inventoried_lab(madloom, host).directory / "inventory").read_text()
    lids = sorted(port.lid for port in PORTS)

    assert entries(inventory, "DEFINE_NODE", "lid", "port_guid") == [
        (port.lid, port.guid) for port in PORTS]
    assert entries(inventory, "DEFINE_PORT", "lid", "port_num") == sorted(
        [(port.lid, port.number) for port in PORTS if port.number] +
        [(switch.lid, number) for switch in (CORE, EDGE) for number in range(9)])
    assert entries(inventory, "DEFINE_PATH", "slid", "dlid") == list(itertools.product(lids, lids))


@pytest.mark.parametrize("flow", QUICK_FLOWS)
def test_flow_passes(madloom, flow):
    assert_passes(start(inventoried_lab(madloom, "beta"), flow, "beta"), QUICK_FLOWS[flow])


def test_qos_flow_dumps_the_tables_of_every_cabled_port(madloom):
    assert_passes(start(inventoried_lab(madloom, "beta"), "q", "beta"), QUICK_FLOWS["q"])
    dumped = entries((madloom.home / "qos.txt").read_text(), "VL_ARBITRATION_TABLE",
                     "lid", "port_num")
    lids = {CORE.node: CORE.lid, EDGE.node: EDGE.lid}
    assert set(dumped) >= {(lids[node], number) for node, number, *_ in CABLES}


@pytest.fixture(scope="module")
def slow_flows(module_madloom):
    """These mostly wait, so they all run at once, each on a fabric of its own."""
    fabrics = {flow: inventoried_lab(module_madloom, "beta") for flow in SLOW_FLOWS}
    return {flow: start(fabric, flow, "beta") for flow, fabric in fabrics.items()}


@pytest.mark.slow
@pytest.mark.parametrize("flow", SLOW_FLOWS)
def test_slow_flow_passes(slow_flows, flow):
    assert_passes(slow_flows[flow], SLOW_FLOWS[flow])
