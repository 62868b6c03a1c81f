"""A review as a person does it: several proposals at once, at a terminal, and taking it back."""

import json
import shlex
from pathlib import Path

import pytest

from memory_skill.cli.main import main
from memory_skill.cli.runner import review_interactively
from memory_skill.files.state import State
from memory_skill.messages import use_language
from support.project import contents, said


def test_a_contradiction_and_its_lift_together_write_one_line(project, memory):
    project.write("MEMORY.md", "- Staging runs on port 8080\n")
    old = memory.list().entries[0].id
    project.log("2026-06-14", f"Staging runs on port 8081 <!-- importance:0.8 outdates:{old} -->")
    proposals = memory.compact().proposals
    assert {proposal.kind for proposal in proposals} == {"contradiction", "lift"}
    assert memory.review(accept=[proposal.id for proposal in proposals]).skipped == []
    text = (project.folder / "MEMORY.md").read_text("utf-8")
    assert (text.count("8081"), text.count("8080")) == (1, 0)


def test_what_was_said_of_all_projects_is_offered_for_them(memory, new_project):
    memory.capture(said("From now on, in all my projects use pnpm, not npm."))
    (offer,) = memory.review(kind="promote").proposals
    with new_project("other").open() as other:
        assert "pnpm" not in other.load().text
        memory.review("accept", [offer.id])
        assert "pnpm" in other.load().text
    assert memory.review(kind="promote").proposals == []


@pytest.mark.parametrize(
    ("language", "answers", "accepted", "waiting"),
    [("en", ["?", "y"], True, 0), ("en", ["n"], False, 0), ("en", [""], False, 1), ("zh", ["嗯", "接受"], True, 0)],
)
def test_an_answer_is_understood_or_asked_for_again(project, monkeypatch, language, answers, accepted, waiting):
    use_language(language)
    memory, replies = project.open(settings={"language": language}), iter(answers)
    memory.store("Never deploy on Fridays")
    memory.compact()
    monkeypatch.setattr("builtins.input", lambda _: next(replies))
    review_interactively(memory)
    assert (list(replies), (project.folder / "MEMORY.md").exists(), memory.review().waiting) == ([], accepted, waiting)


def test_settling_ends_with_the_undo_for_that_project(project, memory, capsys):
    stored = memory.store("Never deploy on Fridays")
    assert main(["review", f"--forget={stored.id}", "--root", str(project.root)]) == 0
    words = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert contents(memory) == []
    assert main(words[words.index("undo") :]) == 0
    assert str(project.root) in capsys.readouterr().out
    assert contents(memory) == ["Never deploy on Fridays"]


def test_undo_gives_back_an_accepted_lift_and_one_kind_has_its_own_pages(project, memory, capsys):
    memory.store("Keep amounts in cents", memory_type="convention")
    memory.capture(said("We decided to keep the monorepo"), "one")
    (lift,) = memory.compact().proposals
    memory.review("accept", [lift.id])
    memory.undo()
    assert main(["review", "list", "--kind", "lift", "--root", str(project.root)]) == 0
    assert lift.id in (shown := capsys.readouterr().out) and "--offset" not in shown


@pytest.mark.parametrize("is_in_old_file", [True, False])
def test_a_stored_proposal_of_an_unknown_kind_is_dropped(project, memory, is_in_old_file):
    memory.store("Keep amounts in cents", "convention")
    (lift,) = memory.compact().proposals
    unknown, state = {"p000000": {**lift, "id": "p000000", "kind": "clear"}}, Path(memory.locations().state)
    if is_in_old_file:
        (state / "proposals.json").write_text(json.dumps(unknown), "utf-8")
        assert project.json("stats")["proposals"] == 1
    else:
        State.of(state).put("proposal", unknown)
    assert [proposal.id for proposal in memory.review("accept", all=True).proposals] == [lift.id]
    assert memory.stats().proposals == 0
