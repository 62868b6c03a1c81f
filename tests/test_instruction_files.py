"""AGENTS.md and its like: what they say is not stored or injected again, and what they contradict is flagged."""

import pytest

from memory_skill import InvalidInput, MemorySkillError
from memory_skill.core.hosts import INSTRUCTION_FILES
from support.project import contents, entries, link, said, user_config

RULE = "Always run the linter before you commit"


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


@pytest.mark.parametrize(
    ("instruction", "entry", "disagrees"),
    [
        ("Use pnpm, not npm.", "Use npm to install packages", True),
        ("Use pnpm, never npm", "Use npm, not pnpm", True),
        ("Never commit directly to main", "Always commit directly to main", True),
        ("Always squash commits before merging", "Never squash commits before merging", True),
        ("In tests, never mock the database", "In tests, mock the database", True),
        ("The dev server port is 8080", "The dev server port is 3000", True),
        ("Keep lines under 100 characters", "Keep lines under 120 characters", True),
        ("Use pnpm for package management", "Use yarn for package management", True),
        ("不要直接推送到 main 分支", "直接推送到 main 分支", True),
        ("包管理用 pnpm，不要用 npm", "包管理用 npm", True),
        ("超时时间是 30 秒", "超时时间是 60 秒", True),
        ("提交前必须运行测试", "提交前不要运行测试", True),
        ("Use tabs, not spaces", "I prefer tabs over spaces", False),
        ("Use pnpm, not npm", "Never use npm", False),
        ("Use pnpm, not npm", "We switched from npm to pnpm", False),
        ("Use pnpm, not npm", "The npm registry is slow", False),
        ("Never use npm", "Use pnpm instead of npm", False),
        ("Never use mocks in integration tests", "Use mocks in unit tests", False),
        ("For the backend, never use npm", "Use npm for the frontend", False),
        ("Never push to main without review", "Push to main after review", False),
        ("Use pytest for tests", "Use fixtures for tests", False),
        ("Never deploy before the tests", "Deploy after the tests", False),
        ("提交前不要运行测试", "提交后运行测试", False),
        ("Don't mock the database", "Always mock the database", True),
        ("Do not edit generated files.", "Edit generated files", True),
        ("Never commit secrets", "Commit early and often", False),
        ("Run the tests before you commit", "Run the linter before you commit", False),
        ("不要直接推送到 main 分支", "直接推送到 dev 分支", False),
        ("不要用 npm", "用 pnpm，不用 npm", False),
    ],
)
def test_disagreement(project, memory, instruction, entry, disagrees):
    project.write("/AGENTS.md", f"- {instruction}\n")
    memory.store(entry, long_term=True)
    assert entries(memory)[0].warnings == ["disagrees with AGENTS.md"] * disagrees


@pytest.mark.parametrize("action", ["accept", "reject"])
def test_compact_asks_about_a_disagreement(project, memory, action):
    memory.store("The port is 3000", long_term=True)
    project.write("/AGENTS.md", "# Guide\n- The port is 8080\n")
    assert "disagrees with AGENTS.md" in memory.load().text
    (proposal,) = memory.compact(apply=True).proposals
    assert "AGENTS.md" in proposal.reason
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


@pytest.mark.parametrize(
    ("file", "entry", "disagrees"),
    [
        ("## Old site (sites/v1 only)\n- The port is 8080", "- The port is 3000", False),
        ("## Billing service\n### Setup\n- The port is 8080", "- The port is 3000", False),
        ("## Billing service\n- The port is 8080", "## Search service\n- The port is 3000", False),
        ("## Billing service\n- The port is 8080", "## Billing service\n- The port is 3000", True),
        ("## Windows only\n- Never use symlinks", "- Use symlinks", False),
        ("- The port is 8080", "## Billing service\n- The port is 3000", False),
        ("## Local development\n- The port is 8080", "- The port is 3000", True),
        ("## 旧版后台（仅 sites/v1）\n- 超时时间是 30 秒", "- 超时时间是 60 秒", False),
        ("## 支付服务\n- 超时时间是 30 秒", "- 超时时间是 60 秒", False),
        ("## 旧版应用\n- 超时时间是 30 秒", "- 超时时间是 60 秒", False),
        ("## 仅限 Windows\n- 超时时间是 30 秒", "- 超时时间是 60 秒", False),
        ("## Frontend\n- The port is 8080", "- The port is 3000", False),
        ("## 开发环境\n- 超时时间是 30 秒", "- 超时时间是 60 秒", True),
        ("## Don't\n- Use wildcard imports", "- Use wildcard imports", True),
        ("## Don'ts\n- Use wildcard imports", "- Use wildcard imports", True),
        ("## Things to avoid\n- Use wildcard imports", "- Use wildcard imports", True),
        ("Never:\n- Use wildcard imports", "- Use wildcard imports", True),
        ("## Don't\n- Use wildcard imports", "- Never use wildcard imports", False),
        ("## Don't\n- Use wildcard imports", "## Never\n- Use wildcard imports", False),
        ("## Don't\n- Never use wildcard imports", "- Never use wildcard imports", False),
        ("## Do's and Don'ts\n- Use wildcard imports", "- Use wildcard imports", False),
        ("## Without Docker\n- Use the local database", "- Use the local database", False),
        ("## 禁止事项\n- 使用通配符导入", "- 使用通配符导入", True),
        ("## 不要\n- 使用通配符导入", "- 不要使用通配符导入", False),
    ],
)
def test_a_line_is_read_with_its_heading(project, memory, file, entry, disagrees):
    project.write("/AGENTS.md", f"{file}\n"), project.write("MEMORY.md", f"{entry}\n")
    assert entries(memory)[0].warnings == ["disagrees with AGENTS.md"] * disagrees
    assert sum(proposal.kind == "disagrees" for proposal in memory.compact().proposals) == disagrees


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
    files = project.files()
    with pytest.raises(InvalidInput, match=r"disagrees with AGENTS\.md"):
        memory.promote(entry_id, to="AGENTS.md")
    assert project.files() == files
    memory.review("reject", [proposal.id for proposal in memory.compact(apply=True).proposals])
    assert memory.promote(entry_id, to="AGENTS.md").applied


def test_a_line_that_the_host_injects_is_repeated_with_its_mark(project, memory):
    (project.root / "AGENTS.md").write_text("- The Node version is 20\n")
    project.write("MEMORY.md", "- The Node version is 18\n- The cache is Valkey\n")
    brief = memory.load(injected={project.folder / "MEMORY.md": 8000}).text
    assert "18 [disagrees with AGENTS.md" in brief and "Valkey" not in brief
