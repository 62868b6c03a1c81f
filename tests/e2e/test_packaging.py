"""Installed outside the checkout, from a built wheel and from a git URL."""

import os
import subprocess
import sys

import pytest

from support.project import REPOSITORY

pytestmark = pytest.mark.e2e

# pip finds its index through the real home.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_example_and_the_templates_are_there(tmp_path, source):
    def python(program, *words):
        subprocess.run([program, "-m", *words], env=ENVIRONMENT, check=True)

    target = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        python(sys.executable, "build", "--outdir", tmp_path, REPOSITORY)
        (target,) = tmp_path.glob("*.whl")
    python(sys.executable, "venv", tmp_path / "env")
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    python(programs / "python", "pip", "install", "--quiet", target)
    for words in ("init demo --example", "install openclaw --global", "report --root demo", "load --root demo"):
        done = subprocess.run([programs / "memory-skill", *words.split()], stdout=subprocess.PIPE, check=True)
    assert b"Use poetry, not pip" in done.stdout
