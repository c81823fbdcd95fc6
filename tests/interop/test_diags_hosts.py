"""ibping and ibsysstat reach their servers on another host."""

import re
import socket
from pathlib import Path

import pytest

from support.lab import ALPHA1, BETA, STORE2
from support.paths import LAB
from support.processes import wait_for


@pytest.fixture(scope="module")
def lab(module_madloom):
    fabric = module_madloom.serve("-t", LAB)
    for program in ("ibping", "ibsysstat"):
        fabric.start(program, "-S", host="beta")
    wait_for(lambda: ping(fabric, 1, BETA.lid) == 1)
    wait_for(lambda: fabric.start("ibsysstat", BETA.lid).finish().status == 0)
    return fabric


def ping(fabric, count, *address, host="relic"):
    """The number of answers."""
    result = fabric.start("ibping", "-f", "-c", count, *address, host=host).finish()
    return int(re.search(rf"^{count} packets transmitted, (\d+) received", result.stdout, re.M)[1])


@pytest.mark.parametrize("address", [[BETA.lid], ["-G", hex(BETA.guid)]], ids=["LID", "GUID"])
@pytest.mark.parametrize("host", ["relic", "edge", "beta"])
def test_ibping_gets_every_answer(lab, host, address):
    assert ping(lab, 50, *address, host=host) == 50


def test_ibping_names_the_server(lab):
    output = lab.exec("ibping", "-c", 1, BETA.lid, host="store")
    assert re.match(rf"Pong from {re.escape(socket.gethostname())}\S* \(Lid 13\): time ", output)


@pytest.mark.parametrize("port", [ALPHA1, STORE2], ids=lambda port: port.node)
def test_ibping_gets_no_answer_without_a_server(lab, port):
    assert ping(lab, 1, "-t", 50, port.lid) == 0


def test_ibsysstat_describes_the_server(lab):
    def ask(what):
        return lab.exec("ibsysstat", BETA.lid, what, host="relic")

    assert ask("ping") == "sysstat ping succeeded\n"
    assert ask("host").startswith(f"{socket.gethostname()}.")
    processors = re.findall(r"^processor\s*: (\d+)", Path("/proc/cpuinfo").read_text(), re.M)
    listed = re.findall(r"^cpu (\d+): model ", ask("cpu"), re.M)
    # The server's table of processors is of a fixed size.
    assert listed and listed == processors[:len(listed)]
