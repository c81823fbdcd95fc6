"""ibccquery prints what ibccconfig has set."""

import re

import pytest

from support import parse
from support.checks import assert_has
from support.lab import BETA, CORE, EDGE
from support.paths import LAB
from support.processes import wait_for


@pytest.fixture
def lab(madloom):
    return madloom.serve("-t", LAB, "--sm", "static")


def numbers(text):
    return {name: int(value, 16 if name.endswith("_Mask") else 0)
            for name, value in parse.fields(text).items() if not name.endswith(("GID", "PortMap"))}


def query(fabric, *arguments):
    return numbers(fabric.exec("ibccquery", *arguments))


def rows(fabric, *arguments):
    """The values of each paragraph after the first."""
    _, *paragraphs = fabric.exec("ibccquery", *arguments).strip().split("\n\n")
    return [tuple(numbers(paragraph).values()) for paragraph in paragraphs]


def fails(fabric, *command):
    return fabric.start(*command).finish().status != 0


def test_agent_describes_itself(lab):
    assert_has(query(lab, "ClassPortInfo", BETA.lid), {"BaseVersion": 1, "ClassVersion": 2})
    assert query(lab, "CongestionInfo", BETA.lid) == {"CongestionInfo": 0, "ControlTableCap": 2}
    assert query(lab, "CongestionInfo", CORE.lid) == {"CongestionInfo": 0, "ControlTableCap": 0}


@pytest.mark.parametrize("port, expected", [
    (CORE, {"LogType": 1, "LogEventsCounter": 0}),
    (BETA, {"LogType": 2, "ThresholdEventCounter": 0}),
], ids=["switch", "adapter"])
def test_log_is_empty_and_bears_the_time(lab, port, expected):
    before = query(lab, "Timestamp", port.lid)["Timestamp"]
    log = query(lab, "CongestionLog", port.lid)
    after = query(lab, "Timestamp", port.lid)["Timestamp"]
    assert_has(log, expected)
    assert 0 < (log["CurrentTimeStamp"] - before) % 2**32 < (after - before) % 2**32


@pytest.mark.parametrize("control_map, changed", [
    (0x01, {"Victim_Mask": 0x22}),
    (0x02, {"Credit_Mask": 0x44}),
    (0x04, {"Threshold": 2, "Packet_Size": 3}),
    (0x08, {"CS_Threshold": 4, "CS_ReturnDelay": 2 << 14 | 5}),
    (0x10, {"Marking_Rate": 6}),
])
def test_switch_takes_only_what_the_control_map_selects(lab, control_map, changed):
    lab.exec("ibccconfig", "SS", CORE.lid, 0x1f, "0x1fe", "0x18", 15, 8, 9, "1:10", 300)
    first = {"Control_Map": 0x1f, "Victim_Mask": 0x1fe, "Credit_Mask": 0x18, "Threshold": 15,
             "Packet_Size": 8, "CS_Threshold": 9, "CS_ReturnDelay": 1 << 14 | 10,
             "Marking_Rate": 300}
    assert query(lab, "SS", CORE.lid) == first

    lab.exec("ibccconfig", "SS", CORE.lid, control_map, "0x22", "0x44", 2, 3, 4, "2:5", 6)
    assert query(lab, "SS", CORE.lid) == first | changed
    assert query(lab, "SS", EDGE.lid) == dict.fromkeys(first, 0)


def test_switch_keeps_a_setting_for_each_port(lab):
    lab.exec("ibccconfig", "SP", CORE.lid, 3, 1, 0, 7, 16, 500)
    lab.exec("ibccconfig", "SP", CORE.lid, 8, 1, 1, 2, 4, 600)
    assert query(lab, "SP", CORE.lid, 3) == {"Valid": 1, "Control_Type": 0, "Threshold": 7,
                                             "Packet_Size": 16, "Cong_Parm_Marking_Rate": 500}
    rates = re.findall(r"Marking_Rate:\.+(\d+)", lab.exec("ibccquery", "SP", CORE.lid))
    assert list(map(int, rates)) == [0, 0, 0, 500, 0, 0, 0, 0, 600]


def test_adapter_keeps_a_setting_for_each_sl(lab):
    lab.exec("ibccconfig", "CS", BETA.lid, 0, 0x0003, 150, 1, 2, 3)
    lab.exec("ibccconfig", "CS", BETA.lid, 1, 0x8002, 200, 4, 5, 6)
    assert_has(query(lab, "CS", BETA.lid), {"Port_Control": 1, "Control_Map": 0x8003})
    assert rows(lab, "CS", BETA.lid) == [(0, 150, 1, 2, 3), (1, 200, 4, 5, 6),
                                         *((sl, 0, 0, 0, 0) for sl in range(2, 15)),
                                         (15, 200, 4, 5, 6)]


def test_adapter_keeps_a_control_table_of_two_blocks(lab):
    table = [(index, index % 4, index * 3) for index in range(70)]
    words = [f"{shift}:{multiplier}" for _, shift, multiplier in table]
    lab.exec("ibccconfig", "CT", BETA.lid, 63, 0, *words[:64])
    lab.exec("ibccconfig", "CT", BETA.lid, 69, 1, *words[64:])
    assert fails(lab, "ibccconfig", "CT", BETA.lid, 128, 2, "0:1")
    assert rows(lab, "CT", BETA.lid) == table


def test_node_refuses_the_settings_of_the_other_kind(lab):
    assert fails(lab, "ibccquery", "SS", BETA.lid)
    assert fails(lab, "ibccquery", "CS", CORE.lid)


# A request with a bad key gets no answer, so this is how long its test waits.
BRIEFLY = ["-t", 50]


def test_key_guards_changes_and_counts_violations(lab):
    lab.exec("ibccconfig", "CK", BETA.lid, "0xabc", 0, 0, 9)
    assert query(lab, "CK", BETA.lid) == {"CC_Key": 0xabc, "CC_KeyProtectBit": 0,
                                          "CC_KeyLeasePeriod": 0, "CC_KeyViolations": 0}

    assert fails(lab, "ibccconfig", *BRIEFLY, "CS", BETA.lid, 0, 1, 150, 1, 2, 3)
    assert rows(lab, "CS", BETA.lid)[0] == (0, 0, 0, 0, 0)
    lab.exec("ibccconfig", "-c", "0xabc", "CK", BETA.lid, "0xabc", 0, 0, 1)
    assert query(lab, "CK", BETA.lid)["CC_KeyViolations"] > 0
    lab.exec("ibccconfig", "-c", "0xabc", "CK", BETA.lid, "0xabc", 0, 0, 0)
    assert query(lab, "CK", BETA.lid)["CC_KeyViolations"] == 0


def test_protected_key_guards_queries_too(lab):
    lab.exec("ibccconfig", "CK", BETA.lid, "0xabc", 1, 0, 0)
    assert fails(lab, "ibccquery", *BRIEFLY, "CK", BETA.lid)
    assert query(lab, "-c", "0xabc", "CK", BETA.lid)["CC_KeyProtectBit"] == 1


def test_protection_ends_with_the_lease(lab):
    lab.exec("ibccconfig", "CK", BETA.lid, "0xabc", 1, 1, 0)
    wait_for(lambda: not fails(lab, "ibccquery", *BRIEFLY, "CK", BETA.lid))
    found = query(lab, "CK", BETA.lid)
    assert_has(found, {"CC_Key": 0xabc, "CC_KeyProtectBit": 0, "CC_KeyLeasePeriod": 1})
    assert found["CC_KeyViolations"] > 0
