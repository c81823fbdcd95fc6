"""What goes wrong with the server or with one client stays where it happened."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import parse
from support.clients import CLIENT, FAULTY_CLIENT, PYTHON_CLIENT
from support.paths import IS_SANITIZED
from support.processes import is_alive, status_number, wait_for

MIB = 1 << 20


@pytest.fixture
def fabric(madloom):
    # Freed memory that ASan holds back would count as the server's.
    madloom.environment["ASAN_OPTIONS"] += ":quarantine_size_mb=1"
    return madloom.serve("--sm", "static")


def processor_ticks(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))


def stays_the_same(measure):
    """For wait_for(): what never settles never passes, however busy the machine is."""
    before = measure()
    time.sleep(0.5)
    return measure() == before


@pytest.mark.parametrize("server", ["idle", "busy"])
def test_killed_server_looks_like_a_removed_device(fabric, server):
    client = fabric.start(*PYTHON_CLIENT, "outlive_the_server", server)
    client.tell(fabric.status()["pid"])
    assert client.output().splitlines() == [
        "read=EIO other read=EIO poll=True epoll=True", "EIO EIO ENODEV"]


def test_opensm_neither_spins_nor_floods_its_log_when_the_server_dies(madloom):
    fabric, log = madloom.serve("--sm", "none"), madloom.home / "opensm.log"
    opensm = fabric.start("opensm", "-F", "/dev/null", "-f", log, "-d2")
    wait_for(lambda: log.exists() and "SUBNET UP" in log.read_text())

    os.kill(fabric.status()["pid"], signal.SIGKILL)
    wait_for(lambda: "ERR 5404" in log.read_text())
    wait_for(lambda: stays_the_same(lambda: (log.stat().st_size, processor_ticks(opensm.pid))))
    assert len(parse.opensm_errors(log.read_text())) < 100
    os.kill(opensm.pid, signal.SIGTERM)
    wait_for(lambda: not is_alive(opensm.pid))


def test_idle_server_never_wakes(fabric):
    """Its client has a message unread, and a request that will not be answered."""
    server = fabric.status()["pid"]
    assert fabric.start(*PYTHON_CLIENT, "idle").first_line() == "idle"
    wait_for(lambda: stays_the_same(lambda: (
        processor_ticks(server), status_number(server, "voluntary_ctxt_switches"),
        status_number(server, "nonvoluntary_ctxt_switches"))))
    assert sum(client["unread"] for client in fabric.status()["clients"]) == 1


def test_200_busy_clients_are_all_served(fabric):
    assert fabric.exec(*PYTHON_CLIENT, "busy_crowd", 200, 100) == "served=200 failed=0\n"
    wait_for(fabric.is_idle)


@pytest.mark.parametrize("fault", ["page", "records", "greetings"])
def test_faulty_client_harms_only_itself(fabric, fault):
    server = fabric.status()["pid"]
    descriptors = Path(f"/proc/{server}/fd")
    before = len(list(descriptors.iterdir()))
    faulty = fabric.start(FAULTY_CLIENT, fault)
    assert faulty.first_line() == "begun"
    assert fabric.exec(CLIENT, "lone-reader", "poll") == "taken=6000 wrong=0\n"
    faulty.output()
    wait_for(fabric.is_idle)
    wait_for(lambda: len(list(descriptors.iterdir())) <= before)


@pytest.mark.parametrize("count, size, kept", [
    pytest.param(210_000, 0, 200_001, id="short messages", marks=pytest.mark.slow),
    pytest.param(20, 16 * MIB, 16, id="long messages", marks=pytest.mark.slow),
])
def test_client_that_never_reads_costs_bounded_memory(fabric, count, size, kept):
    server = fabric.status()["pid"]
    client = fabric.start(*PYTHON_CLIENT, "never_read", count, size)

    def flood(number):
        client.tell("")
        wait_for(lambda: f"sent {number}" in client.stdout, timeout=300)
        wait_for(lambda: not fabric.status()["live"]["sends"], timeout=300)
        assert max(each["unread"] for each in fabric.status()["clients"]) == kept
        return status_number(server, "VmRSS")

    full = flood(0)
    # The limit of 256 MiB on what is unread, and little else. A sanitizer has its own allocator.
    assert IS_SANITIZED or full * 1024 < 288 * MIB
    assert flood(1) < 1.25 * full
    client.output()
    wait_for(fabric.is_idle)


@pytest.mark.slow
@pytest.mark.parametrize("size, result", [
    (256 * MIB, f"ok {256 * MIB}"), (256 * MIB + 1, "ENOMEM 1000")], ids=["at", "past"])
def test_rmpp_message_is_refused_only_past_the_limit(fabric, size, result):
    assert fabric.start(*PYTHON_CLIENT, "send_long", size).output(timeout=300).strip() == result


def test_smps_are_answered_while_a_large_table_is_under_way(fabric):
    counts = parse.madrate(fabric.exec(*PYTHON_CLIENT, "smps_beside_a_table"))
    assert (counts["missed"], counts["intact"]) == (0, 1)
    assert counts["answered"] > 1


CONNECT = """
import socket, struct, sys
connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
connection.connect("socket")
reply = connection.recv(200)
print(struct.unpack_from("q", reply, 8)[0], reply[24:].decode(), connection.recv(200))
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root has a second user")
def test_another_user_cannot_attach_even_if_the_directory_is_opened_up(fabric):
    def connect():
        return subprocess.run([sys.executable, "-c", CONNECT], cwd=fabric.directory, user="nobody",
                              capture_output=True, text=True, timeout=60)

    assert "Permission denied" in connect().stderr
    fabric.directory.chmod(0o755)
    (fabric.directory / "socket").chmod(0o777)
    result = connect()
    fabric.directory.chmod(0o700)
    assert result.stdout == "-13 the fabric is another user's b''\n"
    assert fabric.is_idle()
