"""The server when its surroundings let it down."""

import os
import shutil
import signal

import pytest

from support.madloom import Fabric
from support.processes import is_alive, is_stopped, wait_for

# Opens one device, then as many more as it may, and registers an agent on the first.
FILL_THE_SERVER = """
import errno, fcntl, os, struct, sys

REGISTER_AGENT = 0xc01c1b01

def open_device():
    return os.open("/dev/infiniband/umad0", os.O_RDWR)

first = open_device()
try:
    while True:
        open_device()
except OSError as error:
    assert error.errno == errno.ENFILE, error
fcntl.ioctl(first, REGISTER_AGENT, bytearray(struct.pack("20xBBB5x", 0, 0x81, 1)))
print("full", flush=True)
sys.stdin.read()
"""


# A device takes two descriptors, so one of these limits would be met exactly.
@pytest.mark.parametrize("limit", [64, 65])
def test_full_server_keeps_its_clients_and_answers_commands(madloom, limit):
    fabric = Fabric(madloom, madloom.home / "fabric")
    madloom.start("serve", "--sm", "static", "--dir", fabric.directory,
                  under=["prlimit", f"--nofile={limit}"])
    wait_for(lambda: madloom.call("status", "--dir", fabric.directory).status == 0)

    client = fabric.start("/usr/bin/python3", "-c", FILL_THE_SERVER)
    assert client.first_line() == "full"
    assert fabric.status()["live"]["agents"] == 1
    client.output()
    wait_for(fabric.is_idle)
    fabric.stop()


def test_server_spares_the_fabric_that_took_its_directorys_name(madloom):
    old = madloom.serve("--sm", "static")
    pid = old.status()["pid"]
    # Or it would end as soon as its directory is gone, before there is a new fabric to spare.
    os.kill(pid, signal.SIGSTOP)
    wait_for(lambda: is_stopped(pid))
    shutil.rmtree(old.directory)
    new = madloom.serve("--sm", "static", directory=old.directory)
    before = new.exec("ibstat")

    os.kill(pid, signal.SIGCONT)
    wait_for(lambda: not is_alive(pid))
    assert new.exec("ibstat") == before
