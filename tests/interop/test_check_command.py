"""`madloom check` as a command: its options, its formats, its exit status and its ends."""

import os
import re
import signal
import subprocess

import pytest

from support.findings import KINDS, check_source, planted
from support.paths import MADLOOM
from support.processes import wait_for
from support.topologies import HOSTILE, star, write

ERRORS = {"leaf1:2 - host002 mlx5_0:1", "leaf2:3 - spine1:2", "host007 mlx5_0:1 - leaf4:1"}


@pytest.fixture(scope="module")
def damaged(module_madloom):
    return planted(module_madloom, "fattree:4,2", "counter set leaf1:2 SymbolErrorCounter 70",
                   "counter set leaf2:3 SymbolErrorCounter 60",
                   "counter set host007:1 PortRcvErrors 50", "device set host004 firmware 2.0.0")


def test_text_says_where_what_and_what_to_do(madloom, damaged):
    result = madloom.call("check", "--topology", damaged)
    errors, firmware, summary = result.stdout.split("\n\n")
    assert (result.status, result.stderr) == (3, "")
    assert [" ".join(line.split()) for line in errors.splitlines()[:3]] == [
        "error: 3 ports count errors of their cable [link_errors]",
        'leaf1:2 - host002 mlx5_0:1 SymbolErrorCounter 70',
        "leaf2:3 - spine1:2 SymbolErrorCounter 60"]
    assert "\n  -> Clean and reseat the cable" in errors
    assert firmware.startswith("warning: 1 of 8 nodes")
    assert summary == "1 error and 1 warning: 14 nodes, 16 links, 56 routes\n"


def test_long_list_is_cut_short_without_all(madloom):
    path = planted(madloom, "fattree:8,2",
                   *(f"counter set host{host:03}:1 PortRcvErrors 50" for host in range(1, 21)))
    short, whole = (madloom.call("check", "--topology", path, *more).stdout
                    for more in ([], ["--all"]))
    assert short.count("PortRcvErrors") == 12 and "and 8 more, which --all shows" in short
    assert whole.count("PortRcvErrors") == 20


@pytest.mark.parametrize("settings, count", [
    (["SymbolErrorCounter=60"], 2), (["symbol_errors=70", "portrcverrors=49.5"], 1)])
def test_threshold_is_the_most_that_passes(madloom, damaged, settings, count):
    verdict = check_source(madloom, damaged, *(f"--threshold={each}" for each in settings))
    assert len(verdict.places("link_errors")) == count


def test_skip_leaves_out_kinds(madloom, damaged):
    check_source(madloom, damaged, "--skip", "Link-Errors").only("firmware_mismatch", "warning")
    assert check_source(madloom, damaged, "--skip", ",".join(KINDS)).kinds == []


@pytest.mark.parametrize("lines, ignored", [
    ("link_errors leaf1:2", "leaf1:2"),
    ("link_errors host002", "leaf1:2"),
    ('* "host002 mlx5_0":1  # known', "leaf1:2"),
    ('link_errors leaf1:2 - "host002 mlx5_0":1', "leaf1:2"),
    ("link_errors   host007 mlx5_0:1 - leaf4:1  PortRcvErrors 50", "host007"),
    ("link_errors spine1:2 - leaf2:3", "leaf2:3"),
    ("link_errors 0x0002c90300000007", "host007"),
    ("link_degraded,link_errors leaf1:2", "leaf1:2"),
    ("link_degraded, link_errors, leaf1:2", "leaf1:2"),
    ("* leaf2:*", "leaf2:3"),
    ("LINK-ERRORS,SPINE*", "leaf2:3"),
    ("# none\n\nlink_errors leaf1:1\nlink_degraded leaf1:2\nlink_errors leaf", ""),
    ("link_errors leaf1\r\nlink_errors leaf2\r\n", "leaf1:2 leaf2:3"),
])
def test_ignore_file_leaves_out_places(madloom, damaged, lines, ignored):
    verdict = check_source(madloom, damaged, "--ignore", write(madloom, "known", lines))
    assert set(verdict.places("link_errors")) == {
        place for place in ERRORS if not place.startswith(tuple(ignored.split()))}
    assert verdict.json["ignored_places"] == len(ignored.split())


def test_ignore_files_add_up_and_the_summary_counts_their_places(madloom, damaged):
    assert madloom.output(
        "check", "--topology", damaged, "--ignore", write(madloom, "a", "link_errors\n"),
        "--ignore", write(madloom, "b", "* host004\n".encode("utf-16"))
    ) == "healthy: 14 nodes, 16 links, 56 routes; 4 places ignored\n"


@pytest.mark.parametrize("lines, cause", [
    ("\nlink_eror leaf1", ':2: "link_eror" is no kind'), ("leaf1:2", ':1: "leaf1" is no kind'),
    ("* leaf1:255", ":1: no node has a port above 254"),
    ("* leaf1:99999999999", ":1: no node has a port above 254"),
    ("* leaf1\n".encode("utf-16-le"), "NUL bytes"),
])
def test_bad_ignore_file_is_refused_by_line(madloom, damaged, lines, cause):
    known = write(madloom, "known", lines)
    result = madloom.call("check", "--topology", damaged, "--ignore", known)
    assert (result.status, result.stdout) == (2, "") and cause in result.stderr


@pytest.mark.parametrize("words, cause", [
    ("--skip link_eror", "there are no_sm, "), ("--skip=", "no kind"),
    ("--format csv", "text, json or prometheus"), ("--interval 0", "--interval"),
    ("--interval soon", "--interval"), ("--threshold 5", "NAME=LIMIT"),
    ("--threshold PortXmitData=5", "error counter"), ("--threshold PortRcvErrors=-1", "from 0"),
    ("--threshold PortRcvErrors=5%", "from 0"), ("--threshold PortRcvErrors=nan", "from 0"),
    ("--ignore absent", "absent"), ("--expect absent", "absent"), ("leaf1", "leaf1"),
])
def test_bad_usage(madloom, words, cause):
    result = madloom.call("check", "--topology", "fattree:4,2", *words.split())
    assert (result.status, result.stdout) == (2, "") and cause in result.stderr


def test_status_is_1_where_it_cannot_look(madloom):
    fabric = madloom.serve("--sm", "static")
    for host, command, cause in [("host002", "link down host002", "link"),
                                 ("host003", "device set host003 type virtual", "no QP0"),
                                 ("host004", "device remove host004", "no InfiniBand")]:
        fabric.ctl(command)
        result = fabric.start(MADLOOM, "check", host=host).finish()
        assert (result.status, result.stdout) == (1, "") and cause in result.stderr


def test_prometheus_counts_each_kind(madloom, damaged):
    result = madloom.call("check", "--topology", damaged, "--format", "prometheus", "-o", "prom")
    text = (madloom.home / "prom").read_text()
    judge = subprocess.run(["promtool", "check", "metrics"], input=text, text=True,
                           capture_output=True)
    assert (result.status, result.stdout) == (3, "")
    assert (judge.returncode, judge.stdout + judge.stderr) == (0, "")
    series = re.findall(r'^infiniband_check_(\w+){kind="(\w+)",severity="(\w+)"} (\d+)', text, re.M)
    assert {kind for _, kind, _, _ in series} == set(KINDS)
    assert [row for row in series if row[3] != "0"] == [
        ("findings", "link_errors", "error", "1"),
        ("findings", "firmware_mismatch", "warning", "1"),
        ("places", "link_errors", "error", "3"), ("places", "firmware_mismatch", "warning", "1")]


def test_hostile_descriptions_reach_no_terminal(madloom):
    fabric = madloom.serve("-t", write(madloom, "star", star(HOSTILE)), "--sm", "static")
    for number in range(len(HOSTILE)):
        fabric.ctl(f"counter set h{number}:1 PortRcvErrors 50")
    text = fabric.start(MADLOOM, "check", "--all").finish().stdout
    assert text.count("PortRcvErrors 50\n") == len(HOSTILE)
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\ufffd]", text)


def test_it_only_reads(madloom):
    fabric = madloom.serve("-t", "torus:5x1", "--sm-arg=-Q")
    trace = fabric.trace("host003")
    assert fabric.start(MADLOOM, "check", "--interval", 0.01, host="host003").finish().status == 3
    fabric.stop()
    sent = re.findall(r'^\S+ +"host003 mlx5_0":1 -> .*? (\w+)\((\w*)', trace.output(), re.M)
    assert {"SMInfo", "PortCounters", "PathRecord"} <= {attribute for _, attribute in sent}
    assert [method for method, _ in sent if not re.search("Get(Table)?(Resp)?$", method)] == []


# What each phase asks for. The ring's credit loop makes it go on to the last two.
PHASES = {"discovery": "--attr NodeDescription", "paths": "--attr PathRecord",
          "counters": "--attr PortCounters", "tables": "--class smp --attr 0x19",
          "groups": "--attr MCMemberRecord", "multicast": "--class smp --attr 0x1b",
          "lanes": "--class smp --attr 0x17", "interval": None}


@pytest.mark.parametrize("blow", ["interrupt", "removal"])
@pytest.mark.parametrize("phase", PHASES)
def test_any_phase_ends_cleanly(madloom, phase, blow):
    fabric = madloom.serve("-t", "torus:5x1")
    old = write(madloom, "old", "old")
    fabric.ctl(f"fault drop {PHASES[phase]}" if PHASES[phase] else "fault delay 1 --class pma")
    process = fabric.start(MADLOOM, "check", "-t", 600_000, "-o", old,
                           *([] if PHASES[phase] else ["--interval", 600]), host="host003")
    wait_for(lambda: re.search(r"# hit [1-9]", fabric.ctl("fault list")))
    if not PHASES[phase]:
        wait_for(lambda: not fabric.status()["live"]["sends"])
    if blow == "interrupt":
        os.kill(process.pid, signal.SIGINT)
    else:
        fabric.ctl("device remove host003")
    result = process.wait()

    assert result.status == 1
    assert re.fullmatch("madloom: interrupted\n" if blow == "interrupt" else
                        "madloom: .*(removed|gone).*\n", result.stderr)
    assert [path.read_text() for path in madloom.home.glob("old*")] == ["old"]
    wait_for(lambda: all(client["pid"] != process.pid for client in fabric.status()["clients"]))
