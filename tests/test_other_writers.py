"""A program that writes to a memory file while we replace it loses nothing."""

import sys
import threading
import time

import pytest

from memory_skill.files import disk, transaction
from support.project import contents

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")


@linux_only
def test_one_that_opened_the_file_just_before(project, memory, monkeypatch):
    path, replace = project.write("MEMORY.md", "- First\n"), disk.replace

    def write_late(file):
        time.sleep(0.2)
        with file:
            file.write(b"- Typed late\n")

    def open_then_replace(source, target):
        if target == path:
            monkeypatch.setattr(disk, "replace", replace)
            threading.Thread(target=write_late, args=[path.open("ab")]).start()
        replace(source, target)

    monkeypatch.setattr(disk, "replace", open_then_replace)
    memory.store("Stored", long_term=True)
    assert sorted(contents(memory)) == ["First", "Stored", "Typed late"]


@linux_only
def test_one_that_keeps_the_file_open(project, memory):
    path = project.write("MEMORY.md", "- First\n- A line that is going to be forgotten\n")
    with path.open("ab") as file:
        memory.forget(memory.recall("forgotten")[0].id)
        file.write(b"- Typed late\n")
    assert contents(memory) == ["First", "Typed late"]
    assert list(project.folder.glob(".*.tmp")) == []


def test_one_that_appends_faster_than_we_draft(project, memory, monkeypatch):
    path, stage, typed = project.write("MEMORY.md", "- First\n"), transaction._stage, []

    def stage_and_type(draft):
        stage(draft)
        typed.append(f"Typed {len(typed)}")
        with path.open("a") as file:
            file.write(f"- {typed[-1]}\n")

    monkeypatch.setattr(transaction, "_stage", stage_and_type)
    memory.store("Stored", long_term=True)
    assert sorted(contents(memory)) == sorted(["First", "Stored", *typed])
