"""--timing hardware under stock programs. Its figures are tested on the virtual clock."""

import re

from support import parse
from support.paths import MADRATE
from support.stock import LEAF1, counters, links


def flood(fabric, window):
    """Return the counts of 512 SMPs to the first switch, and how many of them it dropped."""
    run = fabric.start(MADRATE, "-n", 512, "-w", window, "-t", 1000, "-r", 0, "0,1").finish()
    return parse.madrate(run.stdout), counters(fabric, LEAF1, 1)["VL15Dropped"]


def test_a_huge_window_shows_up_in_vl15_dropped(madloom):
    fabric = madloom.serve("--sm", "static", "--timing", "hardware")
    counts, dropped = flood(fabric, 16)
    assert (counts["ok"], dropped) == (512, 0)

    counts, dropped = flood(fabric, 512)
    assert counts["timed_out"] == dropped > 0
    assert counts["ok"] == 512 - dropped
    report = fabric.start("ibqueryerrors", "--skip-sl").finish().stdout
    assert re.search(rf"port 1: \[VL15Dropped == {dropped}\b", report)


def test_the_default_timing_drops_nothing(madloom):
    counts, dropped = flood(madloom.serve("--sm", "static"), 512)
    assert (counts["ok"], dropped) == (512, 0)


def test_opensm_brings_up_a_timed_fabric_without_a_loss(madloom):
    fabric = madloom.serve("-t", "fattree:8,2", "--timing", "hardware")

    assert len(links(fabric)) == 2 * (32 + 32)
    assert parse.opensm_errors(fabric.opensm_log()) == []
    assert "0 ports have errors" in fabric.exec("ibqueryerrors")
