"""Questions that several suites put to a fabric through the stock tools."""

import re

from support import parse
from support.processes import wait_for

# OpenSM then learns of a change by a trap or not at all.
NO_SWEEPS = ("--sm-arg=--sweep", "--sm-arg=0")

# The default fabric's LIDs under --sm static; host N has LID N.
SPINE1, SPINE2, LEAF1, LEAF2, LEAF3, LEAF4 = range(9, 15)


def lid_of(fabric, node):
    return int(re.search(r"Base lid: (\d+)", fabric.exec("ibstat", host=node))[1])


def port_info(fabric, lid, port, *options):
    return parse.fields(fabric.exec("smpquery", *options, "PortInfo", lid, port))


def counters(fabric, lid, port, *options):
    fields = parse.fields(fabric.exec("perfquery", *options, lid, port))
    return {name: int(value, 0) for name, value in fields.items()}


def links(fabric):
    return parse.iblinkinfo(fabric.exec("iblinkinfo", "--line"))


def answers(fabric, lid):
    """Whether the node's SMA does. Only for a fabric without delays."""
    return fabric.start("smpquery", "-t", 100, "NodeInfo", lid).finish().status == 0


def wait_for_log(fabric, pattern):
    return wait_for(lambda: re.search(pattern, fabric.opensm_log()))
