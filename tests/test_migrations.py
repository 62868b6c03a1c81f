"""A project and a home that the release of format 2 wrote, and the conversion of their state files."""

import itertools
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memory_skill.files import migrations, records
from memory_skill.files.paths import state_folder
from memory_skill.files.records import PURGED, removed_ids
from memory_skill.files.state import State
from memory_skill.hosts import status
from memory_skill.models.client_logins import read_records
from support.crashing import kill, run_until
from support.project import REPOSITORY, Project, contents, files_holding

FIXTURE = REPOSITORY / "tests/fixtures/format-2"
PROJECT_ID, PURGED_ID, REJECTED = "4adbaee13d3d0681-2361549", "5rzn37ej", "pgbrj55"


def unpack(top):
    """Copy the fixture, which was made in /format-2, and give its project the path and inode that it has here."""

    def moved(match):
        return json.dumps(str(top / match[1]))

    for name in ("shop", "home"):
        shutil.copytree(FIXTURE / name, top / name, dirs_exist_ok=True)
        for path in (top / name).rglob("*.json"):
            path.write_text(re.sub(r'"/format-2/([^"]*)"', moved, path.read_text("utf-8")), "utf-8")
    (top / "shop/dot-claude").rename(top / "shop/.claude")
    (record,) = top.glob("home/.workbuddy/memory-skill/projects/*")
    record.rename(record.with_stem(f"4adbaee13d3d0681-{(top / 'shop').stat().st_ino}"))
    project = Project(top / "shop")
    project.today = "2027-01-03"
    return project


@pytest.fixture
def old(home):
    return unpack(home.parent)


def test_every_entry_and_conversation_opens(old):
    expected, before, memory = json.loads((FIXTURE / "entries.json").read_text("utf-8")), old.files(), old.open()
    assert {hit.id for hit in memory.list(1000, include_history=True).entries} == expected.keys()
    for entry_id, fields in expected.items():
        assert memory.fetch(entry_id).items() >= fields.items()
    counts = memory.stats()
    assert (counts.drafts, counts.conversations, counts.queued, counts.problems) == (2, 3, 2, 0)
    assert any("Sundays" in hit.content for hit in memory.recall("ferry timetable", conversations=True))
    assert old.files() == before


def test_the_journal_proposals_and_decisions_still_work(old):
    memory = old.open()
    assert (memory.stats().proposals, memory.stats().last_upkeep) == (2, "2027-01-02")
    assert State(PROJECT_ID).all("decision") == {REJECTED: "rejected"}
    assert [proposal.kind for proposal in memory.review("accept", ["ph8q43n"]).proposals] == ["lift"]
    assert "stream the rows" in old.read("MEMORY.md")
    memory.undo()
    memory.undo()
    assert "The last change before this was saved" not in contents(memory)
    memory.compact()
    assert REJECTED not in [proposal.id for proposal in memory.review().proposals]


def test_opt_outs_purges_and_installs_still_hold(old, home):
    assert (records.is_off_record("secret"), records.is_off_record("ferry")) == (True, False)
    assert PURGED_ID in removed_ids(Path(old.open().locations().state), PURGED)
    assert [(record["host"], record["root"]) for record in read_records()] == [("claude-code", str(old.root))]
    assert status.last_fired("claude-code") > 0
    old.run("uninstall", "claude-code")
    assert not (old.root / ".claude/skills").exists()


def test_converted_files_are_deleted(old):
    old.open().stats()
    assert migrations.old_files(state_folder(), PROJECT_ID) == []
    assert not {"projects", "hooks", "off-record", "installs.json"} & {path.name for path in state_folder().iterdir()}


def test_a_purge_reaches_what_was_not_converted_yet(old, home):
    old.open().forget("ptp85pvd", purge=True)
    assert files_holding(home, "stream the rows") == []


def test_a_kill_at_any_step_loses_nothing(tmp_path, monkeypatch):
    for step in itertools.count(0, 3):
        top = tmp_path.resolve() / str(step)
        monkeypatch.setenv("MEMORY_SKILL_HOME", str(top / "home/.workbuddy"))
        project = unpack(top)
        struck = run_until(step, kill, lambda: State(PROJECT_ID).get("upkeep"))
        counts = project.open().stats()
        assert (counts.proposals, counts.queued, records.is_off_record("secret")) == (2, 2, True), step
        if not struck:
            break
    assert step > 3


def test_parallel_processes_convert_once(old):
    script = "import memory_skill; counts = memory_skill.Memory().stats(); print(counts.proposals, counts.queued)"
    readers = [subprocess.Popen([sys.executable, "-c", script], cwd=old.root, stdout=subprocess.PIPE) for _ in range(6)]
    assert [reader.communicate()[0].split() for reader in readers] == [[b"2", b"2"]] * 6


def test_a_home_that_cannot_be_written_is_read_unconverted(old, monkeypatch):
    def refuse(folder):
        raise OSError(30, "Read-only file system", str(folder))

    monkeypatch.setattr("memory_skill.files.state.make_private_folder", refuse)
    assert (old.open().stats().proposals, records.is_off_record("secret")) == (2, True)
    assert not State().path.exists()


def test_a_remote_is_kept(project, memory, new_project):
    remote = new_project("remote")
    remote.git("init", "-q", "--bare")
    memory.store("Crates ship by rail")
    known = {"remote": str(remote.root), "push": [str(remote.root)], "branch": "notes"}
    Path(memory.locations().state, "sync.json").write_text(json.dumps(known), "utf-8")
    assert (memory.sync().branch, remote.git("branch", "--format=%(refname:short)")) == ("notes", "notes")
