"""The keys that OpenSM hands out are enforced."""

import pytest

from support import parse
from support.paths import MADRATE
from support.processes import wait_for
from support.stock import counters, lid_of, port_info, wait_for_log


def test_a_wrong_m_key_times_out_and_is_counted(madloom, tmp_path):
    config = tmp_path / "opensm.conf"
    config.write_text("m_key 0x1234\nm_key_protection_level 2\nm_key_lease_period 0\n")
    fabric = madloom.serve("--sm-arg=-F", f"--sm-arg={config}")
    lid = lid_of(fabric, "host002")

    def violations():
        return int(port_info(fabric, lid, 1, "-y", "0x1234")["MkeyViolations"])

    assert violations() == 0
    result = fabric.start("smpquery", "-y", "0x99", "-t", 50, "NodeInfo", lid).finish()
    assert "_do_madrpc failed" in result.stderr
    wait_for_log(fabric, rf'"Bad M_Key" from LID {lid},.* Attribute 0x11,.* M_Key 0x0+99')

    # How often libibmad tries is a race, so madrate, whose key is 0, gives the exact count.
    before = violations()
    run = fabric.start(MADRATE, "-n", 1, "-w", 1, "-t", 50, "-r", 2, "0,1,2").finish()
    assert parse.madrate(run.stdout)["timed_out"] == 1
    assert violations() - 3 == before > 0


def pings(fabric, source, lid):
    ping = fabric.start("ibping", "-f", "-c", 1, "-t", 100, lid, host=source).finish()
    assert "1 packets transmitted" in ping.stdout
    return "1 received" in ping.stdout


@pytest.mark.parametrize("enforcement", ["both", "off"])
def test_limited_members_reach_only_the_manager(madloom, tmp_path, enforcement):
    config = tmp_path / "partitions.conf"
    config.write_text("Default=0x7fff: ALL=limited, SELF=full;\n")
    fabric = madloom.serve("--sm-arg=-P", f"--sm-arg={config}",
                           f"--sm-arg=--part_enforce={enforcement}")
    lids = {host: lid_of(fabric, host) for host in ("host003", "host005")}
    for host, lid in lids.items():
        fabric.start("ibping", "-S", host=host)
        wait_for(lambda: pings(fabric, "host001", lid))

    assert not pings(fabric, "host003", lids["host005"])
    assert not pings(fabric, "host005", lids["host003"])

    at_switch = counters(fabric, lid_of(fabric, "leaf3"), 1)["PortXmitConstraintErrors"]
    at_host = int(port_info(fabric, lids["host005"], 1)["PkeyViolations"])
    assert (at_switch > 0, at_host > 0) == (enforcement == "both", enforcement == "off")
    if enforcement == "off":
        wait_for_log(fabric, rf"Bad P_Key:0x7fff on SL:0 from LID1:{lids['host003']} QP1:0x1 "
                             rf"to LID2:{lids['host005']} QP2:0x1")
