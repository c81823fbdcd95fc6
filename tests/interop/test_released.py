"""What a release has written opens whole in every later one, and its programs still work."""

import json
import re
import subprocess

import pytest

from support.paths import BUILD, IS_SANITIZED, ROOT

RELEASED = sorted(ROOT.glob("tests/topologies/released/*/*"))
RELEASES = {"0.1.0": "7db9810b6ef31bbe4fa29aa0d90928d26e8a661b"}


def assert_holds(new, old):
    """A later release may add keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_holds(new[key], value)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_released_file_is_read_as_its_release_read_it(madloom, path):
    result = madloom.call("topo", path, "--json")
    silent = f"madloom: some nodes were silent when {path} was made, and are left out with all " \
        "behind them\n"
    assert (result.status, result.stderr) == (0, silent * (" silence=" in path.read_text()))
    then = json.loads(path.with_suffix(".json").read_text())
    assert then.pop("version") and then["nodes"] and then["links"]
    assert_holds(json.loads(result.stdout), then)


def test_a_later_version_is_refused_and_not_misread(madloom):
    later = json.loads(RELEASED[0].read_text()) | {"version": 1000}
    (madloom.home / "later.json").write_text(json.dumps(later))
    result = madloom.call("topo", "later.json")
    assert (result.status, result.stdout) == (2, "") and "version" in result.stderr


@pytest.fixture(params=RELEASES)
def compile_released(request, madloom):
    """Builds a program from a release's own sources and headers, to run on today's library."""
    tree = madloom.home / "release"
    tree.mkdir()
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASES[request.param], "include",
                              "examples", "tests/contract", "tests/support"], capture_output=True)
    if archive.returncode:
        pytest.skip("this tree does not have the release in its history")
    subprocess.run(["tar", "-x", "-C", tree], input=archive.stdout, check=True)

    def build(pattern, *options):
        sources = [path for path in tree.glob(pattern) if path.name != "header_user.c"]
        subprocess.run(["cc", "-D_GNU_SOURCE", "-Iinclude", "-Itests", *sources, *options,
                        *["-fsanitize=address,undefined"] * IS_SANITIZED, f"-L{BUILD}/lib",
                        f"-Wl,-rpath,{BUILD}/lib", "-lmadloom", "-o", "program"],
                       cwd=tree, check=True)
        return tree / "program"

    return build


@pytest.mark.parametrize("provider", [[], ["umad"]], ids=["embedded", "umad"])
def test_a_releases_contract_still_holds(madloom, compile_released, provider):
    program = compile_released("tests/contract/*.c", "-lcmocka")
    result = madloom.call("run", "--sm", "static", "--", program, *provider)
    assert result.status == 0, result.stdout + result.stderr
    assert sum(map(int, re.findall(r"PASSED +\] (\d+)", result.stderr))) >= 50


def test_a_releases_example_still_runs(madloom, compile_released):
    assert madloom.output("run", "--sm", "static", compile_released("examples/node_info.c")) == (
        "node 0x0002c90300000001, ports: 1\n")
