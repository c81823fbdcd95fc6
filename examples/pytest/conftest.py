"""A fixture that gives each test a fabric of its own. Copy it into your project."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest


class Fabric:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def madloom(self, command: str, *arguments: str) -> str:
        """Return the output of a command of madloom's, which must succeed."""
        return subprocess.check_output(
            ["madloom", command, "--dir", self.directory, *arguments], text=True, timeout=120)

    def run(self, *command: str, host: str | None = None) -> str:
        """Return the output of any program, attached at a host of the fabric."""
        return self.madloom("exec", *(["--host", host] if host else []), "--", *command)

    def ctl(self, line: str) -> str:
        return self.madloom("ctl", line)

    def attached(self) -> list[str]:
        """The name of the program that has each open device."""
        status = json.loads(self.madloom("status", "--json"))
        return [client["command"] for client in status["clients"]]


@pytest.fixture
def fabric(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Fabric]:
    """Up, with OpenSM. Indirect parametrisation gives it another topology."""
    directory = tmp_path / "fabric"
    # The fabric lasts as long as cat's input, so it ends even if pytest is killed.
    with subprocess.Popen(["madloom", "run", "--dir", directory,
                           "--topology", getattr(request, "param", "fattree:4,2"),
                           "--", "sh", "-c", "echo up; exec cat"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout and run.stdout.readline() == "up\n", "the fabric did not start"
        yield Fabric(directory)
    assert run.returncode == 0, f"the fabric failed; its logs are in {directory}"
