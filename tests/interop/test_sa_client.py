"""The library's SA client against OpenSM, with saquery as the judge."""

import errno
import os
import re
import signal
import socket
import time

import pytest

from support import parse
from support.multicast import BROADCAST, GROUP_FIELDS, members
from support.opensm import OpenSM
from support.paths import BUILD, LAB, ROOT
from support.processes import wait_for

DRIVER = BUILD / "tests/interop/sa_driver"
SUCCESS = "error 0 status 0x0000"
BETA_GID = "fe80::2:c903:0:130"

# Our name: (saquery's, the fields that select one record, our columns=its columns).
RECORDS = {
    "NodeRecord": ("NR", "Lid=22", "Lid=lid Guid=node_guid PortGuid=port_guid NumPorts=num_ports "
                   "DevId=device_id LocalPort=port_num NodeDesc=NodeDescription"),
    "PortInfoRecord": ("PIR", "EndPortLid=2 PortNum=8",
                       "EndPortLid PortNum SMLid CapMask GidPrefix LinkState HoqLife"),
    "SL2VLTableRecord": ("SL2VL", "Lid=1 InPort=1 OutPort=2", "Lid=LID InPort OutPort"),
    "SwitchInfoRecord": ("SWIR", "Lid=2", "Lid=LID LinearFdbCap=LinearFDBCap "
                         "LinearFdbTop=LinearFDBTop MulticastFDBTop"),
    "LFTRecord": ("LFTR", "Lid=2 Block=0", "Lid=LID Block"),
    "MFTRecord": ("MFTR", "Lid=1 Position=0 Block=0", "Lid=LID Position Block"),
    "SMInfoRecord": ("SMIR", "Lid=11", "Lid=LID SmInfoGuid=GUID SmState=SMState"),
    "LinkRecord": ("LR", "FromLid=1 FromPort=7", "FromLid=FromLID FromPort ToPort ToLid=ToLID"),
    "GUIDInfoRecord": ("GIR", "Lid=13 BlockNum=0", "Lid=LID BlockNum=Block GUID0"),
    "ServiceRecord": ("SR", "ServiceID=2",
                      "ServiceID ServiceGID ServicePKey=ServiceP_Key ServiceLease ServiceName"),
    "PKeyTableRecord": ("PKTR", "Lid=13 Port=1 Block=0", "Lid=LID Port Block"),
    "PathRecord": ("PR", "SLID=11 DLID=23", "SLID=slid DLID=dlid SGID=sgid DGID=dgid PKey=pkey"),
    "VLArbitrationTableRecord": ("VLAR", "Lid=13 Port=1 Block=1", "Lid=LID Port Block"),
    "MCMemberRecord": ("MCMR", f"MGID={BROADCAST} PortGID={BETA_GID}",
                       "MGID PortGID=PortGid QKey=qkey MLID=mlid PKey=pkey Scope JoinState"),
    "InformInfoRecord": ("IIR", f"SubscriberGID={BETA_GID}",
                         "SubscriberGID TrapNumber=trap_num ProducerType=node_type"),
}


class Client:
    """An sa_driver, which sa_driver.c describes."""

    def __init__(self, fabric, host):
        self.process = fabric.start(DRIVER, host=host)

    def lines(self):
        return self.process.stdout.splitlines()

    def _obey(self, answer, *words):
        self.process.tell(" ".join(map(str, words)))
        wait_for(lambda: answer in self.lines())

    def open(self, verb, name, *arguments):
        self._obey(f"{name} ready", verb, name, *arguments)

    def close(self, name):
        self._obey(f"{name} closed", "close", name)

    def traps(self, name):
        """The (number, details) of each notice that a subscription was given."""
        found = re.findall(rf"^{name} trap (\d+) (\w+)\n", self.process.stdout, re.M)
        return [(int(number), bytes.fromhex(details)) for number, details in found]


def query(fabric, *words):
    """Return the line that tells how it ended, and the records."""
    driver = fabric.start(DRIVER, host="beta")
    driver.tell(" ".join(words))
    outcome, _, records = driver.output().partition("\n")
    return outcome, parse.sa_records(records)


def saquery(fabric, *arguments):
    text = fabric.exec("saquery", "--smkey", 1, *arguments, host="beta")
    text = re.sub(r"^\S.* dump:$", "Record dump:", text, flags=re.M).replace("GUID 0.", "GUID0.")
    records = parse.sa_records(text)
    # saquery reads this one field in the host's byte order, as OpenSM writes it.
    for record in records if arguments == ("PKTR",) else []:
        record["Block"] = str(socket.ntohs(int(record["Block"])))
    return records


def value(text):
    try:
        return int(text, 0)
    except ValueError:
        return text.strip()


def rows(records, columns):
    return sorted(tuple(value(record[column]) for column in columns) for record in records)


def services(fabric):
    return {record["ServiceName"]: record for record in saquery(fabric, "-S")}


@pytest.fixture
def fabric(madloom):
    return madloom.serve("-t", LAB)


@pytest.fixture(scope="module")
def busy_fabric(module_madloom):
    """Its SA has records of every type."""
    fabric = module_madloom.serve("-t", LAB)
    for number, host in enumerate(["beta", "store"], 1):
        client = Client(fabric, host)
        client.open("join", "member", BROADCAST, 1)
        client.open("register", f"{host}-service", number, 0)
        client.open("subscribe", "subscription", 63 + number)
    wait_for(lambda: saquery(fabric, "MFTR"))
    return fabric


def test_every_record_of_the_wire_tables_is_compared():
    tables = (ROOT / "include/madloom/fields.h").read_text()
    assert set(re.findall(r'"(\w+)", MDL_CLASS_SA', tables)) == set(RECORDS)


@pytest.mark.parametrize("name", RECORDS)
def test_tables_and_single_records_agree_with_saquery(busy_fabric, name):
    their_name, selection, columns = RECORDS[name]
    ours = [column.split("=")[0] for column in columns.split()]
    theirs = [column.split("=")[-1] for column in columns.split()]
    expected = rows(saquery(busy_fabric, their_name), theirs)

    outcome, table = query(busy_fabric, "table", name)
    assert (outcome, rows(table, ours)) == (SUCCESS, expected)

    wanted = dict(field.split("=") for field in selection.split())
    chosen = [row for row in expected
              if all(row[ours.index(field)] == value(text) for field, text in wanted.items())]
    assert len(chosen) == 1
    for method in ("table", "get"):
        outcome, records = query(busy_fabric, method, name, selection)
        assert (outcome, rows(records, ours)) == (SUCCESS, chosen), method


def test_mask_selects_by_a_field_of_an_embedded_attribute(busy_fabric):
    _, switches = query(busy_fabric, "table", "NodeRecord", "NodeType=2")
    assert rows(switches, ["NodeDesc"]) == [("core",), ("edge",)]


def test_forwarding_table_agrees_with_the_switch(busy_fabric):
    _, [record] = query(busy_fabric, "get", "LFTRecord", "Lid=2", "Block=0")
    ports = map(int, record["LinearForwTbl"].split(","))
    routes = {lid: port for lid, port in enumerate(ports) if port != 255}
    assert routes == parse.ibroute(busy_fabric.exec("ibroute", 2))


@pytest.mark.parametrize("words, outcome", [
    pytest.param("table NodeRecord Lid=99", SUCCESS, id="empty table"),
    pytest.param("get NodeRecord Lid=99", "error 0 status 0x0300", id="no record"),
    pytest.param("get NodeRecord NodeType=2", "error 0 status 0x0400", id="too many"),
])
def test_query_without_a_result_has_the_status_of_the_sa(busy_fabric, words, outcome):
    assert query(busy_fabric, words) == (outcome, [])


def test_service_is_listed_until_it_is_closed(fabric):
    client = Client(fabric, "beta")
    client.open("register", "first", "0x1122334455667788", 0)
    client.open("register", "second", 2, 0)
    assert services(fabric)["first"].items() >= {
        "ServiceID": "0x1122334455667788", "ServiceGID": BETA_GID, "ServiceP_Key": "0xFFFF",
        "ServiceLease": "0xFFFFFFFF"}.items()
    listing = fabric.exec("saquery", "-S")
    assert re.search(r"ServiceData8\.1\.+0x5A$", listing, re.M)
    assert re.search(r"ServiceData64\.2\.+0x0+a5$", listing, re.M)

    client.close("first")
    assert list(services(fabric)) == ["second"]
    client.process.output()
    assert services(fabric) == {}
    assert parse.opensm_errors(fabric.opensm_log()) == []


@pytest.mark.slow
def test_lease_is_renewed_while_that_of_a_dead_program_runs_out(fabric):
    living, dying = Client(fabric, "beta"), Client(fabric, "store")
    living.open("register", "renewed", 1, 3)
    dying.open("register", "abandoned", 2, 6)
    os.kill(dying.process.pid, signal.SIGKILL)

    def abandoned_is_gone():
        listed = services(fabric)
        assert "renewed" in listed
        return "abandoned" not in listed

    start = time.monotonic()
    wait_for(abandoned_is_gone)
    assert time.monotonic() - start > 3
    assert living.lines() == ["renewed ready"]


def unanswered_reports(fabric):
    """Once OpenSM awaits no response: the Reports that it has logged as timed out."""
    wait_for(lambda: not fabric.status()["live"]["sends"])
    return re.findall(r"^.*ERR 54.*\n.*Method 0x6\b.*$|^.*ERR 54.*Method 0x6\b.*$",
                      fabric.opensm_log(), re.M)


def test_subscriber_gets_and_acknowledges_each_trap(madloom, fabric):
    client, narrow = Client(fabric, "beta"), Client(fabric, "store")
    client.open("subscribe", "all", 0)
    narrow.open("subscribe", "created", 66)

    def details_of(number):
        return wait_for(lambda: dict(client.traps("all")).get(number))

    relic_gid = bytes.fromhex("fe800000000000000002c90300000231")
    fabric.ctl("link down edge:2")
    assert details_of(128)[:2] == (2).to_bytes(2, "big")
    assert details_of(65)[6:22] == relic_gid
    fabric.ctl("link up edge:2")
    assert details_of(64)[6:22] == relic_gid
    client.open("join", "creator", "ff15::77", 1, *GROUP_FIELDS)
    assert details_of(66)[6:22] == bytes.fromhex("ff15" + "00" * 13 + "77")

    wait_for(lambda: narrow.traps("created"))
    assert unanswered_reports(fabric) == []
    assert [number for number, _ in narrow.traps("created")] == [66]

    client.close("all")
    narrow.close("created")
    assert saquery(fabric, "IIR") == []


def test_report_whose_acknowledgements_are_lost_is_logged_and_delivered_once(madloom, fabric):
    client = Client(fabric, "beta")
    client.open("subscribe", "created", 66)
    fabric.ctl("fault drop --method ReportResp")
    client.open("join", "creator", "ff15::77", 1, *GROUP_FIELDS)

    assert len(wait_for(lambda: unanswered_reports(fabric))) == 1
    assert len(client.traps("created")) == 1


def test_members_share_a_join_for_each_state_and_the_last_leaves(fabric):
    # OpenSM empties a group when its last full member leaves.
    Client(fabric, "store").open("join", "other", BROADCAST, 1)
    client = Client(fabric, "beta")
    client.open("join", "first", BROADCAST, 1)
    client.open("join", "second", BROADCAST, 1)
    client.open("join", "sender", BROADCAST, 4)
    assert members(fabric) == {"store": 1, "beta": 1 | 4}

    for name, left in [("first", {"beta": 1 | 4}), ("second", {"beta": 4}), ("sender", {})]:
        client.close(name)
        assert members(fabric) == {"store": 1, **left}
    assert parse.opensm_errors(fabric.opensm_log()) == []


def test_second_member_needs_no_word_from_the_sa(madloom, fabric):
    client = Client(fabric, "beta")
    client.open("join", "first", BROADCAST, 1)
    fabric.ctl("fault drop --attr MCMemberRecord")
    client.open("join", "second", BROADCAST, 1)
    assert client.lines() == ["first ready", "second ready"]


def test_second_join_is_refused_where_the_sa_would_refuse_it(fabric):
    client = Client(fabric, "beta")
    too_small = f"{BROADCAST} 1 MTUSelector=2 MTU=1"
    client.process.tell(f"join alone {too_small}")
    wait_for(client.lines)
    client.open("join", "first", BROADCAST, 1)
    client.process.tell(f"join beside {too_small}")
    client.open("join", "fitting", BROADCAST, 1, "MTUSelector=0", "MTU=1")
    assert client.lines() == ["alone failed: 0, 0x0200", "first ready",
                              f"beside failed: {-errno.EINVAL}, 0x0000", "fitting ready"]


def test_services_and_subscriptions_are_told_of_a_restart_and_of_removal(madloom):
    fabric = madloom.serve("-t", LAB, "--sm", "none")
    opensm = OpenSM(fabric, "alpha")
    wait_for(opensm.is_up)
    client = Client(fabric, "beta")
    handles = {"lasting": ("register", 1, 0), "leased": ("register", 2, 60),
               "in": ("subscribe", 64), "out": ("subscribe", 65), "all": ("subscribe", 0)}
    for name, (verb, *arguments) in handles.items():
        client.open(verb, name, *arguments)

    def all_were_told(*changes):
        return all(re.findall(rf"^{name} (?!trap)(.*)\n", client.process.stdout, re.M)
                   == list(changes) for name in handles)

    opensm.kill()
    OpenSM(fabric, "alpha").wait_until_up()
    wait_for(lambda: all_were_told("ready", "lost", "ready"))
    assert (len(services(fabric)), len(saquery(fabric, "IIR"))) == (2, 3)

    fabric.ctl("device", "remove", "beta")
    wait_for(lambda: all_were_told("ready", "lost", "ready", f"failed: {-errno.ENODEV}, 0x0000"))
