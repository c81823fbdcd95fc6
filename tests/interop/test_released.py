"""What a release has written opens whole in every later one."""

import json

import pytest

from support.paths import ROOT

RELEASED = sorted(ROOT.glob("tests/topologies/released/*/*"))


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
    assert (result.status, result.stderr) == (0, "")
    then = json.loads(path.with_suffix(".json").read_text())
    assert then.pop("version") and then["nodes"] and then["links"]
    assert_holds(json.loads(result.stdout), then)


def test_a_later_version_is_refused_and_not_misread(madloom):
    later = json.loads(RELEASED[0].read_text()) | {"version": 1000}
    (madloom.home / "later.json").write_text(json.dumps(later))
    result = madloom.call("topo", "later.json")
    assert (result.status, result.stdout) == (2, "") and "version" in result.stderr
