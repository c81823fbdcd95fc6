"""Each failure ends the command, with its cause and with the documented exit status."""

import os
import signal

import pytest

from support.paths import LAB, MADRATE
from support.processes import is_alive, is_stopped, wait_for

RUN_ECHO = ["--", "echo", "the command ran"]
LAST_WORDS = "ERR 0000: last words"


def starting(serve_status):
    """Both ways to start a fabric, as a function from its options to the whole command line."""
    return pytest.mark.parametrize("start, status", [
        pytest.param(lambda *options: ["run", *options, *RUN_ECHO], 125, id="run"),
        pytest.param(lambda *options: ["serve", "--detach", *options], serve_status, id="serve"),
    ])


def assert_fails(result, status, *causes):
    assert (result.status, result.stdout) == (status, ""), result.stderr
    assert "madloom: " in result.stderr
    for cause in causes:
        assert cause in result.stderr


def fake_opensm(madloom, ending):
    """Put an opensm first on PATH that writes a long log, then runs the shell command @ending."""
    program = madloom.home / "fake/opensm"
    program.parent.mkdir()
    program.write_text(f"""#!/bin/sh
        while [ "$1" != -f ] && [ "$1" != --log_file ]; do shift; done
        {{ echo first words; seq 1000; echo '{LAST_WORDS}'; }} >>"$2"
        {ending}
    """)
    program.chmod(0o755)
    madloom.environment["PATH"] = f"{program.parent}:{madloom.environment['PATH']}"


@pytest.mark.parametrize("command, status", [
    (["exec", *RUN_ECHO], 125), (["status"], 1), (["stop"], 1)], ids=["exec", "status", "stop"])
class TestWithoutAFabric:
    def test_message_names_the_directory_and_the_remedy(self, madloom, command, status):
        directory = madloom.environment["XDG_RUNTIME_DIR"] + "/madloom"
        assert_fails(madloom.call(*command), status, "no fabric", directory, "madloom serve")

    def test_what_a_killed_server_left_is_no_fabric(self, madloom, command, status):
        fabric = madloom.serve("--sm", "static")
        server = fabric.status()["pid"]
        os.kill(server, signal.SIGKILL)
        wait_for(lambda: not is_alive(server))
        madloom.environment["MADLOOM_DIR"] = str(fabric.directory)
        assert_fails(madloom.call(*command), status, "no fabric", str(fabric.directory))


def test_second_server_is_refused_and_leaves_the_first_alone(madloom):
    fabric = madloom.serve()
    assert_fails(madloom.call("serve", "--detach", "--dir", fabric.directory), 1, "already")
    assert "SMINFO_MASTER" in fabric.exec("sminfo")


def test_run_refuses_an_unknown_host_and_suggests_the_nearest(madloom):
    assert_fails(madloom.call("run", "-t", LAB, "--host", "stoer", *RUN_ECHO), 125,
                 '"stoer"', '"store')


def test_exec_refuses_an_unknown_host_and_suggests_the_nearest(madloom):
    fabric = madloom.serve("-t", LAB, "--sm", "static")
    assert_fails(fabric.start("true", host="stoer").finish(), 125, '"stoer"', '"store')


@starting(serve_status=2)
def test_unknown_sm_host_is_refused(madloom, start, status):
    assert_fails(madloom.call(*start("--sm-host", "nowhere")), status, '"nowhere"')


@starting(serve_status=2)
def test_missing_file_is_named(madloom, start, status):
    assert_fails(madloom.call(*start("-t", "absent.topo")), status,
                 "absent.topo", "No such file or directory")


@starting(serve_status=2)
def test_unknown_option_is_named(madloom, start, status):
    assert_fails(madloom.call(*start("--frobnicate")), status, "--frobnicate")


@pytest.mark.parametrize("command, status", [("no-such-program", 127), (str(LAB), 126)],
                         ids=["not found", "not executable"])
def test_command_that_cannot_run_gives_the_shells_status(madloom, command, status):
    assert_fails(madloom.call("run", "--sm", "static", "--", command), status, command)
    assert_fails(madloom.serve("--sm", "static").start(command).finish(), status, command)


@starting(serve_status=1)
def test_missing_opensm_names_the_package_and_the_alternative(madloom, after_mounting, start,
                                                              status):
    without_opensm = after_mounting("mount --bind /dev/null /usr/sbin/opensm")
    assert_fails(madloom.call(*start(), under=without_opensm), status,
                 "opensm", "package", "--sm static")


@starting(serve_status=1)
@pytest.mark.parametrize("ending, options", [
    pytest.param("exit 3", [], id="exits"),
    pytest.param("kill -KILL $$", [], id="is killed"),
    pytest.param("exec sleep 600", ["--sm-timeout", 2], id="hangs"),
    pytest.param("trap '' TERM INT; exec sleep 600", ["--sm-timeout", 2], id="ignores signals",
                 marks=pytest.mark.slow),
])
def test_opensm_that_never_comes_up_has_the_end_of_its_log_shown(madloom, start, status, ending,
                                                                 options):
    fake_opensm(madloom, ending)
    result = madloom.call(*start(*options))
    assert_fails(result, status, "OpenSM", LAST_WORDS)
    assert "first words" not in result.stderr
    assert madloom.survivors() == {}
    assert list(madloom.tmp.iterdir()) == []


def test_real_opensm_that_cannot_bind_has_its_complaint_shown(madloom):
    result = madloom.call("run", "--sm-arg", "--guid", "--sm-arg", "0xbad", *RUN_ECHO)
    assert_fails(result, 125, "OpenSM", "Unable to find requested CA guid 0xbad")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "SIGKILL"])
def test_run_can_be_ended_while_it_waits_for_opensm(madloom, number):
    fake_opensm(madloom, 'touch "$HOME/started"; exec sleep 600')
    run = madloom.start("run", *RUN_ECHO)
    wait_for((madloom.home / "started").exists)

    os.kill(run.pid, number)
    result = run.wait()
    assert result.status in (-number, 128 + number)
    assert result.stdout == ""
    wait_for(lambda: not madloom.survivors())


def test_opensm_dying_under_a_command_is_reported_and_leaves_its_status_alone(madloom):
    run = madloom.start_run()
    fabric = madloom.fabric_of(run)
    _, opensm = fabric.pids()

    os.kill(opensm, signal.SIGKILL)
    wait_for(fabric.is_idle)
    last_line = fabric.opensm_log().splitlines()[-1]
    result = run.finish()
    assert result.status == 0
    assert "OpenSM" in result.stderr and last_line in result.stderr


def test_client_of_a_killed_server_fails_instead_of_waiting(madloom):
    fabric = madloom.serve("--sm", "static")
    client = fabric.start(MADRATE, "-w", 1, "-t", 600_000, "-s")
    wait_for(lambda: is_stopped(client.pid))

    os.kill(fabric.status()["pid"], signal.SIGKILL)
    os.kill(client.pid, signal.SIGCONT)
    result = client.wait()
    assert result.status == 2
    assert "Input/output error" in result.stderr
