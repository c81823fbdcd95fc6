"""tshark reads --pcap as we meant it, and `madloom trace` tells what became of each MAD."""

import re
import subprocess
from types import SimpleNamespace

import pytest

from support import parse
from support.paths import MADRATE
from support.stock import LEAF1, answers, counters, lid_of, port_info

FIELDS = """
    lrh.vl lrh.slid lrh.dlid lrh.pktlen bth.opcode bth.p_key bth.destqp deth.q_key deth.srcqp
    mad.mgmtclass mad.method mad.attributeid rmpp.rmpptype rmpp.segmentnumber
    nodeinfo.nodeguid nodeinfo.portguid nodeinfo.numports
    portinfo.lid portinfo.mastersmlid portinfo.capabilitymask
    portcounters.symbolerrorcounter portcounters.portxmitpkts
    notice.trapnumberdeviceid trap.lidaddr trap.portno
""".split()


def tshark(capture, *options):
    return subprocess.run(["tshark", "-n", "-r", capture, *options], capture_output=True,
                          text=True, check=True).stdout


def decode(capture):
    """Each packet's FIELDS, by the last part of their names."""
    options = [f"-einfiniband.{field}" for field in FIELDS]
    rows = tshark(capture, "-Tfields", "-Eoccurrence=f", *options).splitlines()
    return [{field.split(".")[1]: int(value, 0)
             for field, value in zip(FIELDS, row.split("\t")) if value} for row in rows]


def having(packets, **wanted):
    return [packet for packet in packets if wanted.items() <= packet.items()]


@pytest.fixture(scope="module")
def run(module_madloom):
    """A bring-up and a few queries: what the tools printed, and what tshark makes of the wire."""
    capture = module_madloom.home / "run.pcap"
    fabric = module_madloom.serve("--pcap", capture)
    sm, host, leaf = (lid_of(fabric, node) for node in ("host001", "host008", "leaf3"))
    fabric.ctl("counter set leaf3:1 SymbolErrorCounter 4242")
    fabric.ctl("trap leaf3:2 129")
    found = SimpleNamespace(
        capture=capture, sm=sm, host=host, leaf=leaf,
        records=parse.sa_records(fabric.exec("saquery", "NR", host="host008")),
        port_info=port_info(fabric, host, 1), counters=counters(fabric, leaf, 1))
    fabric.stop()
    found.packets = decode(capture)
    return found


def test_tshark_finds_no_malformed_packet(run):
    assert tshark(run.capture, "-Y", "_ws.malformed || _ws.expert || !infiniband.mad") == ""
    assert len(run.packets) > 400


def test_the_headers_are_those_of_qp0_and_qp1(run):
    for packet in run.packets:
        is_smp = packet["mgmtclass"] in (0x01, 0x81)
        assert (packet["pktlen"], packet["opcode"], packet["p_key"]) == (72, 0x64, 0xffff)
        assert (packet["vl"], packet["srcqp"], packet["destqp"], packet["q_key"]) == \
            ((15, 0, 0, 0) if is_smp else (0, 1, 1, 0x80010000))


def test_the_bring_up_shows_every_node(run):
    replies = having(run.packets, mgmtclass=0x81, method=0x81, attributeid=0x11)

    assert len(run.records) == 14
    assert {(reply["nodeguid"], reply["portguid"], reply["numports"]) for reply in replies} == \
        {(int(record["node_guid"], 16), int(record["port_guid"], 16), int(record["num_ports"]))
         for record in run.records}


def test_an_rmpp_table_shows_each_segment_and_its_last_ack(run):
    data = having(run.packets, mgmtclass=3, slid=run.sm, dlid=run.host, rmpptype=1)
    acks = having(run.packets, mgmtclass=3, slid=run.host, dlid=run.sm, rmpptype=2)

    # 14 records of 112 bytes, 200 bytes a segment.
    assert sorted({packet["segmentnumber"] for packet in data}) == list(range(1, 9))
    assert acks[-1]["segmentnumber"] == 8
    assert data[0]["nodeguid"] == int(run.records[0]["node_guid"], 16)


def test_attributes_have_the_values_that_the_tools_printed(run):
    info = having(run.packets, mgmtclass=1, method=0x81, attributeid=0x15, slid=run.host)[-1]
    assert (info["lid"], info["mastersmlid"], info["capabilitymask"]) == \
        (run.host, run.sm, int(run.port_info["CapMask"], 16))

    found = having(run.packets, mgmtclass=4, method=0x81, attributeid=0x12)[-1]
    assert (found["symbolerrorcounter"], found["portxmitpkts"]) == \
        (4242, run.counters["PortXmitPkts"])

    trap = having(run.packets, method=5, trapnumberdeviceid=129)[0]
    assert (trap["lidaddr"], trap["portno"], trap["dlid"]) == (run.leaf, 2, run.sm)


def test_a_capture_that_cannot_be_written_is_refused(madloom):
    result = madloom.call("run", "--sm", "static", "--pcap", "absent/run.pcap", "--", "true")

    assert result.status == 125
    assert "cannot write the capture" in result.stderr and "absent/run.pcap" in result.stderr


def lines_of(trace, name):
    """Without their times and TIDs."""
    return [re.sub(r"^\d+\.\d{6} | tid=0x\w+", "", line)
            for line in trace.output().splitlines() if name in line]


def test_trace_shows_each_mad_and_why_it_was_dropped(madloom):
    fabric = madloom.serve("--sm", "static")
    trace = fabric.trace()
    fabric.exec("smpquery", "PortInfo", LEAF1, 3)
    fabric.ctl("link down leaf1:3")
    fabric.start(MADRATE, "-n", 1, "-w", 1, "-t", 10, "-r", 0, "0,1,3").finish()
    fabric.stop()

    host = '"host001 mlx5_0":1'
    assert lines_of(trace, "PortInfo")[-2:] == [
        f"{host} -> leaf1:1 SubnGet(PortInfo) slid=1 dlid=11 modifier=0x3",
        f"leaf1:0 -> {host} SubnGetResp(PortInfo) slid=11 dlid=1 modifier=0x3"]
    assert lines_of(trace, "path=0,1,3") == [
        f"{host} -> leaf1:3 SubnGet(NodeInfo) path=0,1,3 dropped: the link is down"]


def test_trace_of_one_host_shows_the_answers_that_never_reach_it(madloom):
    fabric = madloom.serve("--sm", "static")
    trace = fabric.trace("host002")
    assert answers(fabric, 3)
    fabric.ctl("fault drop --method GetResp")
    for address in (["5"], ["-D", "0,1,3"]):
        fabric.start("smpquery", "-t", 10, "NodeInfo", *address, host="host002").finish()
    fabric.stop()

    assert lines_of(trace, "host003") == []
    assert set(lines_of(trace, "dropped")) == {
        '"host005 mlx5_0":1 -> "host005 mlx5_0":1 SubnGetResp(NodeInfo) slid=5 dlid=2'
        " dropped: a fault drops it",
        "spine1:0 -> spine1:1 SubnGetResp(NodeInfo) path=0,1,3 dropped: a fault drops it"}


def test_trace_that_has_printed_its_heading_misses_nothing(madloom):
    fabric = madloom.serve("--sm", "static")
    trace = fabric.trace()
    assert trace.stdout == "# seconds from -> to MAD\n"
    assert answers(fabric, 3)
    fabric.stop()
    assert re.findall(r" (\w+)\(", trace.output()) == ["SubnGet", "SubnGetResp"]
