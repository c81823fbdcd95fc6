"""No program of the stock packages goes untested without a reason."""

import subprocess
from pathlib import Path

import pytest

LEFT_OUT = {
    "ibdiagpath": "misreads every table that ibis hands it, by one entry",
    "ibdiagui": "needs a display",
    "ibis": "is the Tcl shell under ibdiagnet",
    "ibdmchk": "reads files only",
    "ibdmsh": "reads files only",
    "ibdmtr": "reads files only",
    "ibnlparse": "reads files only",
    "ibtopodiff": "reads files only",
}


@pytest.mark.parametrize("package", ["infiniband-diags", "ibutils"])
def test_every_program_is_run_by_a_test(package):
    files = subprocess.check_output(["dpkg", "-L", package], text=True).splitlines()
    programs = {path.name for path in map(Path, files) if path.parent.name in ("bin", "sbin")}
    here = Path(__file__)
    tests = "".join(path.read_text() for path in here.parent.glob("test_diag*.py") if path != here)
    assert programs
    assert {name for name in programs if f'"{name}"' not in tests} == programs & set(LEFT_OUT)
