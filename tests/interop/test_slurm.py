"""`--format slurm`, with Slurm's controller as the judge."""

import contextlib
import getpass
import re
import socket
import subprocess

from support.clients import LOOPBACK_NAME
from support.processes import Process, is_alive, wait_for
from support.topologies import write

SETTINGS = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
AuthType=auth/none
CredType=cred/none
MailProg=/bin/true
StateSaveLocation={home}
SlurmctldPidFile={home}/slurmctld.pid
TopologyPlugin=topology/tree
PartitionName=all Nodes=ALL
"""


def judged(madloom, source, hosts):
    """Map each switch that Slurm shows to its level and to the hosts below it."""
    madloom.output("topo", source, "--format", "slurm", "-o", "topology.conf")
    with socket.socket() as controller, socket.socket() as nodes:
        for each in (controller, nodes):
            each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, each is controller)
            each.bind(("127.0.0.1", 0))
        # Both stay bound, so that no other program gets a port that Slurm connects to.
        ports = [each.getsockname()[1] for each in (controller, nodes)]
        settings = write(madloom, "slurm.conf", SETTINGS.format(
            ports=ports, user=getpass.getuser(), home=madloom.home) + "".join(
            f"NodeName={host} NodeAddr=127.0.0.1\n" for host in hosts))
        environment = {**madloom.environment, "SLURM_CONF": str(settings),
                       "LD_PRELOAD": str(LOOPBACK_NAME)}

        def scontrol(*words):
            return subprocess.run(["scontrol", *words], env=environment, text=True, check=True,
                                  capture_output=True).stdout

        with contextlib.closing(Process(["/usr/sbin/slurmctld", "-D", "-i"], env=environment,
                                        cwd=madloom.home)) as daemon:
            wait_for(lambda: is_listening(ports[0]) or not is_alive(daemon.pid))
            assert is_alive(daemon.pid), daemon.stderr
            shown = scontrol("show", "topology")
            assert not re.search(r"(?i)(error|warning|fatal).*(switch|topology)", daemon.stderr)
        return {name: (int(level), set(scontrol("show", "hostnames", below).split()))
                for name, level, below
                in re.findall(r"SwitchName=(\S+) Level=(\d+) .*?Nodes=(\S+)", shown)}


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def lines(madloom, source):
    return madloom.output("topo", source, "--format", "slurm").splitlines()[1:]


def test_lists_are_folded(madloom):
    assert lines(madloom, "fattree:4,2,2") == [
        "SwitchName=leaf1 Nodes=host[001-002]", "SwitchName=leaf2 Nodes=host[003-004]",
        "SwitchName=spine1 Switches=leaf[1-2]", "SwitchName=spine2 Switches=leaf[1-2]"]


def test_slurm_shows_three_tiers(madloom):
    hosts = {f"host{i:03}" for i in range(1, 17)}
    shown = judged(madloom, "fattree:4,3", hosts)
    assert sorted((level, len(below)) for level, below in shown.values()) == (
        [(0, 2)] * 8 + [(1, 4)] * 8 + [(2, 16)] * 4)
    assert shown["pod1-leaf1"] == (0, {"host001", "host002"})
    assert shown["core1"] == (2, hosts)


def test_a_host_is_below_one_leaf_and_with_its_unit_though_a_rail_is_down(madloom):
    hosts = {f"gpu{i:03}" for i in range(1, 9)}
    rows = madloom.output("topo", "rail:8,2,8", "--format", "csv").splitlines(keepends=True)
    plan = write(madloom, "plan", "".join(row for row in rows if "gpu002 mlx5_0" not in row))
    shown = judged(madloom, plan, hosts)
    assert {name: below for name, (level, below) in shown.items() if not level} == {
        "unit1-rail1": set(sorted(hosts)[:4]), "unit2-rail0": set(sorted(hosts)[4:])}
    assert hosts in [below for _, below in shown.values()]


def test_hosts_are_listed_on_the_plane_with_the_most_cables(madloom):
    plan = write(madloom, "plan", "from,from_port,to,to_port\n" + "".join(
        f"storage-sw,{i},n{i},mlx5_0\nleaf{i},1,n{i},mlx5_1\nleaf{i},2,n{i},mlx5_2\n"
        f"leaf{i},9,spine,{i}\n" for i in (1, 2)))
    assert lines(madloom, plan) == ["SwitchName=leaf1 Nodes=n1", "SwitchName=leaf2 Nodes=n2",
                                    "SwitchName=spine Switches=leaf[1-2]"]


def test_a_fabric_without_tiers_gets_a_top(madloom):
    hosts = {f"host{i:03}" for i in range(1, 10)}
    shown = judged(madloom, "torus:3x3", hosts)
    assert shown.pop("plane1.top") == (1, hosts)
    assert [level for level, _ in shown.values()] == [0] * 9


def test_a_long_chain_is_not_deeper_than_slurm_allows(madloom):
    plan = write(madloom, "plan", "from,from_port,to,to_port\nsw0,3,a,1\nsw60,3,b,1\n" +
                 "".join(f"sw{i},1,sw{i + 1},2\n" for i in range(60)))
    assert judged(madloom, plan, "ab")["plane1.top"] == (1, {"a", "b"})


def test_awkward_names_and_hosts_on_a_spine(madloom):
    on_leaf = ["n1.example.org HCA-1", "n1.example.org HCA-2", "n2", "SAT111092710053 ibp1s0",
               "SAT111092710054 ibp1s0", "localhost mlx5_0", "a[1] mlx5_0", "x=y#\\",
               "MT4123 ConnectX6 Mellanox Technologies", "Mellanox Technologies Aggregation Node"]
    leaves = ["MF0;leaf 1:MQM8700/U1", "Quantum", "Quantum", "MF0;c:MCS8500/L01/U2", "idle"]
    rows = [f"{leaves[0]},{port},switch,l0,{name},1" for port, name in enumerate(on_leaf, 1)]
    rows += [f"{leaves[leaf]},{i + 1},switch,l{leaf},m{leaf}{i},1"
             for leaf in (1, 2, 3) for i in range(5)]
    rows += [f"{name},{20 + spine},switch,l{leaf},spine{spine},{leaf + 1}"
             for leaf, name in enumerate(leaves) for spine in (1, 2)]
    plan = write(madloom, "plan", "\n".join(
        ["from,from_port,from_type,from_node_id,to,to_port", *rows, "spine1,9,,,ufm,1"]))
    first = {"n1", "n2", "SAT111092710053", "SAT111092710054"}
    hosts = first | {"ufm"} | {f"m{leaf}{i}" for leaf in (1, 2, 3) for i in range(5)}
    shown = judged(madloom, plan, hosts)
    assert shown.pop("leaf_1") == (0, first)
    assert shown.pop("spine1.hosts") == (0, {"ufm"})
    assert shown.pop("spine1") == (1, hosts)
    assert shown.pop("spine2") == (1, hosts - {"ufm"})
    assert shown.pop("c_L01_U2")[0] == 0
    assert [bool(re.fullmatch(r"0x\w{16}\.switch", name)) for name in shown] == [True, True]
    assert sum(line.startswith("# Left out") for line in lines(madloom, plan)) == 4
