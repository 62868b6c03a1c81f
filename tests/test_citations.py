"""Entries against the repository: what git removed or renamed, and links that lead nowhere."""

import pytest

from memory_skill.git import run as git
from memory_skill.upkeep import citations
from support.project import contents, entries, id_of

CODE = "def check_token(value):\n    return value == 1\n\n\nclass Vault:\n    pass\n"
RULE = "Token checks live in `src/auth/legacy.py`"


@pytest.fixture(autouse=True)
def code(project):
    project.write("/src/auth/legacy.py", CODE)
    project.write("/src/main.py", "import os\nos.walk_tree()\n")


def remember(project, *texts):
    project.write("MEMORY.md", "".join(f"- {text}\n" for text in texts))
    project.commit()


def remove(project, path="src/auth/legacy.py"):
    project.git("rm", "-qr", path)
    project.git("commit", "-qm", "Remove")
    return project.git("rev-parse", "HEAD")[:7]


def move(project, old, new):
    project.git("mv", old, new)
    project.commit()


def asked(memory):
    return [proposal for proposal in memory.compact().proposals if proposal.kind == "stale"]


def warnings(memory):
    memory.check()
    return [warning for hit in entries(memory) for warning in hit.warnings]


def test_a_removed_file_is_marked_everywhere_and_asked_about(project, memory):
    remember(project, RULE)
    assert asked(memory) == []
    commit, before = remove(project), project.files()
    (proposal,) = asked(memory)
    assert commit in proposal.reason
    memory.compact(apply=True)
    assert project.files() == before
    shown = [project.run(*words).stdout for words in (["list"], ["recall", "token"], ["fetch", proposal.sources[0]])]
    for text in [*shown, memory.load().text, memory.recall_for_prompt("where are token checks", threshold=0).text]:
        assert "src/auth/legacy.py is gone from the repository" in text
    memory.review("accept", [asked(memory)[0].id])
    assert contents(memory) == asked(memory) == []
    memory.undo()
    assert contents(memory) == [RULE]


@pytest.mark.parametrize(
    ("text", "old", "new", "mended"),
    [
        (RULE, "src/auth/legacy.py", "src/tokens.py", "Token checks live in `src/tokens.py`"),
        ("校验逻辑在legacy.py里", "src/auth/legacy.py", "src/auth/tokens.py", "校验逻辑在tokens.py里"),
        ("Keep auth in ./src/auth/.", "src/auth", "src/login", "Keep auth in ./src/login/."),
    ],
)
def test_accepting_a_rename_puts_in_the_last_name(project, memory, text, old, new, mended):
    remember(project, text)
    move(project, old, "src/between")
    move(project, "src/between", new)
    memory.review("accept", [asked(memory)[0].id])
    assert contents(memory) == [mended]
    assert warnings(memory) == []


def test_symbols_that_were_renamed_or_removed(project, memory):
    remember(project, "Call check_token() first", "密钥放在 `Vault` 里")
    project.write("/src/auth/legacy.py", "def verify_token(value):\n    return value == 1\n")
    project.write("/CHANGELOG.md", "check_token and Vault")
    project.commit()
    assert warnings(memory) == ["check_token is now verify_token", "Vault is gone from the repository"]


@pytest.mark.parametrize(
    "text",
    [
        "The plan is in `src/auth/future.py` and `never_defined()`",
        "See https://example.com/src/auth/legacy.py and /opt/src/auth/legacy.py",
        "Always call `check_token`",
        "Avoid `os.walk_tree()`",
        "Read notes/old.md and .workbuddy/memory/old.md about `old_name`",
        "Odd names: `--output=x.py` `:(glob)**/*.py` `$(touch a.py)` `a[.py`",
    ],
)
def test_what_is_no_finding(project, memory, text):
    project.write("old.md", "def old_name():\n")
    remember(project, text)
    project.write("/src/main.py", CODE)
    project.git("rm", "-q", "src/auth/legacy.py", ".workbuddy/memory/old.md")
    project.commit()
    assert warnings(memory) == []


@pytest.mark.parametrize("dated", [True, False])
def test_only_what_was_written_before_the_removal_counts(project, memory, dated):
    project.commit()
    project.today = project.git("log", "-1", "--format=%cs")
    project.write("/.git/info/exclude", ".workbuddy\n")
    write = memory.store if dated else lambda text: project.write("MEMORY.md", f"- {RULE}\n- {text}\n")
    write(RULE if dated else "Tea is at four")
    memory.check()
    remove(project)
    write("Look for old hashes in src/auth/legacy.py")
    assert [proposal.content for proposal in asked(memory)] == [RULE]


def test_a_report_of_work_is_only_marked(project, memory):
    project.log("2020-01-02", "Fixed a typo in src/auth/legacy.py", "修复了 src/auth/legacy.py 的拼写")
    project.commit()
    remove(project)
    assert asked(memory) == []
    assert len(warnings(memory)) == 2


@pytest.mark.parametrize("how", ["reword", "revert", "reject"])
def test_a_mark_lapses_without_another_look(project, memory, how):
    remember(project, RULE)
    remove(project)
    (proposal,) = asked(memory)
    if how == "reword":
        memory.update(id_of(memory, "Token"), "Token checks are everywhere")
    elif how == "revert":
        project.git("revert", "--no-edit", "HEAD")
    else:
        memory.review("reject", [proposal.id])
    assert "gone" not in memory.load().text


def test_a_project_in_a_subfolder_has_only_its_own_files(project, new_project):
    inner = new_project("shop/web")
    inner.write("MEMORY.md", f"- {RULE}\n- Start at web/app.js\n")
    inner.write("/app.js", "start()\n")
    project.commit()
    remove(project), remove(project, "web/app.js")
    assert warnings(inner.open()) == ["web/app.js is gone from the repository"]


def test_limits_lose_findings_and_invent_none(project, memory, monkeypatch):
    remember(project, RULE, "Start at src/main.py")
    remove(project), project.commit()
    with monkeypatch.context() as patch:
        patch.setattr(citations, "MOST_COMMITS", 1)
        assert warnings(memory) == []
    monkeypatch.setattr(git, "_MOST_BYTES", 5)
    assert warnings(memory) == []
    assert "may have been missed" in memory.notices()[0]


def test_check_names_dead_links(project, memory):
    project.write("my notes.md", "Notes\n"), project.write("archive/2020-01/2020-01-02.md", "- Old\n")
    fine = "[a](my%20notes.md#top) [b](<my notes.md>) [c](src/main.py:2) [d](2020-01-02.md) [e](https://example.com/x)"
    project.write("MEMORY.md", f'- {fine} [f](#top) `[g](no.md)` calls[0](x)\n- 见[路由](路由.md) ![i](a.png "A")\n')
    assert [(p.line, p.message.split()[3]) for p in memory.check().problems] == [(2, "路由.md"), (2, "a.png")]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Your own settings go in `local/settings.yaml`", "settings.yaml"),
        ("本机配置写在 local/settings.yaml 里", "/local/"),
        ("Scratch files go in `local/`", "local/"),
    ],
)
def test_a_path_that_git_now_ignores_is_no_finding(project, memory, text, rule):
    project.write("/local/settings.yaml", "debug: true\n")
    remember(project, text, RULE)
    project.write("/.gitignore", f"{rule}\n")
    remove(project, "local"), remove(project), project.commit()
    assert [proposal.content for proposal in asked(memory)] == [RULE]


@pytest.mark.parametrize("text", [RULE, "校验逻辑在 `src/auth/legacy.py` 里"])
@pytest.mark.parametrize("where", ["task", "topic", "caption"])
def test_a_summary_in_the_brief_has_the_mark(project, memory, where, text):
    filler = "Words about the login page. " * 40
    if where == "task":
        project.today = "2020-01-02"
        project.write("2020-01-02.md", f"## Login\n- Fix: {text}\n" + "".join(f"- {n} {filler}\n" for n in range(9)))
    else:
        caption, body = (text, "Tea is at four") if where == "caption" else ("how we log in", text)
        project.write("MEMORY.md", f"- [Login](login.md) — {caption}\n")
        project.write(
            "login.md", f"---\nname: Login\ndescription: Signing in\ntype: project\n---\n{body}\n\n{filler}\n"
        )
    project.commit(), remove(project), memory.check()
    (line,) = (line for line in memory.load(budget=1200).text.splitlines() if line.startswith("- Login"))
    assert "src/auth/legacy.py" in line.rpartition("[")[2]


def test_a_file_without_an_ending(project, memory):
    project.write("/Justfile", "all:\n"), project.write("/build/a.txt", "a\n")
    remember(project, "Targets are in the `Justfile`", "Run `build` first")
    remove(project, "Justfile"), remove(project, "build")
    assert warnings(memory) == ["Justfile is gone from the repository"]


def test_accepting_everything_retires_nothing_that_names_a_removed_file(project, memory):
    remember(project, ban := "Never bring back `src/auth/legacy.py`")
    remove(project)
    (proposal,) = asked(memory)
    assert [item.id for item in memory.review("accept", all=True).skipped] == [proposal.id]
    assert contents(memory) == [ban]
