"""`madloom join`, judged by OpenSM and saquery."""

import signal
import time

import pytest

from support import parse
from support.multicast import BROADCAST, GROUP_FIELDS, Member, members
from support.opensm import OpenSM
from support.paths import LAB, MADLOOM
from support.processes import wait_for

OWN_GROUP = "ff15::1234"
BETA_GUID = "00:02:c9:03:00:00:01:30"


def joined(fabric, host, *arguments):
    member = Member(fabric, host, *arguments)
    member.process.first_line()
    return member


def has_agents(fabric, member):
    return any(client["pid"] == member.process.pid and client["agents"]
               for client in fabric.status()["clients"])


@pytest.fixture
def fabric(madloom):
    return madloom.serve("-t", LAB)


@pytest.fixture(params=["port in Init", "no manager", "killed manager", "silent manager"])
def without_sa(request, madloom):
    """A fabric, and what `join` is to say of it."""
    if request.param == "port in Init":
        return madloom.serve("-t", LAB, "--sm", "none"), "not Active"
    if request.param == "no manager":
        return madloom.serve("-t", LAB, "--sm", "static"), "there is no SA"
    fabric = madloom.serve("-t", LAB, "--sm", "none")
    OpenSM(fabric, "alpha").wait_until_up().kill()
    if request.param == "killed manager":
        return fabric, "there is no SA"
    madloom.output("ctl", "--dir", fabric.directory, "fault", "drop", "--class", "sa")
    return fabric, "does not answer"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
def test_member_stays_until_a_signal_and_then_leaves(fabric, number):
    joined(fabric, "store")
    member = joined(fabric, "beta")
    assert members(fabric) == {"store": 1, "beta": 1}

    result, _ = member.end(number)
    assert (result.status, result.stderr) == (0, "")
    assert result.stdout == f"joined {BROADCAST} mlid 0xc000 qkey 0x00000b1b pkey 0xffff\n"
    assert members(fabric) == {"store": 1}
    assert parse.opensm_errors(fabric.opensm_log()) == []


def test_states_that_are_asked_for_are_joined_and_left(fabric):
    member = joined(fabric, "beta", "--state", "non-member", "--state", "send-only", BROADCAST)
    assert members(fabric) == {"beta": 2 | 4}
    member.end()
    assert members(fabric) == {}


def test_fields_create_a_group_that_goes_with_its_last_member(fabric):
    # A group gets the rate of its creator, so that is the slower of the two.
    creator = joined(fabric, "store", OWN_GROUP, *GROUP_FIELDS)
    follower = joined(fabric, "beta", OWN_GROUP)
    assert "qkey 0x00001234" in creator.process.stdout
    assert follower.process.stdout == creator.process.stdout
    assert members(fabric, OWN_GROUP) == {"beta": 1, "store": 1}

    creator.end()
    assert OWN_GROUP in fabric.exec("saquery", "-g")
    follower.end()
    assert OWN_GROUP not in fabric.exec("saquery", "-g")


def test_unknown_group_is_refused_with_the_fields_that_would_create_it(fabric):
    result = Member(fabric, "beta", OWN_GROUP).process.wait()
    assert (result.status, result.stdout) == (1, "")
    assert f"no group {OWN_GROUP}" in result.stderr
    for field in GROUP_FIELDS:
        assert field.partition("=")[0] in result.stderr


def test_port_that_is_too_slow_for_the_group_is_refused_with_a_hint(fabric):
    result = Member(fabric, "relic").process.wait()
    assert (result.status, result.stdout) == (1, "")
    assert "rate" in result.stderr


def assert_gives_up(fabric, cause, seconds, *options):
    start = time.monotonic()
    result = Member(fabric, "beta", *options, BROADCAST).process.wait()
    assert time.monotonic() - start >= seconds
    assert (result.status, result.stdout) == (1, "")
    assert cause in result.stderr


def test_first_join_without_an_sa_waits_out_every_try_and_fails(without_sa):
    assert_gives_up(*without_sa, 4 * 0.2, "-t", 200, "--retries", 3)


@pytest.mark.slow
def test_default_is_ten_retries_of_a_second(madloom):
    assert_gives_up(madloom.serve("-t", LAB, "--sm", "static"), "there is no SA", 11)


def test_sigterm_ends_a_first_join_that_is_retrying(without_sa):
    fabric, _ = without_sa
    member = Member(fabric, "beta")
    wait_for(lambda: has_agents(fabric, member))

    result, seconds = member.end()
    assert seconds < 2
    assert (result.status, result.stdout) == (1, "")
    assert "stopped before" in result.stderr
    wait_for(fabric.is_idle)


def test_first_join_finds_a_manager_that_starts_later(madloom):
    fabric = madloom.serve("-t", LAB, "--sm", "none")
    member = Member(fabric, "beta")
    wait_for(lambda: has_agents(fabric, member))
    OpenSM(fabric, "alpha").wait_until_up()
    member.process.first_line()
    assert members(fabric) == {"beta": 1}


@pytest.mark.parametrize("successor", [pytest.param("alpha", id="restarts", marks=pytest.mark.slow),
                                       pytest.param("store", id="moves")])
def test_member_returns_when_the_manager(madloom, successor):
    fabric = madloom.serve("-t", LAB, "--sm", "none")
    opensm = OpenSM(fabric, "alpha").wait_until_up()
    member = joined(fabric, "beta")
    creator = joined(fabric, "beta", OWN_GROUP, *GROUP_FIELDS)

    opensm.kill()
    OpenSM(fabric, successor).wait_until_up()
    wait_for(lambda: member.joins() == creator.joins() == 2, timeout=10)
    assert members(fabric) == members(fabric, OWN_GROUP) == {"beta": 1}

    assert member.end()[0].status == 0
    assert members(fabric) == {}


def test_member_that_has_joined_outlasts_its_retries(madloom):
    fabric = madloom.serve("-t", LAB)
    member = joined(fabric, "beta", "--retries", 0, "-t", 500, BROADCAST)
    madloom.output("ctl", "--dir", fabric.directory, "fault", "drop", "--attr", "MCMemberRecord",
                   "--method", "Set", "--count", 3)
    madloom.output("ctl", "--dir", fabric.directory, "link", "down", "core:3")
    wait_for(member.is_rejoining)
    madloom.output("ctl", "--dir", fabric.directory, "link", "up", "core:3")
    wait_for(lambda: member.joins() > 1)
    assert members(fabric) == {"beta": 1}


class TestBesideIpoib:
    @pytest.fixture
    def join(self, madloom, fabric, after_mounting):
        """Starts `join` at a host, where /sys/class/net shows IPoIB on beta's port."""
        beside_ipoib = after_mounting(f"""
            mount -t tmpfs none /sys/class
            mkdir -p /sys/class/net/eth0 /sys/class/net/ib0
            echo 02:00:00:00:00:01 >/sys/class/net/eth0/address
            echo 80:00:02:08:fe:80:00:00:00:00:00:00:{BETA_GUID} >/sys/class/net/ib0/address""")
        return lambda host, *arguments: madloom.start(
            "exec", "--dir", fabric.directory, "--host", host, "--", MADLOOM, "join", *arguments,
            under=beside_ipoib)

    @pytest.mark.parametrize("mgid", [BROADCAST, "ff12:601b:ffff::1"], ids=["IPv4", "IPv6"])
    def test_ipoib_group_is_refused(self, fabric, join, mgid):
        result = join("beta", mgid, *GROUP_FIELDS).wait()
        assert (result.status, result.stdout) == (1, "")
        assert "ib0" in result.stderr and "--force" in result.stderr
        assert members(fabric, mgid) == {}

    @pytest.mark.parametrize("host, mgid, arguments", [
        pytest.param("beta", BROADCAST, ["--force"], id="with --force"),
        pytest.param("beta", OWN_GROUP, GROUP_FIELDS, id="another group"),
        pytest.param("store", BROADCAST, [], id="another port"),
    ])
    def test_join_goes_ahead(self, fabric, join, host, mgid, arguments):
        join(host, mgid, *arguments).first_line()
        assert members(fabric, mgid) == {host: 1}
