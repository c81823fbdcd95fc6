"""The names that scripts depend on. A release may add to these lists, and never takes away."""

import json
import re
import time

import pytest

from support.findings import KINDS, check_source, planted
from support.paths import MADLOOM

FABRIC = ("-t --topology --node-name-map --sm --sa --sm-host --sm-arg --sm-timeout --pcap --seed "
          "--timing")
OUTPUT = "--format --json -o --output --node-name-map"
PORT, TRIES, EMBEDDED = "-C --Ca -P --Port", "-t --timeout --retries", "--topology --host"
TOOL = f"{PORT} -y --m_key {TRIES} {EMBEDDED}"
OPTIONS = {
    "run": f"{FABRIC} --host --intercept --dir",
    "serve": f"{FABRIC} --detach --dir",
    "exec": "--host --intercept --dir",
    "rsh": "--dir",
    "status": "--json --dir",
    "stop": "--dir",
    "sysfs": "--host --dir",
    "ctl": "--dir",
    "trace": "--host --dir",
    "topo": f"{OUTPUT} --diff",
    "ports": f"--json {PORT} {EMBEDDED}",
    "discover": f"{OUTPUT} --diff --window {TOOL}",
    "counters": f"{OUTPUT} --all --every --count --window --pkey {TOOL}",
    "check": f"{OUTPUT} --all --expect --interval --threshold --skip --ignore --window --pkey "
             f"--since --report {TOOL}",
    "routes": "--json -o --output --node-name-map --through --diff --from --to --window --pkey "
              f"{TOOL}",
    "snapshot": f"--anonymize --from -o --output --node-name-map --window --pkey {TOOL}",
    "query": f"--list --json --class --smkey --pkey {TOOL}",
    "join": f"--state --force {PORT} {TRIES}",
}
# Those of ssh, as far as they are among EVERY_OPTION.
IGNORED = {"rsh": "-C -D -G -P -l -o -t -y"}
EVERY_OPTION = sorted(set(" ".join(OPTIONS.values()).split()) | {"-D", "-G", "-l"})

CTL_VERBS = """link down, link up, link remove, link add, link rate, node down, node up, node mute
    node unmute, node describe, node add, device remove, device add, device set, sm stop, sm start
    sm restart, counter set, counter add, counter rate, traffic, trap, route, wait, fault drop
    fault duplicate, fault reorder, fault delay, fault status, fault list, fault clear"""

COUNTERS = """
    transmit_bytes receive_bytes transmit_packets receive_packets unicast_transmit_packets
    unicast_receive_packets multicast_transmit_packets multicast_receive_packets symbol_errors
    link_error_recoveries link_downed receive_errors receive_remote_physical_errors
    receive_switch_relay_errors transmit_discards transmit_constraint_errors
    receive_constraint_errors local_link_integrity_errors excessive_buffer_overrun_errors
    vl15_dropped transmit_wait qp1_dropped
""".split()
SWEEP = "timestamp_seconds duration_seconds unanswered_nodes unanswered_links unanswered_ports"
TWICE = ["--every", 0.01, "--count", 2]


@pytest.fixture(scope="module")
def fabric(module_madloom):
    return module_madloom.serve()


def assert_keys(found, names):
    assert sorted(found) == sorted(names.split())


def test_commands(madloom):
    assert re.findall(r"^  (\w+)  +\w", madloom.output("--help"), re.M) == list(OPTIONS)


@pytest.mark.parametrize("command", OPTIONS)
def test_options_are_those_in_the_help(madloom, command):
    heads = re.findall(r"^  (?:(-\w), |    )(--[\w-]+)",
                       madloom.output(command, "--help").partition("Options:")[2], re.M)
    assert_keys([name for head in heads for name in head if name], f"{OPTIONS[command]} -h --help")

    # The last argument keeps a command from starting, whether or not the option takes a value.
    def is_known(option):
        refusal = madloom.call(command, option, "-_", "-_").stderr
        return f"unknown option {option};" not in refusal and "abbreviation" not in refusal

    assert_keys(filter(is_known, EVERY_OPTION), f"{OPTIONS[command]} {IGNORED.get(command, '')}")


def test_status_keys(fabric):
    status = fabric.status()
    held = "agents sends mads address_handles qps cqs regions cm_ids"
    assert_keys(status, "pid directory node_count lost_mads sm live clients")
    assert_keys(status["sm"], "kind pid node")
    assert_keys(status["live"], f"clients {held}")
    assert_keys(status["clients"][0], f"pid command node device port kind unread {held}")


def test_status_names_no_node_for_a_manager_that_is_not_there(madloom):
    assert madloom.serve("--sm", "none").status()["sm"] == {
        "kind": "none", "pid": None, "node": None}


def test_status_says_whether_the_built_in_sa_runs(madloom):
    assert madloom.serve("--sm", "static", "--sa").status()["sm"]["sa"] == "running"


def test_ports_keys(fabric):
    found = json.loads(fabric.exec(MADLOOM, "ports", "--json"))
    assert_keys(found, "ports")
    assert_keys(found["ports"][0], "device port state physical_state rate lid lmc sm_lid "
                                   "link_layer port_guid node_guid node address")


def test_query_keys(fabric):
    assert_keys(json.loads(fabric.exec(MADLOOM, "query", "--json", "NodeRecord")), "records")


def test_counters_keys(fabric):
    began = time.time()
    found = json.loads(fabric.exec(MADLOOM, "counters", "--json", *TWICE).splitlines()[1])
    assert_keys(found, f"{SWEEP} ports")
    assert began < found["timestamp_seconds"] < time.time() + 0.001
    port = found["ports"][0]
    assert_keys(port, "node_guid node port lid up peer counters saturated per_second reset")
    assert_keys(port["peer"], "node_guid node port")
    assert set(port["per_second"]) == set(port["counters"]) <= set(COUNTERS)


def test_counters_columns(fabric):
    once = ["timestamp_seconds", "node_guid", "node", "port", "lid", "peer_node_guid", "peer",
            "peer_port", *COUNTERS, "saturated"]
    repeated = [*once, *(f"{key}_per_second" for key in COUNTERS), "reset"]
    for options, columns in (([], once), (TWICE, repeated)):
        lines = fabric.exec(MADLOOM, "counters", "--format", "csv", *options).splitlines()
        assert lines[0].split(",") == [*columns, "up"]
        assert {line.count(",") for line in lines} == {len(columns)}


def test_counters_metrics(fabric):
    text = fabric.exec(MADLOOM, "counters", "--format", "prometheus")
    gauges = "up answered peer_answered rate_bytes_per_second saturated"
    assert dict(re.findall(r"^# TYPE infiniband_(\w+) (\w+)", text, re.M)) == {
        **{f"port_{key}_total": "counter" for key in COUNTERS},
        **{f"port_{name}": "gauge" for name in gauges.split()},
        **{f"sweep_{name}": "gauge" for name in ["nodes", *SWEEP.split()]}}
    assert {tuple(re.findall(r'(\w+)="', labels)) for labels in re.findall(r"{.*}", text)} == {
        ("guid", "node", "port", "peer")}


def test_check_keys(madloom):
    verdict = check_source(madloom, planted(madloom, "fattree:4,2", "link rate leaf1:2 1xHDR"))
    assert_keys(verdict.json, "timestamp_seconds node_count link_count error_count "
                              "warning_count ignored_places not_checked findings")
    finding = verdict.finding("link_degraded")
    assert_keys(finding, "kind severity message advice places")
    assert_keys(finding["places"][0], "node_guid node port peer detail directed_route")
    assert_keys(finding["places"][0]["peer"], "node_guid node port")


def test_check_metrics(fabric):
    text = fabric.exec(MADLOOM, "check", "--format", "prometheus")
    assert dict(re.findall(r"^# TYPE infiniband_check_(\w+) (\w+)", text, re.M)) == dict.fromkeys(
        ["findings", "places", "not_checked", "timestamp_seconds"], "gauge")
    assert set(re.findall(r'{kind="(\w+)",severity="(\w+)"}', text)) == {
        (kind, severity) for kind in KINDS for severity in ("error", "warning")}


def test_routes_keys(fabric):
    def routes(*options):
        return json.loads(fabric.exec(MADLOOM, "routes", "--json", *options))

    found = routes()
    assert_keys(found, "pairs unreachable unreachable_examples unknown inactive_ports hops "
                       "credit_loop credit_loop_assumes_one_sl multicast balance")
    assert_keys(found["multicast"], "groups unknown unreached loops")
    assert_keys(found["balance"][0], "tier direction link_count least most total busiest")
    assert_keys(found["balance"][0]["busiest"][0], "node_guid node port peer pairs")
    found = routes("--from", "host001", "--to", "host008")
    assert_keys(found, "from to lid arrives path")
    assert_keys(found["path"][0], "node_guid node port peer rate errors")
    found = routes("--through", "leaf1:3")
    assert_keys(found, "through")
    assert_keys(found["through"][0], "node_guid node port peer pairs sources destinations")


def test_cable_columns(madloom):
    assert madloom.output("topo", "fattree:4,2", "--format", "csv").splitlines()[0] == (
        "from,from_port,to,to_port,rate,from_type,from_node_id,to_type,to_node_id")


@pytest.mark.parametrize("command, option, values", [
    ("topo", "--format", "summary ibnetdiscover json csv slurm dot svg"),
    ("discover", "--format", "summary ibnetdiscover json csv slurm dot svg"),
    ("counters", "--format", "table json csv prometheus"),
    ("check", "--format", "text json prometheus"),
    ("run", "--intercept", "auto libc syscalls")])
def test_values_of_options(madloom, command, option, values):
    assert set(values.split()) <= set(re.findall(r"\w+", madloom.call(command, option, "?").stderr))


def test_verbs_of_ctl(madloom):
    fabric = madloom.serve("--sm", "static")
    for verb in CTL_VERBS.replace("\n", ",").split(","):
        refusal = madloom.call("ctl", "--dir", fabric.directory, *verb.split(), "?", "?", "?")
        unknown = madloom.call("ctl", "--dir", fabric.directory, *verb.split()[:-1], "?", "?", "?")
        assert refusal.stderr.replace(verb.split()[-1], "?") != unknown.stderr, verb


def test_routes_diff_keys(fabric):
    fabric.exec(MADLOOM, "snapshot", "-o", "earlier")
    found = json.loads(fabric.exec(MADLOOM, "routes", "--json", "--diff", "earlier"))
    assert_keys(found, "pairs unknown moved lost gained gone_hosts new_hosts")
    for key in ("moved", "lost", "gained"):
        assert_keys(found[key], "pairs sources destinations")
