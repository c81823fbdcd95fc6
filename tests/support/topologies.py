"""Topology files for tests to load, and ways to compare them."""

import json
import random
import subprocess
import sys

import pytest

from support.paths import SAME_TOPOLOGY

SLOW_FILE_SIZE = 1_000_000


def files(directory, pattern="*"):
    found = [pytest.param(path, id=path.stem,
                          marks=[pytest.mark.slow] if path.stat().st_size > SLOW_FILE_SIZE else [])
             for path in sorted(directory.glob(pattern))]
    absent = pytest.mark.skip(reason=f"no topologies in {directory}")
    return found or [pytest.param(None, id=directory.name, marks=absent)]


def write(madloom, name, content):
    path = madloom.home / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def assert_same_fabric(madloom, expected, found_text):
    comparison = subprocess.run(
        [sys.executable, SAME_TOPOLOGY, expected, write(madloom, "found.topo", found_text)],
        capture_output=True, text=True)
    assert comparison.returncode == 0, comparison.stdout + comparison.stderr


def load(madloom, source, *options):
    return json.loads(madloom.output("topo", source, "--json", *options))


def cables(topology, key="description"):
    """Map the two (node, port) of each link in our JSON, in order, to its rate."""
    names = {node["guid"]: node[key] for node in topology["nodes"]}
    return {tuple(sorted((names[link[end]], link[f"{end}_port"]) for end in ("from", "to"))):
            link["rate"] for link in topology["links"]}


def star(descriptions):
    """Our JSON for a switch with an adapter of each description, which is bytes."""
    nodes = [{"id": "sw", "type": "switch", "port_count": len(descriptions)}]
    nodes += [{"id": f"h{i}", "type": "adapter", "port_count": 1, "description_hex": text.hex()}
              for i, text in enumerate(descriptions)]
    links = [{"from": "sw", "from_port": i + 1, "to": f"h{i}", "to_port": 1, "rate": "4xHDR"}
             for i in range(len(descriptions))]
    return json.dumps({"format": "madloom-topology", "version": 1, "nodes": nodes, "links": links})


HOSTILE = [b'say "hi" mlx5_0', b"back\\slash\\N\\", b"<b>&amp;</b> ]]>", b"\x1b[2J\a\n\r\t",
           b"bad \xff\xc3 \xc2\x9b", b"\xef\xbf\xbf", b"../../x ../y", b"=1+1", b"a,b", b"%s%n",
           "nœud 节点".encode(), b"x" * 63 + b"\\"]

SPEEDS = ["SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR"]


def random_fabric(seed):
    """Our JSON for a connected fabric, with loops, parallel cables, routers and odd names."""
    chance = random.Random(seed)
    nodes, links, free = [], [], {}
    lids = chance.sample(range(1, 380), 200)

    def add(kind, port_count):
        guid = chance.getrandbits(56) << 8 | 1 << 63
        lmc = 0 if kind == "switch" else chance.choice([0, 0, 2, 7])
        text = "".join(chance.choices("ab1 #;\"'[]()=,-", k=chance.choice([0, 3, 20, 64])))
        nodes.append({
            "guid": f"{guid:#018x}", "type": kind,
            "id": f"{'H' if kind == 'adapter' else kind[0].upper()}-{guid:016x}",
            "description": chance.choice([text, "twin", f"n{len(nodes)} HCA-1"]),
            "system_guid": f"{guid + 9:#018x}", "vendor_id": "0x2c9",
            "device_id": "0xc738" if kind == "switch" else "0x1003", "port_count": port_count,
            **({"enhanced_port0": chance.random() < 0.5} if kind == "switch" else {}),
            "end_ports": [{"port": port, "guid": f"{guid + port:#018x}",
                           "lid": lids.pop() * 128, "lmc": lmc}
                          for port in ([0] if kind == "switch" else range(1, port_count + 1))]})
        free[nodes[-1]["guid"]] = chance.sample(range(1, port_count + 1), port_count)
        return nodes[-1]["guid"]

    def connect(near, far):
        links.append({"from": near, "from_port": free[near].pop(),
                      "to": far, "to_port": free[far].pop(),
                      "rate": f"{chance.choice([1, 2, 4, 4, 8, 12])}x{chance.choice(SPEEDS)}"})

    def roomy_switch():
        return chance.choice([guid for guid in switches if len(free[guid]) > 1])

    switches = [add("switch", 254)]
    for _ in range(chance.randrange(8)):
        peer = roomy_switch()
        switches.append(add("switch", chance.choice([3, 8, 36, 65])))
        connect(switches[-1], peer)
    for _ in range(chance.randrange(12)):
        connect(roomy_switch(), roomy_switch())
    for _ in range(chance.randrange(1, 30)):
        ports = chance.choice([1, 1, 2])
        host = add(chance.choice(["adapter"] * 9 + ["router"]), ports)
        for _ in range(ports):
            connect(host, roomy_switch())
    return {"format": "madloom-topology", "version": 1, "nodes": nodes, "links": links}
