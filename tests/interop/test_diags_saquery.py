"""saquery prints the right values for every type of record."""

import re

import pytest

from support import parse
from support.checks import assert_has
from support.lab import BETA, CABLES, EDGE, MANAGER, PORTS, STORE2
from support.multicast import BROADCAST, Member, members
from support.paths import LAB
from support.processes import wait_for

BETA_GID = "fe80::2:c903:0:130"
# No stock tool leaves a service or a subscription behind, so OpenSM restores one of each.
DATABASE = f"""\
Service Record: id=0x77 gid=0xfe80000000000000:{BETA.guid:#x} pkey=0xffff lease=0xffffffff \
key=0x0:0x0 name='scratch' data8=0x0:0x0 data16=0x0:0x0 data32=0x0:0x0 data64=0x0:0x0 \
modified_time=0x0 lease_period=0xffffffff
InformInfo Record: subscriber_gid=0xfe80000000000000:{BETA.guid:#x} subscriber_enum=0x0 \
InformInfo: gid=0x0:0x0 lid_range_begin=0xffff lid_range_end=0x0 is_generic=0x1 subscribe=0x1 \
trap_type=0xffff trap_num=0x102 qpn_resp_time_val=0x112 node_type=0x000001 rep_addr: lid=0x000d \
path_bits=0x00 static_rate=0x00 remote_qp=0x00000001 remote_qkey=0x80010000 pkey_ix=0x0000 sl=0x00
"""

# A type of record: what selects a single one, and some of its fields.
RECORDS = {
    "ClassPortInfo": ([], {"Base version": "1", "Class version": "2"}),
    "NodeRecord": ([STORE2.lid], {
        "node_guid": "0x0002c90300000210", "port_guid": "0x0002c90300000212", "num_ports": "2",
        "port_num": "2", "device_id": "0x1003", "NodeDescription": STORE2.node}),
    "PortInfoRecord": (["1/3"], {
        "EndPortLid": "1", "PortNum": "3", "LinkState": "Active", "LinkWidthActive": "2X",
        "LinkSpeedExtActive": "53.125 Gbps", "OperVLs": "VL0-3"}),
    "SL2VLTableRecord": (["1/1/3"], {"LID": "1", "InPort": "1", "OutPort": "3"}),
    "PKeyTableRecord": (["13/1/0"], {"LID": "13", "Port": "1", "Block": "0"}),
    "VLArbitrationTableRecord": (["1/3/1"], {"LID": "1", "Port": "3", "Block": "1"}),
    "InformInfoRecord": ([BETA_GID], {"SubscriberGID": BETA_GID, "trap_num": "258"}),
    "LinkRecord": (["1/7"], {"FromLID": "1", "FromPort": "7", "ToPort": "8", "ToLID": "2"}),
    "ServiceRecord": ([], {
        "ServiceID": "0x0000000000000077", "ServiceGID": BETA_GID, "ServiceName": "scratch"}),
    "PathRecord": (["--slid", BETA.lid, "--dlid", STORE2.lid], {
        "sgid": BETA_GID, "dgid": "fe80::2:c903:0:212", "pkey": "0xFFFF", "mtu": "0x85",
        "rate": "0x87"}),
    "MCMemberRecord": (["--gid", BETA_GID], {
        "MGID": BROADCAST, "PortGid": BETA_GID, "mlid": "0xc000", "JoinState": "0x1"}),
    "LFTRecord": (["2/0"], {"LID": "2", "Block": "0"}),
    "MFTRecord": (["2/0/0"], {"LID": "2", "Position": "0", "Block": "0"}),
    "GUIDInfoRecord": (["13/0"], {"GUID 0": "0x0002c90300000130", "GUID 1": f"{0:#018x}"}),
    "SwitchInfoRecord": ([EDGE.lid], {
        "LID": "2", "LinearFDBCap": "0xC000", "LinearFDBTop": "0x1F", "MulticastFDBTop": "0xC01F"}),
    "SMInfoRecord": ([], {"LID": "11", "GUID": "0x0002c90300000110", "SMState": "3"}),
}


@pytest.fixture(scope="module")
def lab(module_madloom):
    database = module_madloom.home / "sa.db"
    database.write_text(DATABASE)
    # Without QoS, OpenSM reads no SL or VL table, and reports them all as zero.
    fabric = module_madloom.serve("-t", LAB, "--sm-arg=--qos", f"--sm-arg=--sadb_file={database}")
    for host in ("beta", "gateway"):
        Member(fabric, host)
    wait_for(lambda: len(members(fabric)) == 2)
    wait_for(lambda: "0xc000\t0x0108" in saquery(fabric, "MFTRecord", "2/0/0"))
    return fabric


def saquery(fabric, *arguments):
    return fabric.exec("saquery", "--smkey", 1, *arguments, host="relic")


def record(fabric, kind):
    return saquery(fabric, kind, *RECORDS[kind][0])


def test_every_type_of_record_is_tested(lab):
    usage = lab.start("saquery", "--help").finish()
    assert set(re.findall(r"^  (\w+) \(\w+\) ", usage.stdout + usage.stderr, re.M)) == set(RECORDS)


@pytest.mark.parametrize("kind", RECORDS)
def test_record_has_the_values_of_the_fabric(lab, kind):
    text = record(lab, kind)
    assert len(re.findall(r"^\S", text, re.M)) == 1
    assert_has(dict(re.findall(r"^\s*(\w[\w ]*):?\.{2,}(.*)$", text, re.M)), RECORDS[kind][1])


def test_records_of_tables_hold_their_entries(lab):
    def row(kind, label):
        line = re.search(rf"^\s*{label} *:(.*)", record(lab, kind), re.M)[1]
        return [int(number) for number in re.findall(r"\d+", line)]

    assert row("SL2VLTableRecord", "VL") == [0, 1, 2, 3] * 4
    assert row("VLArbitrationTableRecord", "Weight") == [0] + [4] * 7 + [0] * 8
    assert re.findall(r"0x\w+", record(lab, "PKeyTableRecord")) == ["0xffff"] + ["0x0000"] * 31
    routes = re.findall(r"^\s*(\d+)\s+(\d+)$", record(lab, "LFTRecord"), re.M)
    assert {int(lid): int(port) for lid, port in routes if port != "255"} == parse.ibroute(
        lab.exec("ibroute", EDGE.lid))
    masks = re.findall(r"^\s*(0x\w+)\s+(0x\w+)$", record(lab, "MFTRecord"), re.M)
    assert [entry for entry in masks if int(entry[1], 16)] == [("0xc000", "0x0108")]


def test_whole_tables_arrive(lab):
    paths = parse.sa_records(saquery(lab, "-p"))
    assert sorted((int(path["slid"]), int(path["dlid"])) for path in paths) == [
        (source.lid, target.lid) for source in PORTS for target in PORTS]
    assert len(parse.sa_records(saquery(lab, "-x"))) == 2 * len(CABLES)


@pytest.mark.parametrize("arguments, answer", [
    (["-l", "core"], "1"),
    (["-G", "core"], "0x0002c90200000100"),
    (["-O", BETA.lid], BETA.node),
    (["-U", hex(BETA.guid)], BETA.node),
], ids=["LID of name", "GUID of name", "name of LID", "name of GUID"])
def test_saquery_translates_names(lab, arguments, answer):
    assert saquery(lab, *arguments).strip() == answer


def test_saquery_finds_the_managers_and_the_groups(lab):
    assert re.findall(r"EndPortLid\.+(\d+)", saquery(lab, "-s")) == [str(MANAGER.lid)]
    assert_has(parse.fields(lab.exec("saquery", "-g")), {"MGID": BROADCAST, "Mlid": "0xC000"})
    assert members(lab) == {"beta": 1, "gateway": 1}
