"""Each generator makes the fabric that its name promises, and OpenSM can manage it."""

from collections import Counter

import pytest

from support import parse
from support.topologies import cables, load


@pytest.mark.parametrize("source, engine, adapters, switches", [
    ("fattree:8,2", "ftree", 32, 12),
    ("fattree:6,3,QDR", "ftree", 54, 45),
    ("rail:6,4,8", "ftree", 24, 12),
    ("dragonfly:5,4,2,2xNDR", "minhop", 40, 20),
    ("torus:4x3,2,FDR10", "dor", 24, 12),
    ("torus:3x3x3,XDR", "minhop", 27, 27),
])
def test_opensm_brings_up_a_generated_fabric(madloom, source, engine, adapters, switches):
    fabric = madloom.serve("-t", source, "--sm-arg=-R", f"--sm-arg={engine}")
    kinds = Counter(record["node_type"] for record in parse.sa_records(fabric.exec("saquery")))
    assert kinds == {"Channel Adapter": adapters, "Switch": switches}
    assert f"{engine} tables configured on all switches" in fabric.opensm_log()
    assert parse.opensm_errors(fabric.opensm_log()) == []


def neighbours(madloom, source, node):
    ends = [sorted(pair, key=lambda end: end[0] != node) for pair in cables(load(madloom, source))]
    return Counter(far for (near, _), (far, _) in ends if near == node)


def test_rail_joins_like_numbered_adapters_at_one_leaf(madloom):
    assert neighbours(madloom, "rail:6,2,8", "unit1-rail1") == {
        **{f"gpu00{n} mlx5_1": 1 for n in range(1, 5)}, "spine1": 2, "spine2": 2}
    assert madloom.output("run", "--sm", "static", "-t", "rail:6,2,8", "--host", "gpu006", "--",
                          "ibstat", "-l").split() == ["mlx5_0", "mlx5_1"]


def test_dragonfly_has_one_cable_between_any_two_groups_or_switches_of_a_group(madloom):
    pairs = [(a, b) for (a, _), (b, _) in cables(load(madloom, "dragonfly:7,3")) if "host" not in b]
    groups = Counter((a[:6], b[:6]) for a, b in pairs)
    assert len(set(pairs)) == len(pairs)
    assert groups == {(f"group{a}", f"group{b}"): 3 if a == b else 1
                      for a in range(1, 8) for b in range(a, 8)}


def test_torus_wraps_round(madloom):
    assert set(neighbours(madloom, "torus:3x4x5", "switch-x0-y0-z0")) == {
        "host001 mlx5_0", "switch-x1-y0-z0", "switch-x2-y0-z0", "switch-x0-y1-z0",
        "switch-x0-y3-z0", "switch-x0-y0-z1", "switch-x0-y0-z4"}


@pytest.mark.parametrize("rate, shown, devices", [
    ("FDR10", "4xFDR10", {"0xc738", "0x1003"}), ("2xhdr", "2xHDR", {"0xd2f0", "0x101b"})])
def test_rate_chooses_the_hardware(madloom, rate, shown, devices):
    topology = load(madloom, f"fattree:4,2,{rate}")
    assert set(cables(topology).values()) == {shown}
    assert {node["device_id"] for node in topology["nodes"]} == devices


@pytest.mark.parametrize("source, cause", [
    ("torus:30x30x30", "27000 hosts + 27000 switches need 54000 LIDs, but a subnet has 49151"),
    ("dragonfly:200,20,16", "64000 hosts + 4000 switches need 68000 LIDs"),
    ("rail:7000,8,254", "7000 hosts x 8 adapters + 575 switches need 56575 LIDs"),
    ("rail:1000,8", "need 256 leaves, but a spine has 64 ports"),
    ("dragonfly:2,200,100", "need 300 ports, but a switch has at most 254"),
    ("torus:4", "expected torus:XxY[xZ][,HOSTS][,RATE], such as"),
    ("torus:4x0", "each size must be from 1"),
    ("fattree:8,2,4xZZR", '"4xZZR" is no rate'),
])
def test_impossible_fabric_is_refused_with_the_arithmetic(madloom, source, cause):
    result = madloom.call("topo", source)
    assert result.status == 2
    assert cause in result.stderr
