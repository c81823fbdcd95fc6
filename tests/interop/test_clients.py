"""Any kind of program can use a device, and finds that it behaves as Linux's does."""

import os
import re
import signal
import subprocess

import pytest

from support import parse
from support.clients import BUILT, CLIENT, OTHER_PRELOAD, PYTHON_CLIENT
from support.processes import wait_for

HOST = "host001 mlx5_0\n"


@pytest.fixture(scope="module")
def shared_fabric(module_madloom):
    return module_madloom.serve("--sm", "static")


@pytest.fixture
def fabric(shared_fabric):
    """However a client ends, the server must be left with nothing of it."""
    yield shared_fabric
    wait_for(shared_fabric.is_idle)


@pytest.mark.parametrize("way", [
    "poll", "ppoll", "poll-with-pipe", "select", "epoll", "epoll-edge", "all"])
def test_descriptor_is_readable_exactly_when_a_message_waits(fabric, way):
    assert fabric.exec(CLIENT, "lone-reader", way) == "taken=6000 wrong=0\n"


@pytest.mark.parametrize("ways", ["poll", "all"])
def test_threads_and_processes_that_share_a_descriptor_take_each_message_once(fabric, ways):
    assert fabric.exec(CLIENT, "many-readers", ways) == "taken=6000 wrong=0\n"


def test_every_blocked_reader_is_woken_while_messages_wait(fabric):
    assert fabric.exec(CLIENT, "blocked-readers") == "served=60\n"


def test_poll_tells_a_device_from_other_descriptors(fabric):
    assert fabric.exec(*PYTHON_CLIENT, "with_other_descriptors").splitlines() == [
        "[]", "['device']", "['device', 'pipe']", "['pipe']"]


def test_long_messages_reach_one_of_two_readers_whole(fabric):
    assert fabric.exec(*PYTHON_CLIENT, "long_messages_for_two") == "True 0\n"


def test_preadv2_and_pwritev2_without_an_offset_are_readv_and_writev(fabric):
    assert fabric.exec(*PYTHON_CLIENT, "vectors_at_no_offset") == "320 320 1 ESPIPE ENOTSUP\n"


def test_a_request_with_the_direction_of_a_response_is_refused(fabric):
    assert fabric.exec(*PYTHON_CLIENT, "request_on_its_way_back") == f"81 80 0c {HOST}"


def test_writes_fail_at_once(fabric):
    assert fabric.exec(*PYTHON_CLIENT, "failing_writes") == "EINVAL EINVAL EIO EINVAL EIO\n"


@pytest.mark.parametrize("ending", ["exit", "unregister", "close"])
def test_what_was_written_is_sent_although_its_writer_has_gone(fabric, ending):
    assert fabric.exec(*PYTHON_CLIENT, "last_words", ending) == "True\n"


def test_local_smps_are_handled_although_their_agent_has_gone(fabric):
    assert fabric.exec(*PYTHON_CLIENT, "last_local_words") == "1500\n"


@pytest.mark.parametrize("way", ["poll", "epoll"])
def test_killed_sibling_leaves_a_shared_descriptor_in_order(fabric, way):
    assert fabric.exec(CLIENT, "killed-siblings", way) == "kills=150 wrong=0\n"


def test_client_killed_at_any_moment_harms_no_other(fabric):
    assert fabric.exec(CLIENT, "killed-strangers") == "kills=100\n"


@pytest.mark.parametrize("way", ["close", "fclose", "freopen", "dup2", "close_range", "closefrom"])
def test_number_of_a_closed_device_can_be_reused_at_once(fabric, way):
    assert fabric.exec(CLIENT, "number-reuse", way) == "reached=20\n"


def test_number_can_be_reused_while_another_thread_is_closing_it(fabric):
    assert fabric.exec(CLIENT, "racing-close") == "astray=0\n"


@pytest.mark.parametrize("call", ["read", "poll", "issm", "traffic"])
def test_cancelled_thread_leaks_nothing_and_leaves_the_device_usable(fabric, call):
    assert fabric.exec(CLIENT, "cancellation", call) == "cancelled=20 leaked=0\n"


@pytest.mark.parametrize("way", ["poll", "epoll"])
def test_signal_handler_can_use_the_device_whose_call_it_interrupts(fabric, way):
    assert fabric.exec(CLIENT, "busy-handler", way) == "handled=2000 missing=0\n"


@pytest.mark.parametrize("handler, result", [("restart", "answer"), ("interrupt", "EINTR")])
def test_blocked_read_honours_sa_restart(fabric, handler, result):
    assert fabric.exec(CLIENT, "interrupted-read", handler).split() == [result, result]


@pytest.mark.parametrize("call", ["read", "issm"])
def test_signal_handler_can_jump_out_of_a_blocked_call(fabric, call):
    assert fabric.exec(CLIENT, "abandoned-call", call) == "in order\n"


@pytest.mark.parametrize("build, symbols", [
    ("client", ["read", "poll", "open"]),
    ("client-fortified", ["__read_chk", "__poll_chk", "__open64_2"]),
    ("client-asan", ["__asan_init"]),
])
def test_threads_with_several_descriptors_each_get_their_own_answers(fabric, build, symbols):
    imported = subprocess.check_output(["nm", "-D", BUILT / build], text=True)
    assert set(symbols) <= set(re.findall(r"\w+", imported))
    assert fabric.exec(BUILT / build, "own-descriptors") == "answered=1200\n"


@pytest.mark.parametrize("way, users", [
    ("dup", 1), ("dup2", 1), ("fork", 1), ("exec", 1), ("vfork", 2), ("socket", 1)])
def test_descriptor_keeps_its_agent_when_it_is_handed_over(fabric, way, users):
    assert fabric.exec(*PYTHON_CLIENT, "hand_over", way) == HOST * users


def test_relative_names_work_after_chdir(fabric):
    assert fabric.exec(*PYTHON_CLIENT, "by_relative_name") == "4: ACTIVE\n" + HOST


def test_device_is_a_character_device_by_name_and_by_descriptor(fabric):
    assert fabric.exec(*PYTHON_CLIENT, "device_node") == "True 231:0\n" * 2


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_shell_script_can_walk_sysfs_and_hold_issm(fabric, shell):
    script = """
        for port in /sys/class/infiniband/*/ports/*; do
            cd "$port" && read -r state <state && echo "$port $state"
        done
        test -c /dev/infiniband/umad0 && exec 3</dev/infiniband/issm0
        echo $(($(cat cap_mask) & 2))
        exec 3<&-
        echo $(($(cat cap_mask) & 2))"""
    assert fabric.exec(shell, "-ec", script).splitlines() == [
        "/sys/class/infiniband/mlx5_0/ports/1 4: ACTIVE", "2", "0"]


def test_program_keeps_a_preload_of_its_own(madloom):
    madloom.environment["LD_PRELOAD"] = str(OTHER_PRELOAD)
    madloom.environment["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
    result = madloom.call("run", "--sm", "static", "--", "smpquery", "-D", "nodeinfo", "0")
    assert parse.fields(result.stdout)["NodeType"] == "Channel Adapter"
    assert re.search(r"^smpquery: reads=[1-9]\d* closes=[1-9]", result.stderr, re.M)


def test_issm_can_only_be_held_and_is_until_its_last_close(fabric):
    assert fabric.exec(*PYTHON_CLIENT, "use_issm").splitlines() == [
        "write EINVAL", "ioctl ENOTTY", "second open EINTR", "while a copy is open True",
        "after the last close False"]


@pytest.mark.parametrize("way", ["close", "dup2"])
def test_closing_has_taken_effect_when_it_returns(fabric, way):
    assert fabric.exec(*PYTHON_CLIENT, "ask_after_closing", way) == "stale=0\n"


def test_interrupted_open_of_issm_leaves_no_claim_with_a_forked_child(fabric):
    client = fabric.start(*PYTHON_CLIENT, "give_up_issm_after_a_fork")
    wait_for(lambda: fabric.status()["live"]["clients"] == 2)
    client.tell("")
    assert client.output() == "EINTR\nFalse\n"


def test_second_opener_of_issm_sleeps_until_the_first_has_gone(fabric):
    first = fabric.start(*PYTHON_CLIENT, "hold_issm")
    wait_for(lambda: "holding" in first.stdout)
    second = fabric.start(*PYTHON_CLIENT, "hold_issm")
    wait_for(lambda: fabric.status()["live"]["clients"] == 2)
    assert second.stdout == "opening\n"
    assert "IsSM\n" in fabric.exec("smpquery", "-D", "portinfo", "0")

    os.kill(first.pid, signal.SIGKILL)
    assert second.output() == "opening\nholding True\n"
    assert "IsSM\n" not in fabric.exec("smpquery", "-D", "portinfo", "0")
