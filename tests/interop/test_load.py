"""Many clients, deep windows and a stalled client: nothing is lost, and no one is held up."""

import os
import signal

import pytest

from support import parse
from support.paths import MADRATE
from support.processes import is_stopped, wait_for

# Long enough that a busy machine causes no timeout. Nothing is retried, so a loss still shows.
PATIENT = ["-t", 30_000]


@pytest.fixture
def fabric(madloom):
    return madloom.serve("--sm", "static")


def start_madrate(fabric, count, window, *options, host=None):
    return fabric.start(MADRATE, *PATIENT, "-n", count, "-w", window, *options, host=host)


def assert_all_answered(madrate, count):
    counts = parse.madrate(madrate.output())
    assert counts["sent"] == counts["ok"] == count


@pytest.mark.parametrize("window", [1, 64, 512, 5000])
def test_every_request_is_answered_once(fabric, window):
    assert_all_answered(start_madrate(fabric, 20_000, window), 20_000)
    wait_for(fabric.is_idle)


def test_200_clients_run_at_once_on_200_nodes(madloom):
    fabric = madloom.serve("-t", "fattree:20,2", "--sm", "static")
    nodes = [f"host{number:03} mlx5_0" for number in range(1, 201)]

    # Each stalls in mid-run, so that none can finish before the last has begun.
    clients = {node: start_madrate(fabric, 200, 16, "-s", host=node) for node in nodes}
    wait_for(lambda: all(is_stopped(client.pid) for client in clients.values()))
    status = fabric.status()
    assert status["live"]["clients"] == 200
    assert ({client["node"]: client["pid"] for client in status["clients"]} ==
            {node: client.pid for node, client in clients.items()})

    for client in clients.values():
        os.kill(client.pid, signal.SIGCONT)
    for client in clients.values():
        assert_all_answered(client, 200)
    wait_for(fabric.is_idle)


@pytest.fixture
def stalled(fabric):
    """A stopped client on host001 that is due far more replies than its socket holds."""
    client = start_madrate(fabric, 10_000, 5000, "-s", host="host001")
    wait_for(lambda: is_stopped(client.pid))
    return client


@pytest.mark.parametrize("host", ["host001", "host002"], ids=["same port", "another port"])
def test_stopped_client_delays_no_one(fabric, stalled, host):
    assert_all_answered(start_madrate(fabric, 2000, 64, host=host), 2000)
    assert is_stopped(stalled.pid)


def test_stopped_client_gets_every_reply_when_it_continues(stalled):
    os.kill(stalled.pid, signal.SIGCONT)
    assert_all_answered(stalled, 10_000)


def test_killing_a_stopped_client_frees_what_was_queued_for_it(fabric, stalled):
    assert not fabric.is_idle()
    os.kill(stalled.pid, signal.SIGKILL)
    wait_for(fabric.is_idle)
