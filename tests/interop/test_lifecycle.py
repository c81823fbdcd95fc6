"""However a fabric ends it leaves nothing behind, and while it lasts it keeps to itself."""

import json
import os
import shutil
import signal
import stat
from pathlib import Path

import pytest

from support import parse
from support.paths import LAB, THREE_NODES
from support.processes import is_alive, wait_for

OPENSM_DEFAULT_FILES = ["var/cache/opensm", "var/cache/opensm/*", "var/log/opensm*", "etc/opensm/*"]


def assert_run_works(madloom, *options):
    assert parse.sminfo(madloom.output("run", *options, "--", "sminfo"))[2] == "MASTER"


@pytest.mark.parametrize("end, status", [
    pytest.param(lambda run: run.finish(), 0, id="exit"),
    pytest.param(lambda run: os.killpg(run.pid, signal.SIGINT), 130, id="Ctrl-C"),
    pytest.param(lambda run: os.kill(run.pid, signal.SIGTERM), 143, id="SIGTERM"),
])
def test_run_has_cleaned_up_when_it_returns(madloom, end, status):
    run = madloom.start_run()
    pids = madloom.fabric_of(run).pids()
    assert all(map(is_alive, pids))

    end(run)
    assert run.wait().status == status
    assert not any(map(is_alive, pids))
    assert madloom.survivors() == {}
    assert list(madloom.tmp.iterdir()) == []
    assert_run_works(madloom)


@pytest.mark.parametrize("options", [[], ["--dir", "named"]], ids=["fresh", "same directory"])
def test_killed_run_takes_its_fabric_along_and_disturbs_no_later_run(madloom, options):
    run = madloom.start_run(*options)
    pids = madloom.fabric_of(run).pids()

    os.kill(run.pid, signal.SIGKILL)
    wait_for(lambda: not any(map(is_alive, pids)))
    assert_run_works(madloom, *options)


def test_killed_server_takes_opensm_along_and_its_directory_can_be_reused(madloom):
    fabric = madloom.serve("-t", LAB)
    server, opensm = fabric.pids()

    os.kill(server, signal.SIGKILL)
    wait_for(lambda: not is_alive(opensm))
    successor = madloom.serve("-t", THREE_NODES, directory=fabric.directory)
    assert len(parse.sa_records(successor.exec("saquery", "NR"))) == 3


def test_stop_returns_once_the_server_and_opensm_have_exited(madloom):
    fabric = madloom.serve()
    pids = fabric.pids()
    fabric.stop()
    assert not any(map(is_alive, pids))


def test_ctrl_c_ends_a_server_in_the_foreground(madloom):
    server = madloom.start("serve")
    wait_for(lambda: madloom.call("exec", "--", "sminfo").status == 0)
    os.killpg(server.pid, signal.SIGINT)
    server.wait()
    assert madloom.survivors() == {}


def test_ten_runs_at_once_never_meet(madloom):
    runs = {pods: madloom.start_run("-t", f"fattree:10,2,{pods}") for pods in range(1, 11)}
    fabrics = {pods: madloom.fabric_of(run) for pods, run in runs.items()}

    assert len({pid for fabric in fabrics.values() for pid in fabric.pids()}) == 20
    for pods, fabric in fabrics.items():
        # Five spines, and for each pod a leaf and its five hosts.
        assert len(parse.sa_records(fabric.exec("saquery", "NR"))) == 5 + 6 * pods
        assert runs[pods].finish().status == 0
    assert list(madloom.tmp.iterdir()) == []


def test_run_writes_only_in_its_own_directory(madloom):
    def outside():
        paths = [path for pattern in OPENSM_DEFAULT_FILES for path in Path("/").glob(pattern)]
        paths += [path for path in madloom.home.rglob("*") if not path.is_relative_to(own)]
        return {path: path.stat().st_mtime_ns for path in paths}

    own = madloom.home / "own"
    own.mkdir(mode=0o700)
    before = outside()
    assert_run_works(madloom, "--dir", own)
    assert outside() == before
    assert (own / "opensm.log").is_file()
    assert list(own.rglob("guid2lid")), "OpenSM's cache is elsewhere"


def test_only_its_user_can_enter_a_fabrics_directory(madloom):
    for fabric in (madloom.fabric_of(madloom.start_run()), madloom.serve()):
        assert stat.S_IMODE(fabric.directory.stat().st_mode) == 0o700


def test_status_and_exec_inside_run_use_its_fabric(madloom):
    inside = ["run", "-t", LAB, "--", madloom.program]
    assert json.loads(madloom.output(*inside, "status", "--json"))["node_count"] == 8
    assert madloom.output(*inside, "exec", "--host", "store", "--", "ibstat", "-l") == "mlx4_0\n"


def test_exec_becomes_the_command(madloom):
    shell = madloom.serve("--sm", "static").start("sh", "-c", "echo $$")
    assert int(shell.output()) == shell.pid


@pytest.mark.parametrize("script, status", [("exit 42", 42), ("kill -KILL $$", 137)])
def test_run_returns_the_commands_output_and_status(madloom, script, status):
    result = madloom.call("run", "--", "sh", "-c", f"echo hello; {script}")
    assert (result.status, result.stdout) == (status, "hello\n")


def test_run_fails_when_its_server_is_killed(madloom):
    run = madloom.start_run()
    server = madloom.fabric_of(run).status()["pid"]
    os.kill(server, signal.SIGKILL)
    wait_for(lambda: not is_alive(server))
    result = run.finish()
    assert result.status == 125
    assert "server" in result.stderr


def test_server_ends_when_its_directory_is_removed(madloom):
    fabric = madloom.serve()
    pids = fabric.pids()
    shutil.rmtree(fabric.directory)
    wait_for(lambda: not any(map(is_alive, pids)))


def test_an_opensm_of_the_users_own_keeps_its_cache_in_the_fabrics_directory(madloom):
    fabric = madloom.serve("--sm", "none")
    fabric.exec("opensm", "--once", "-F", "/dev/null", "-f", madloom.home / "opensm.log")
    assert list(fabric.directory.rglob("guid2lid"))
