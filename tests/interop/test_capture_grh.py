"""tshark reads a captured global route header, which no stock tool would send."""

import subprocess
import sys

from support.clients import PYTHON_CLIENT

CLIENT_GID, SERVER_GID = "fe80::2:c903:0:1", "fe80::2:c903:0:8"
SEND_WITH_GRH = f"""
import os, socket, struct, sys
sys.path.insert(0, sys.argv[1])
from scenarios import GET, HEADER, MAD, PATIENT, PLAIN, message, open_agent

request = bytearray(message(PLAIN, GET, 1, 8, PATIENT))
# Present, GID index, hop limit, traffic class, GID, flow label.
struct.pack_into(">4B16sI", request, 32, 1, 0, 7, 0x5a,
                 socket.inet_pton(socket.AF_INET6, "{SERVER_GID}"), 0x12345)
fd = open_agent(PLAIN)
os.write(fd, request)
os.read(fd, HEADER + MAD)
"""
FIELDS = "grh.sgid grh.dgid grh.hoplmt grh.tclass grh.flowlabel grh.paylen mad.method".split()


def test_request_and_answer_are_captured_with_their_global_route_headers(madloom):
    capture = madloom.home / "grh.pcap"
    madloom.output("run", "--sm", "static", "--pcap", capture, "--",
                   sys.executable, "-Bc", SEND_WITH_GRH, PYTHON_CLIENT[1].parent)

    rows = subprocess.check_output(["tshark", "-n", "-r", capture, "-Tfields",
                                    *(f"-einfiniband.{field}" for field in FIELDS)], text=True)
    route = ["7", str(0x5a), str(0x12345), "280"]
    assert [row.split("\t") for row in rows.splitlines()] == [
        [CLIENT_GID, SERVER_GID, *route, "0x01"], [SERVER_GID, CLIENT_GID, *route, "0x81"]]
