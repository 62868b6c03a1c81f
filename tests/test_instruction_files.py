"""AGENTS.md and its like: what they say is not stored or injected again, and what they contradict is flagged."""

import pytest

from memory_skill import InvalidInput, MemorySkillError
from memory_skill.core.hosts import INSTRUCTION_FILES
from support.project import contents, entries, link, said, user_config

RULE = "Always run the linter before you commit"


def mark_conflict(memory):
    """Have the agent mark the first entry as at odds with the nearest instruction line."""
    batch = memory.compact(candidates=True)
    operation = {"op": "conflicts", "ids": [batch.candidates[0].id], "line": batch.lines[0]["id"]}
    memory.compact(apply=True, plan={"operations": [operation]})


@pytest.mark.parametrize("name", INSTRUCTION_FILES)
def test_what_a_file_says_is_not_stored(project, memory, name):
    project.write(f"/{name}", "# Guide\n\nBe brief. Always run the linter\nbefore you commit.\n")
    for outcome in [memory.store(RULE), *memory.capture(said(RULE)), *memory.capture(said(RULE))]:
        assert "forgotten" not in outcome.reason
        assert outcome.status == "skipped" or (outcome.status == "duplicate" and name in outcome.reason)
    assert contents(memory) == []
    assert memory.store(RULE, scope="global").status == "stored"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_any_encoding_is_read(project, memory, encoding):
    project.write("/CODEBUDDY.md", "# 项目说明\n\n- 提交之前必须运行全部测试\n- 回答一律使用中文\n".encode(encoding))
    assert memory.store("提交之前必须运行全部测试。").status == "duplicate"


@pytest.mark.parametrize("text", ["## Don't\n- Push to main\n", "Never:\n- Push to main\n", "```\nPush to main\n```\n"])
def test_words_that_are_no_order_do_not_count(project, memory, text):
    project.write("/AGENTS.md", text)
    assert memory.store("Push to main").status == "stored"


def test_a_link_that_leaves_the_project_is_neither_read_nor_written(project, memory, tmp_path):
    (outside := tmp_path / "outside.md").write_text(f"- {RULE}\n", "utf-8")
    link(project.root / "AGENTS.md", outside)
    outcome = memory.store(RULE)
    assert outcome.status == "stored"
    with pytest.raises(MemorySkillError, match="link"):
        memory.promote(outcome.id, to="AGENTS.md")


@pytest.mark.parametrize("long_term", [True, False])
def test_an_entry_is_not_injected_while_a_file_says_it(project, memory, long_term):
    memory.store(RULE, long_term=long_term)
    for text, is_given in ((RULE, False), ("Be brief", True)):
        project.write("/CLAUDE.md", f"- {text}\n")
        assert (RULE in memory.load().text) == is_given
        assert (RULE in memory.recall_for_prompt("run the linter", threshold=0).text) == is_given
        assert memory.recall("linter")[0].content == RULE


@pytest.mark.parametrize("action", ["accept", "reject"])
def test_compact_asks_about_a_disagreement(project, memory, action):
    memory.store("The port is 3000", long_term=True)
    project.write("/AGENTS.md", "# Guide\n- The port is 8080\n")
    mark_conflict(memory)
    assert "disagrees with AGENTS.md" in memory.load().text
    (proposal,) = memory.compact(apply=True).proposals
    assert 'AGENTS.md:2 says "The port is 8080"' in proposal.reason
    memory.review(action, [proposal.id])
    assert len(contents(memory)) == (action == "reject")
    assert "disagrees" not in memory.load().text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, f"## Conventions\n\n- {RULE}\n"),
        ("## Don't\r\n- Shout", f"## Don't\r\n- Shout\r\n\r\n## Conventions\r\n\r\n- {RULE}\r\n"),
        ("## Conventions\n- Be brief\n\n## Build\n", f"## Conventions\n- Be brief\n- {RULE}\n\n## Build\n"),
    ],
)
def test_handing_on_is_one_plain_edit_that_is_undone(project, memory, before, after):
    entry_id = memory.store(RULE, "convention", tags=["lint"]).id
    if before:
        project.write("/AGENTS.md", before)
    project.commit(), user_config("git_commit: true\n")
    files = project.files()
    assert f"+- {RULE}" in project.json("promote", entry_id, "--to", "AGENTS.md")["diff"]
    assert project.files() == {**files, "AGENTS.md": after.encode()}
    assert "AGENTS.md" in project.git("status", "--short")
    with pytest.raises(InvalidInput, match="already says"):
        memory.promote(entry_id, to="AGENTS.md")
    memory.undo()
    assert project.files() == files


def test_what_may_not_be_handed_on(project, memory):
    project.write("MEMORY.md", "- The database password is hunter2-Xy91\n")
    secret, private = entries(memory)[0].id, memory.store("I am paid 90k a year", visibility="private").id
    quoting = memory.store("Mind that I am paid 90k a year, and budget for it").id
    (draft,) = memory.capture(said("I prefer short functions"))
    assert draft.draft
    for entry_id in (secret, private, quoting, draft.id, None):
        with pytest.raises(InvalidInput):
            memory.promote(entry_id, to="AGENTS.md")
    with pytest.raises(InvalidInput):
        memory.promote(memory.store(RULE).id, to="../AGENTS.md")
    assert not (project.root / "AGENTS.md").exists()


def test_a_limited_line_does_not_stand_in_for_a_general_rule(project, memory):
    project.write("/AGENTS.md", f"## Billing service only\n- {RULE}\n")
    assert memory.store(RULE).status == "stored"


@pytest.mark.parametrize(
    ("written", "handed_on"),
    [
        ("## Billing service only\n\n- Log every request\n", ""),
        ("## 仅限支付服务\n\n- 失败后必须重试两次\n", ""),
        ("## Don't\n\n- Use wildcard imports\n", ""),
        ("## Billing\n### Never\n- Log card numbers\n", "## Billing\n\n- Never log card numbers\n"),
        ("## Billing\n### Conventions\n- Log every request\n", "## Billing\n\n- Log every request\n"),
    ],
)
def test_a_heading_is_handed_on_with_its_entry(project, memory, written, handed_on):
    project.write("MEMORY.md", written)
    memory.promote(entry_id := entries(memory)[0].id, to="AGENTS.md")
    assert (project.root / "AGENTS.md").read_text("utf-8") == (handed_on or written)
    with pytest.raises(InvalidInput, match="already says"):
        memory.promote(entry_id, to="AGENTS.md")


def test_a_condition_is_handed_on_and_no_other_limit_is_picked_up(project, memory):
    project.write("/AGENTS.md", before := "# Guide\n## Billing service\n### Conventions\n- Be brief\n")
    memory.promote(memory.store(RULE, "convention", condition="on a release branch").id, to="AGENTS.md")
    after = f"{before}\n## Conventions\n\n- {RULE} (when: on a release branch)\n"
    assert (project.root / "AGENTS.md").read_text("utf-8") == after


@pytest.mark.parametrize("form", ["The Python version is {}", "超时时间是 {} 秒"])
def test_an_entry_that_disagrees_is_not_handed_on(project, memory, form):
    entry_id = memory.store(form.format(2), long_term=True).id
    project.write("/AGENTS.md", f"## Setup\n- {form.format(3)}\n")
    mark_conflict(memory)
    files = project.files()
    with pytest.raises(InvalidInput, match=r"disagrees with AGENTS\.md"):
        memory.promote(entry_id, to="AGENTS.md")
    assert project.files() == files
    memory.review("reject", [proposal.id for proposal in memory.compact(apply=True).proposals])
    assert memory.promote(entry_id, to="AGENTS.md").applied


def test_a_line_that_the_host_injects_is_repeated_with_its_mark(project, memory):
    (project.root / "AGENTS.md").write_text("- The Node version is 20\n")
    project.write("MEMORY.md", "- The Node version is 18\n- The cache is Valkey\n")
    mark_conflict(memory)
    brief = memory.load(injected={project.folder / "MEMORY.md": 8000}).text
    assert "18 [disagrees with AGENTS.md" in brief and "Valkey" not in brief
