"""Go and static programs, whose system calls a supervisor answers."""

import os
import shutil
import signal
import subprocess
import urllib.request

import pytest

from support.clients import BUILT
from support.paths import ROOT
from support.processes import wait_for
from support.verbs import free_port, wait_for_tcp

STATIC, STATIC_PIE, DYNAMIC = (BUILT / f"host-{way}" for way in ("static", "static-pie", "dynamic"))
DESCRIPTION = "/sys/class/infiniband/mlx5_0/node_desc"
TREE = ("--intercept", "syscalls", "--")
YAMA = """mount -t tmpfs none /proc/sys/kernel; mkdir /proc/sys/kernel/yama
echo 1 >/proc/sys/kernel/yama/ptrace_scope"""
# Fills the one place that the kernel has for a supervisor.
OTHER_SUPERVISOR = ("env", "-u", "MADLOOM_INTERCEPTED")


@pytest.fixture
def fabric(madloom):
    return madloom.serve("--sm", "static")


@pytest.fixture(params=["beside", "above"])
def start(request, madloom, fabric):
    """Starts an exec. Under Yama the supervisor must be an ancestor of the program."""
    under = request.getfixturevalue("after_mounting")(YAMA) if request.param == "above" else ()
    return lambda *words: madloom.start("exec", "--dir", fabric.directory, *words, under=under)


@pytest.mark.parametrize("program", [STATIC, STATIC_PIE], ids=lambda program: program.name)
def test_static_program_sees_its_host_with_no_flag(start, program):
    result = start("--host", "host003", program, "show", DESCRIPTION).finish()
    assert (result.status, result.stdout, result.stderr) == (0, "host003 mlx5_0\n", "")


def test_go_program_exchanges_mads_and_walks_sysfs(madloom, fabric):
    program = madloom.home / "client"
    subprocess.run(["go", "build", "-o", program, ROOT / "tests/interop/clients/go/main.go"],
                   check=True, env={**os.environ, "GOCACHE": str(madloom.tmp), "GOFLAGS": "",
                                    "GOPATH": str(madloom.tmp), "GOPROXY": "off"})
    assert fabric.exec(program, host="host005").splitlines() == [
        "host005 mlx5_0", "[/sys/class/infiniband/mlx5_0/device/numa_node]",
        "/sys/devices/pci001b:01/001b:01:00.0"]
    wait_for(fabric.is_idle)


def test_node_exporter_reports_the_adapter_and_its_present_counters(fabric):
    port = free_port()
    exporter = fabric.start("prometheus-node-exporter", "--collector.disable-defaults",
                            "--collector.infiniband", "--collector.netclass",
                            f"--web.listen-address=127.0.0.1:{port}")
    wait_for_tcp(exporter, port)
    fabric.ctl("device set host001 firmware 20.31.1014")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for count in 3, 7:
        fabric.ctl(f"counter set host001 LinkDownedCounter {count}")
        metrics = opener.open(f"http://127.0.0.1:{port}/metrics").read().decode()
        assert f'node_infiniband_link_downed_total{{device="mlx5_0",port="1"}} {count}\n' in metrics
    assert 'firmware_version="20.31.1014"' in metrics
    assert 'node_network_up{device="ib0"} 1\n' in metrics


def test_whole_tree_is_served_each_process_at_its_own_host(madloom, start):
    script = (f"{STATIC} show {DESCRIPTION}; env -i /bin/cat {DESCRIPTION}; "
              f"{madloom.program} exec --host host004 {STATIC} show {DESCRIPTION}; "
              "ibv_devices | grep -c mlx5_0; env -i /usr/sbin/smpquery -D nodedesc 0")
    *lines, last = start(*TREE, "sh", "-ec", script).output().splitlines()
    assert lines == ["host001 mlx5_0", "host001 mlx5_0", "host004 mlx5_0", "1"]
    assert last.endswith("host001 mlx5_0")


def test_without_the_flag_a_dynamic_program_has_no_filter(start):
    def filters(*words):
        status = start(*words, "cat", "/proc/self/status").output()
        return int(status.split("Seccomp_filters:")[1].split()[0])

    assert filters() + 1 == filters(*TREE) == filters("--intercept", "libc") + 1


def test_exit_status_and_fatal_signal_are_the_programs(start):
    assert start(*TREE, "sh", "-c", "exit 7").finish().status == 7
    assert start(*TREE, "sh", "-c", "kill -USR1 $$").finish().status == -signal.SIGUSR1


def test_signals_reach_the_program(madloom, fabric, start):
    script = "trap 'echo caught; exit 5' TERM; echo ready; while :; do sleep 0.01; done"
    program = start(*TREE, "sh", "-c", script)
    program.first_line()
    os.kill(program.pid, signal.SIGTERM)
    result = program.finish()
    assert (result.status, result.stdout) == (5, "ready\ncaught\n")


def test_killing_it_leaves_no_process(madloom, fabric, start):
    before = set(madloom.survivors())
    program = start(*TREE, "sh", "-c", "echo ready; exec sleep 1000")
    program.first_line()
    os.kill(program.pid, signal.SIGKILL)
    assert program.finish().status == -signal.SIGKILL
    wait_for(lambda: set(madloom.survivors()) <= before)


def test_child_that_outlives_its_parent_is_still_served(madloom, start):
    os.mkfifo(madloom.home / "go")
    start(*TREE, "sh", "-c",
          f"(read line <go; {STATIC} show {DESCRIPTION} >draft; mv draft seen) >/dev/null 2>&1 &"
          ).output()
    (madloom.home / "go").write_text("\n")
    wait_for((madloom.home / "seen").exists)
    assert (madloom.home / "seen").read_text() == "host001 mlx5_0\n"


@pytest.mark.parametrize("program", [STATIC, DYNAMIC], ids=lambda program: program.name)
def test_signals_fail_no_open_that_they_would_not_without_it(start, program):
    assert start(*TREE, program, "open", "/etc/passwd").output() == "0 failures\n"


@pytest.mark.parametrize("program", [STATIC, DYNAMIC], ids=lambda program: program.name)
@pytest.mark.parametrize("name", ["fifo", "/dev/infiniband/umad0"])
def test_signals_still_end_what_really_waits(madloom, start, program, name):
    os.mkfifo(madloom.home / "fifo")
    assert start(*TREE, program, "wait", name).output() == "Interrupted system call\n"


def test_real_adapter_stays_out_of_reach(madloom, after_mounting):
    real = """mount -t tmpfs none /sys/class; mkdir -p /sys/class/infiniband/real0
        echo real >/sys/class/infiniband/real0/node_desc"""
    result = madloom.call("run", "--sm", "static", STATIC, "show",
                          "/sys/class/infiniband/real0/node_desc", under=after_mounting(real))
    assert (result.stdout, result.stderr) == ("No such file or directory", "")


def test_refusal_by_the_kernel_fails_the_flag_and_warns_without_it(madloom, start):
    inner = (*TREE, *OTHER_SUPERVISOR, madloom.program, "exec")
    asked = start(*inner, *TREE, "true").finish()
    assert asked.status == 125 and "another supervisor has them already" in asked.stderr
    chosen = start(*inner, STATIC, "show", "/dev/null").finish()
    assert chosen.status == 0 and "warning: the kernel does not let us" in chosen.stderr


def test_fabric_can_be_started_under_the_supervisor(madloom, start):
    script = ("madloom ctl counter set host001 SymbolErrorCounter 7; "
              f"{STATIC} show /sys/class/infiniband/mlx5_0/ports/1/counters/symbol_error; "
              "env -i /usr/sbin/smpquery -D nodedesc 0,1")
    madloom.environment["PATH"] += f":{madloom.program.parent}"
    count, description = start(*TREE, "madloom", "run", "-t", "torus:2x2", "--sm", "static", "--",
                               "sh", "-ec", script).output().splitlines()
    assert count == "7" and "leaf" not in description


def test_stopped_server_holds_up_only_those_who_ask_it(madloom, fabric, start):
    server = fabric.status()["pid"]
    counter = "/sys/class/infiniband/mlx5_0/ports/1/counters/symbol_error"
    program = start(*TREE, "sh", "-c", f"echo ready; read line; {STATIC} show {counter} & "
                                       "while read line; do /bin/echo $line; done; wait")
    program.first_line()
    os.kill(server, signal.SIGSTOP)
    try:
        program.tell("")
        for number in range(1, 21):
            program.tell(f"line{number}")
            wait_for(lambda: f"line{number}\n" in program.stdout)
    finally:
        os.kill(server, signal.SIGCONT)
    assert program.output().endswith("line20\n0\n")


def test_process_with_a_cleared_environment_stays_at_its_parents_host(madloom, start):
    assert start(*TREE, madloom.program, "exec", "--host", "host005", "sh", "-c",
                 f"env -i {STATIC} show {DESCRIPTION}; true").output() == "host005 mlx5_0\n"


def test_real_file_is_not_opened_with_the_supervisors_rights(start):
    assert start(STATIC, "show", "/dev/infiniband/../../etc/passwd").output() == (
        "No such file or directory")


def test_device_is_gone_at_once_after_close_range(start):
    assert start(STATIC, "close_range", "/dev/infiniband/umad0").output() == "Bad file descriptor\n"


def test_device_opens_in_a_process_that_has_many_files(start):
    assert start(STATIC, "crowd", "/dev/infiniband/umad0").output() == "a device\n"


@pytest.mark.parametrize("program", [STATIC, DYNAMIC], ids=lambda program: program.name)
def test_ignored_signal_ends_no_wait(start, program):
    assert start(*TREE, program, "ignore", "-").output() == "1\n"


def test_ordinary_user_is_served_and_warned_of_a_process_that_cannot_be(unprivileged_madloom):
    madloom = unprivileged_madloom
    program = shutil.copy(STATIC, madloom.home)
    assert madloom.output("run", "--sm", "static", program, "show", DESCRIPTION) == (
        "host001 mlx5_0\n")
    script = f"{program} hidden {DESCRIPTION}; true"
    assert "may see this host's own devices" in madloom.output(
        "run", "--sm", "static", *TREE, "sh", "-c", f"sh -c '{script}' 2>&1 | cat")
