"""OpenSM's optional features work, as the stock tools see them."""

import itertools
import os
import re
import signal
from collections import Counter

import pytest

from support import parse
from support.checks import assert_has
from support.lab import ALPHA0, ALPHA1, BETA, CORE, EDGE, PORTS, RELIC, STORE2
from support.paths import LAB
from support.processes import wait_for

# Their defaults are the host's own, in /etc/opensm.
POLICY_FILES = ["partition_config_file", "prefix_routes_file", "per_module_logging_file"]
QUICK_TO_NOTICE = {"sweep_interval": 1, "sminfo_polling_timeout": 300, "polling_retry_number": 3}


class Manager:
    """An OpenSM as a user starts it, with @settings in its configuration file."""

    _serials = itertools.count()

    def __init__(self, fabric, host, **settings):
        self.directory = fabric.directory.parent / f"opensm{next(self._serials)}"
        self.directory.mkdir()
        self._log = self.directory / "log"
        self._log.touch()
        policy = self.directory / "policy"
        policy.write_text("qos-ulps\ndefault : 0\nend-qos-ulps\n")
        settings = {name: self.directory / "absent" for name in POLICY_FILES} | {
            "log_file": self._log, "force_log_flush": "TRUE", "dump_files_dir": self.directory,
            "qos_policy_file": policy,
        } | settings
        config = self.directory / "opensm.conf"
        config.write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        self.process = fabric.start("opensm", "-F", config, host=host)

    def log(self):
        return self._log.read_text(errors="replace")

    def wait_until_logged(self, text):
        wait_for(lambda: text in self.log())
        return self

    def signal(self, number):
        os.kill(self.process.pid, number)


def manage(fabric, host=None, **settings):
    return Manager(fabric, host, **settings).wait_until_logged("SUBNET UP")


@pytest.fixture
def lab(madloom):
    return madloom.serve("-t", LAB, "--sm", "none")


@pytest.fixture
def tree(madloom):
    return madloom.serve("-t", "fattree:4,3", "--sm", "none")


def port_info(fabric, *address):
    return parse.fields(fabric.exec("smpquery", "portinfo", *address))


def state_at(fabric, port):
    result = fabric.start("sminfo", port.lid, host="store").finish()
    return parse.sminfo(result.stdout)[2] if result.status == 0 else None


def assert_becomes_master(fabric, master):
    """Every port comes to name it, and its SA to answer."""
    wait_for(lambda: state_at(fabric, master) == "MASTER")
    for port in PORTS:
        wait_for(lambda: port_info(fabric, port.lid, port.number)["SMLid"] == str(master.lid))
    wait_for(lambda: len(parse.sa_records(fabric.start("saquery", "NR", host="relic")
                                          .finish().stdout)) == len(PORTS))


def test_master_hands_over_to_a_higher_priority(lab):
    manage(lab, ALPHA0.node, sm_priority=1, **QUICK_TO_NOTICE)
    assert_becomes_master(lab, ALPHA0)

    Manager(lab, BETA.node, sm_priority=9, **QUICK_TO_NOTICE)
    assert_becomes_master(lab, BETA)
    wait_for(lambda: state_at(lab, ALPHA0) == "STANDBY")


def test_standby_takes_over_from_a_killed_master(lab):
    master = manage(lab, ALPHA0.node, sm_priority=9, **QUICK_TO_NOTICE)
    Manager(lab, BETA.node, sm_priority=1, **QUICK_TO_NOTICE)
    wait_for(lambda: state_at(lab, BETA) == "STANDBY")

    master.signal(signal.SIGKILL)
    assert_becomes_master(lab, BETA)
    assert "IsSM\n" not in lab.exec("smpquery", "portinfo", ALPHA0.lid, 1)

    lab.ctl("link", "down", "edge:2")
    lab.ctl("link", "up", "edge:2")
    wait_for(lambda: port_info(lab, EDGE.lid, 2)["LinkState"] == "Active")


def test_sminfo_disables_a_standby_and_wakes_it(lab):
    manage(lab, ALPHA0.node, sm_priority=9)
    Manager(lab, BETA.node, sm_priority=1)
    wait_for(lambda: state_at(lab, BETA) == "STANDBY")
    # Only one who says it is a master is obeyed.
    master, disable, standby = 3, 3, 4
    for order, state in [(disable, "NOTACT"), (standby, "STANDBY")]:
        lab.exec("sminfo", "--state", master, BETA.lid, order)
        wait_for(lambda: state_at(lab, BETA) == state)


def test_second_manager_on_a_port_is_refused(lab):
    first = manage(lab, ALPHA0.node)
    second = Manager(lab, ALPHA0.node)
    result = second.process.wait()
    assert "Perhaps another instance of OpenSM is already running" in result.stdout + result.stderr
    # Its agent for SMPs is refused, since the first one has the methods.
    assert "ERR 5426" in second.log()

    assert state_at(lab, ALPHA0) == "MASTER"
    assert "IsSM\n" in lab.exec("smpquery", "portinfo", ALPHA0.lid, 1)
    assert parse.opensm_errors(first.log()) == []


def read_routes(fabric):
    """Return each host's LID, and a function that lists the nodes from a host to a LID."""
    links = parse.iblinkinfo(fabric.exec("iblinkinfo", "--line"))
    _, *parts = re.split(r"^Unicast lids .*\((.*)\):$", fabric.exec("dump_fts"), flags=re.M)
    tables = dict(zip(parts[::2], map(parse.ibroute, parts[1::2])))
    hosts = {record["NodeDescription"]: int(record["lid"])
             for record in parse.sa_records(fabric.exec("saquery", "NR"))
             if record["node_type"] == "Channel Adapter"}

    def route(source, lid):
        nodes = [links[source, 1][0]]
        while nodes[-1] in tables and len(nodes) <= len(tables):
            nodes.append(links[nodes[-1], tables[nodes[-1]][lid]][0])
        return nodes

    return hosts, route


@pytest.mark.parametrize("engine", ["ftree", "updn", "dfsssp"])
def test_routing_engine_joins_every_pair_of_hosts(tree, tmp_path, engine):
    cores = re.findall(r'(0x\w+) ports \d+ "core', tree.exec("ibswitches"))
    (tmp_path / "roots").write_text("".join(f"{guid}\n" for guid in cores))
    settings = {"updn": {"root_guid_file": tmp_path / "roots"}, "dfsssp": {"qos": "TRUE"}}
    manager = manage(tree, routing_engine=f"{engine},no_fallback", **settings.get(engine, {}))
    assert f"{engine} tables configured on all switches" in manager.log()
    assert parse.opensm_errors(manager.log()) == []

    hosts, route = read_routes(tree)
    routes = {(source, target): route(source, hosts[target])
              for source, target in itertools.permutations(hosts, 2)}
    assert all(nodes[-1] == target for (_, target), nodes in routes.items())
    # Of a host's 15 peers, one shares its leaf and two more its pod.
    assert Counter(len(nodes) - 1 for nodes in routes.values()) == {1: 16, 3: 32, 5: 192}

    (source, target), nodes = max(routes.items(), key=lambda item: len(item[1]))
    hops = parse.ibtracert(tree.exec("ibtracert", hosts[source], hosts[target]))
    assert [node for _, node, _ in hops] == nodes


def test_lmc_gives_each_host_four_lids_on_different_routes(tree):
    assert parse.opensm_errors(manage(tree, lmc=2).log()) == []
    hosts, route = read_routes(tree)
    source, *_, target = sorted(hosts)
    lids = range(hosts[target], hosts[target] + 4)
    assert all(lid % 4 == 0 for lid in hosts.values())

    (device,) = parse.ibstat(tree.exec("ibstat", host=target)).values()
    assert_has(device[1], {"Base lid": str(lids[0]), "LMC": "2"})
    for lid in lids:
        assert tree.exec("smpquery", "nodedesc", lid, host=source).rstrip().endswith(target)
        assert parse.fields(tree.exec("perfquery", lid, 1, host=source))["PortSelect"] == "1"
    assert len({tuple(route(source, lid)) for lid in lids}) > 1
    paths = parse.sa_records(tree.exec(
        "saquery", "--sgid-to-dgid", "-".join(tree.exec("ibaddr", host=host).split()[1]
                                              for host in (source, target))))
    assert {int(path["dlid"]) for path in paths} == set(lids)


def table_rows(text, label):
    return [[int(cell, 0) for cell in row.split("|")[1:-1]]
            for row in re.findall(rf"^{label}.*", text, re.M)]


@pytest.mark.parametrize("optimized", ["FALSE", "TRUE"], ids=["port by port", "all ports at once"])
def test_qos_programs_the_tables_of_every_kind_of_port(lab, optimized):
    adapter_map, switch_map = [3, 2, 1, 0] * 4, [1, 1, 2, 2] * 4
    manager = manage(lab, qos="TRUE", use_optimized_slvl=optimized, qos_high_limit=6,
                     qos_vlarb_low="0:10,1:20,2:30", qos_vlarb_high="3:40",
                     qos_sl2vl=",".join(map(str, switch_map)),
                     qos_ca_sl2vl=",".join(map(str, adapter_map)))
    assert parse.opensm_errors(manager.log()) == []

    assert table_rows(lab.exec("smpquery", "sl2vl", STORE2.lid), "ports") == [adapter_map]
    assert table_rows(lab.exec("smpquery", "sl2vl", CORE.lid, 3), "ports") == [switch_map] * 9
    for address in ([STORE2.lid, 2], [CORE.lid, 3]):
        text = lab.exec("smpquery", "vlarb", *address)
        assert table_rows(text, "VL ") == [[0, 1, 2] + [0] * 5, [3] + [0] * 7]
        assert table_rows(text, "WEIGHT") == [[10, 20, 30] + [0] * 5, [40] + [0] * 7]
        assert port_info(lab, *address)["VLHighLimit"] == "6"


def test_qos_policy_chooses_the_sl_that_traffic_uses(lab, tmp_path):
    policy = tmp_path / "policy"
    policy.write_text(f"qos-ulps\ndefault : 0\nany, target-port-guid {BETA.guid:#x} : 5\n"
                      "end-qos-ulps\n")
    manage(lab, qos="TRUE", qos_policy_file=policy)
    path = parse.fields(lab.exec("saquery", "--src-to-dst", f"{RELIC.lid}:{BETA.lid}"))
    assert path["sl"] == "0x5"

    lab.exec("perfquery", "-G", hex(BETA.guid), host="relic")
    assert parse.fields(lab.exec("perfquery", "--xmtsl", CORE.lid, 3))["XmtDataSL5"] == "144"


def pkeys(fabric, *address):
    return set(re.findall(r"0x\w+", fabric.exec("smpquery", "pkeys", *address))) - {"0x0000"}


def test_partitions_keep_limited_members_apart(lab, tmp_path):
    partitions = tmp_path / "partitions"
    default = "Default=0x7fff : ALL=limited, SELF=full;\n"
    partitions.write_text(f"{default}blue=0x12 : {BETA.guid:#x}=full, {STORE2.guid:#x}=limited;\n")
    manager = manage(lab, partition_config_file=partitions)
    assert parse.opensm_errors(manager.log()) == []

    assert pkeys(lab, BETA.lid) == pkeys(lab, CORE.lid, 3) == {"0x7fff", "0x8012"}
    assert pkeys(lab, STORE2.lid) == pkeys(lab, EDGE.lid, 1) == {"0x7fff", "0x0012"}
    second_key = "/sys/class/infiniband/mlx5_0/ports/1/pkeys/1"
    assert lab.exec("cat", second_key, host="beta") == "0x8012\n"
    paths = [parse.sa_records(lab.exec("saquery", "--src-to-dst", f"{BETA.lid}:{port.lid}"))
             for port in (STORE2, RELIC)]
    assert [[path["pkey"] for path in found] for found in paths] == [["0x8012"], []]

    assert lab.start("perfquery", "-t", 50, RELIC.lid, 1, host="beta").finish().status != 0
    assert int(parse.fields(lab.exec("perfquery", EDGE.lid, 2))["PortXmitConstraintErrors"]) > 0
    assert parse.fields(lab.exec("perfquery", RELIC.lid, 1))["PortSelect"] == "1"

    partitions.write_text(default)
    manager.signal(signal.SIGHUP)
    wait_for(lambda: pkeys(lab, BETA.lid) == {"0x7fff"})


def test_perfmgr_logs_errors_and_clears_a_counter_before_it_saturates(lab):
    manager = manage(lab, perfmgr="TRUE", perfmgr_sweep_time_s=1)

    def has_noticed_an_error():
        """It reports only what has grown since its first reading of the port."""
        lab.ctl("counter", "add", "core:2", "PortRcvErrors", 1)
        return re.search(r'PortRcvErrors : \d+ : node "core"', manager.log())

    wait_for(has_noticed_an_error)

    lab.ctl("counter", "set", "core:2", "SymbolErrorCounter", 60000)
    wait_for(lambda: parse.fields(lab.exec("perfquery", CORE.lid, 2))["SymbolErrorCounter"] == "0")
    manager.wait_until_logged(
        f'SymbolErrorCounter : 60000 : node "core" (NodeGUID: {CORE.guid:#x}) : port 2 ')


def test_congestion_control_configures_switches_and_adapters(lab):
    manager = manage(lab, congestion_control="TRUE", cc_key="0x55",
                     cc_sw_cong_setting_control_map="0x14", cc_sw_cong_setting_threshold=9,
                     cc_sw_cong_setting_marking_rate=77, cc_ca_cong_setting_control_map=2,
                     cc_ca_cong_setting_ccti_timer="1 150", cc_cct="0:0,1:5,2:9")
    assert parse.opensm_errors(manager.log()) == []
    assert_has(parse.fields(lab.exec("ibccquery", "SS", EDGE.lid)),
               {"Threshold": "0x09", "Marking_Rate": "77"})
    assert re.findall(r"Timer:\.+(\d+)", lab.exec("ibccquery", "CS", ALPHA1.lid))[:3] == [
        "0", "150", "0"]
    assert re.findall(r"Multiplier:\.+(\d+)", lab.exec("ibccquery", "CT", ALPHA1.lid)) == [
        "0", "5", "9"]
