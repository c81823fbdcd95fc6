"""Two containers that share a fabric's directory, and nothing else."""

import json
import os
import subprocess

import pytest

from support.processes import wait_for

UNSHARE = ["unshare", "--mount", "--pid", "--net", "--ipc", "--uts", "--mount-proc", "--kill-child",
           *([] if os.geteuid() == 0 else ["--map-root-user"])]


@pytest.fixture
def container(madloom):
    """Gives a command prefix. Each container has the volume at a path of its own."""
    probe = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)
    if probe.returncode:
        pytest.skip(f"namespaces are not permitted here: {probe.stderr.strip()}")
    (madloom.home / "volume").mkdir()

    def prefix(name):
        (madloom.home / name).mkdir(exist_ok=True)
        return [*UNSHARE, "sh", "-ec", """
            mount --bind volume "$0"
            mount -t tmpfs none volume
            MADLOOM_DIR=$PWD/$0/fabric exec "$@"
        """, name]

    return prefix


def test_one_container_serves_and_another_uses_and_stops_the_fabric(madloom, container):
    def client(*arguments):
        return madloom.start(*arguments, under=container("tests"))

    server = madloom.start("serve", under=container("server"))
    wait_for(lambda: client("ctl", "wait", "up").finish().status == 0)

    assert client("exec", "--", "saquery", "NR").output().count("NodeRecord dump") == 14
    client("ctl", "link", "down", "host002").output()
    assert "State: Down" in client("exec", "--host", "host002", "--", "ibstat").output()

    client("exec", "--", "ibping", "--Server")
    wait_for(lambda: None in [each["pid"] for each in
                              json.loads(client("status", "--json").output())["clients"]])

    client("stop").output()
    # Only a directory that the server has let go of can be served again.
    assert "host001" in client("run", "--dir", "tests/fabric", "--sm", "static", "--",
                               "ibhosts").output()
    assert server.wait().status == 0
