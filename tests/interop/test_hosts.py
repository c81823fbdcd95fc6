"""A program sees a host as it would see a real one: every adapter and port, and a live sysfs."""

import re
import urllib.request
from pathlib import Path

import pytest

from support import parse
from support.paths import LAB
from support.processes import wait_for

PORT = "/sys/class/infiniband/mlx5_0/ports/1"


@pytest.fixture
def lab(madloom):
    return madloom.serve("-t", LAB, "--sm", "static")


def sysfs(madloom, fabric, host):
    return Path(madloom.output("sysfs", "--dir", fabric.directory, "--host", host).strip())


def eight_adapters(path, names):
    switch = "".join(f'[{port}] "H-{port}"[1]\n' for port in range(1, 9))
    adapters = "".join(f'\ndevid=0x101b\nCa 1 "H-{port}" # "gpu01 {name}"\n[1] "S"[{port}]\n'
                       for port, name in enumerate(names, 1))
    path.write_text(f'Switch 8 "S"\n{switch}{adapters}')
    return path


def test_dual_port_adapter_shows_both_ports_and_each_has_its_own_cable(lab):
    device = parse.ibstat(lab.exec("ibstat", host="store"))["mlx4_0"]
    assert [(device[port]["State"], device[port]["Port GUID"]) for port in (1, 2)] == [
        ("Active", "0x0002c90300000211"), ("Active", "0x0002c90300000212")]
    for port, neighbour in ((1, "core"), (2, "edge")):
        assert lab.exec("smpquery", "-P", port, "-D", "nodedesc", f"0,{port}",
                        host="store").endswith(f".{neighbour}\n")


@pytest.mark.parametrize("names", [[f"mlx5_{n}" for n in range(8)],
                                   [f"HCA-{n + 1}" for n in range(8)]], ids=["mlx5_N", "HCA-N"])
def test_adapters_that_share_a_host_name_are_its_devices(madloom, tmp_path, names):
    fabric = madloom.serve("-t", eight_adapters(tmp_path / "gpu.topo", names), "--sm", "static")
    script = 'for name in $(ibstat -l); do echo "$name $(smpquery -C "$name" -D nodedesc 0)"; done'
    shown = re.findall(r"^(\S+) .*\.gpu01 (\S+)$", fabric.exec("sh", "-c", script, host="gpu01"),
                       re.M)
    assert shown == [(f"mlx5_{number}", name) for number, name in enumerate(names)]
    assert len(fabric.exec("ibstat", "-l", host=f"gpu01 {names[3]}").split()) == 1


def test_sysfs_follows_the_port_at_once(madloom, lab):
    plain = sysfs(madloom, lab, "beta") / PORT.removeprefix("/sys/")
    for change, state in (("down", "1: DOWN\n2: Polling\n"), ("up", "2: INIT\n5: LinkUp\n")):
        lab.ctl("link", change, "beta mlx5_0:1")
        assert (plain / "state").read_text() + (plain / "phys_state").read_text() == state
        assert lab.exec("cat", f"{PORT}/state", f"{PORT}/phys_state", host="beta") == state


def test_sysfs_counters_are_current_when_opened(madloom, lab):
    for value in (7, 300):
        lab.ctl("counter", "set", "beta mlx5_0:1", "SymbolErrorCounter", value)
        assert lab.exec("cat", f"{PORT}/counters/symbol_error", host="beta") == f"{value}\n"


def test_removed_device_leaves_sysfs_and_can_come_back(madloom, lab):
    assert lab.exec("ibstat", "-l", host="alpha").split() == ["mlx5_0", "mlx5_1"]
    lab.ctl("device", "remove", "alpha mlx5_0")
    assert lab.exec("ibstat", "-l", host="alpha").split() == ["mlx5_1"]
    lab.ctl("device", "add", "alpha mlx5_0")
    assert lab.exec("smpquery", "-C", "mlx5_0", "-D", "nodedesc", "0",
                    host="alpha").endswith(".alpha mlx5_0\n")


def test_node_exporter_reports_a_counter_that_was_set(madloom, lab):
    # env -i keeps the shim out, which a Go program would pass by in any case.
    exporter = lab.start("env", "-i", f"HOME={madloom.home}", "/usr/bin/prometheus-node-exporter",
                         "--path.sysfs", sysfs(madloom, lab, "store"),
                         "--web.listen-address=127.0.0.1:0", "--collector.disable-defaults",
                         "--collector.infiniband")
    address = wait_for(lambda: re.search(r"address=(127\.0\.0\.1:[1-9]\d*)", exporter.stderr))[1]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def metric(name):
        with direct.open(f"http://{address}/metrics") as page:
            return float(re.search(rf'^node_infiniband_{name}{{device="mlx4_0",port="2"}} (.*)$',
                                   page.read().decode(), re.M)[1])

    assert (metric("state_id"), metric("rate_bytes_per_second")) == (4, 5e9)
    for value in (41, 42):
        lab.ctl("counter", "set", "store mlx4_0:2", "LinkDownedCounter", value)
        wait_for(lambda: metric("link_downed_total") == value)
