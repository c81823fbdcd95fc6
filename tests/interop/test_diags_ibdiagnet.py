"""ibdiagnet finds a whole tree, and the faults that are put in it.

It stops at a 2X link, so the lab will not do. Its option -r writes to /var/cache whatever -o says.
"""

import re

import pytest

from support import parse


@pytest.fixture
def tree(madloom):
    return madloom.serve()


def ibdiagnet(fabric, directory, *options):
    """Return its output, and the (errors, warnings) of each stage that had any."""
    output = fabric.exec("ibdiagnet", "-o", directory, *options)
    stages = re.findall(r"^    (\w.*?) +(\d+) +(\d+) *$", output.partition("STAGE")[2], re.M)
    assert stages
    return output, {name: (int(errors), int(warnings)) for name, errors, warnings in stages
                    if int(errors) or int(warnings)}


# OpenSM's broadcast group runs at 10 Gb/s, which is slower than any port.
SLOW_GROUP = {"IPoIB Subnets Check": (0, 1)}


def test_ibdiagnet_finds_every_link_route_and_manager(tree, tmp_path):
    output, findings = ibdiagnet(tree, tmp_path)
    assert "14 nodes (6 Switches & 8 CA-s) discovered" in output
    assert "PKey:0x7fff Hosts:8 full:8 limited:0" in output
    assert findings == SLOW_GROUP

    ends = [[(node, int(port, 16)) for node, port in re.findall(r"{([^{]*)} \S+ PN:(\w+)", line)]
            for line in (tmp_path / "ibdiagnet.lst").read_text().splitlines() if line.strip()]
    links = parse.iblinkinfo(tree.exec("iblinkinfo", "--line"))
    assert set(map(frozenset, ends)) == {frozenset([near, far[:2]]) for near, far in links.items()}

    _, *tables = re.split(r"Switch (0x\w+)", (tmp_path / "ibdiagnet.fdbs").read_text())
    assert len(tables) == 2 * 6
    for guid, table in zip(tables[::2], tables[1::2]):
        assert parse.ibroute(table.replace(" : ", " ")) == parse.ibroute(
            tree.exec("ibroute", "-G", guid))

    assert re.search(r"SM - master\s.*host001/P1", (tmp_path / "ibdiagnet.sm").read_text(), re.S)


def test_ibdiagnet_reports_and_clears_an_error_counter(tree, tmp_path):
    tree.ctl("counter", "set", "host003:1", "SymbolErrorCounter", 77)
    output, findings = ibdiagnet(tree, tmp_path, "-P", "all=1")
    assert findings == SLOW_GROUP | {"Performance Counters Report": (0, 1)}
    assert re.search(r"host003/P1\n.*\n +symbol_error_counter +: 0x4d\n", output)

    ibdiagnet(tree, tmp_path, "-pc")
    assert parse.fields(tree.exec("perfquery", host="host003"))["SymbolErrorCounter"] == "0"


def test_ibdiagnet_reports_a_narrow_link(tree, tmp_path):
    tree.ctl("link", "rate", "host003:1", "1xQDR")
    tree.ctl("wait", "up")
    output, findings = ibdiagnet(tree, tmp_path, "-lw", "4x")
    assert findings["Specific Link Width Check"] == (0, 1)
    assert re.search(r'link with PHY=1x found.*\n.*\n.*Port="host003/P1"', output)
