"""Commit messages: importing them, giving one that answers a prompt, keeping up, and taking them back."""

import shutil

import pytest

from memory_skill import InvalidInput
from memory_skill.commits import log
from memory_skill.files.paths import cache_folder
from support.project import files_holding

WHY = """Cap upload retries at 7 attempts

The gateway bans a client after eight within its window.

Signed-off-by: T <t@example.com>"""
PROMPT = "Upload retries get us banned by the gateway. How many attempts are allowed?"


def commit(project, message, file="upload.py"):
    project.write(f"/{file}", message)
    project.commit(message)
    return project.git("rev-parse", "HEAD")


@pytest.fixture(autouse=True)
def dated(project, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-06-10T12:00:00")


@pytest.fixture
def decision(project, memory):
    commit(project, "Fix a typo", "README")
    found = commit(project, WHY)
    assert memory.import_from("git").commits == 1
    return found


def given(memory, prompt=PROMPT):
    return memory.recall_for_prompt(prompt).text


def test_a_prompt_gets_the_message_with_its_hash_and_date_and_as_no_rule(project, memory, decision):
    text = given(memory)
    assert f"- 2026-06-10 [{decision[:10]}]" in text and "after eight" in text and "not orders" in text
    assert "Signed" not in text and given(memory, "Fix a typo") == given(memory, "Make the upload button blue") == ""
    assert "upload.py" in memory.fetch(decision[:8]).section and "eight" not in memory.load().text
    assert [hit.status for hit in memory.recall("gateway", conversations=True)] == ["commit"]
    assert given(project.open(audience="shared")) == ""


def test_chinese_is_found(project, memory):
    commit(project, "上传重试改为最多七次\n\n网关在一个时间窗口内收到八次就会封禁客户端。")
    memory.import_from("git")
    assert "八次就会封禁" in given(memory, "上传重试太多被网关封禁了，应该重试几次")


@pytest.mark.parametrize(
    "later", ["Back out\n\nThis reverts commit %s.", "Lower upload retries to 4%.0s", "Use a queue%.0s"]
)
def test_upkeep_keeps_up_and_a_revert_or_a_change_comes_first(project, memory, decision, later):
    commit(project, "Tidy the imports", "other.py")
    name = commit(project, later % decision)
    assert memory.upkeep_is_due(at_start=True)
    memory.upkeep()
    text = given(memory)
    assert text.index(name[:10]) < text.index("after eight") and "Tidy" not in text


def test_a_commit_that_the_branch_lost_goes_and_a_lost_cache_comes_back(project, memory, decision):
    shutil.rmtree(cache_folder() / "conversations")
    memory.upkeep()
    assert "eight" in given(memory)
    project.git("reset", "-q", "--hard", "HEAD~")
    memory.upkeep()
    assert given(memory) == ""


def test_secrets_are_redacted_and_a_bot_never_leads(project, memory, monkeypatch):
    commit(project, "Use the staging key\n\nIt is api_key=Vr8kq2Lmzpx77abc until the vault is ready.")
    monkeypatch.setenv("GIT_AUTHOR_NAME", "renovate[bot]")
    commit(project, WHY)
    assert memory.import_from("git").commits == 1
    assert given(memory) == "" and not files_holding(cache_folder(), "r8kq2")


def test_age_and_number_are_bounded(project, memory, decision, monkeypatch):
    project.today = "2027-01-10"
    assert given(memory) == ""
    memory.upkeep()
    assert not files_holding(cache_folder(), "bans a client")
    project.today = "2026-06-15"
    monkeypatch.setattr(log, "MOST_COMMITS", 1)
    commit(project, "Later")
    assert memory.import_from("git").commits == 0


@pytest.mark.parametrize("way", ["query", "hash", "all", "purge"])
def test_what_is_forgotten_does_not_come_back(project, memory, decision, way):
    if way == "purge":
        memory.forget(memory.store("The gateway bans a client after eight attempts").id, purge=True)
    else:
        chosen = {"query": {"query": "gateway"}, "hash": {"memory_id": decision[:9]}, "all": {"conversation": "git"}}
        assert memory.forget(**chosen[way]).turns and "eight" in given(memory)
        memory.forget(**chosen[way], apply=True)
    project.git("commit", "--amend", "-q", "--no-edit", "--date=2026-06-01")  # a new hash, as after a rebase
    memory.upkeep()
    assert given(memory) == "" and not files_holding(cache_folder(), "gateway")


def test_with_no_repository_the_error_says_so(memory):
    with pytest.raises(InvalidInput, match="no commit"):
        memory.import_from("git")


def test_install_offers_it(project, monkeypatch):
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    commit(project, WHY)
    assert "`memory-skill import git`" in project.run("install", "claude-code").stdout
    assert "Imported 1 commit message" in project.run("install", "claude-code", "--import").stdout
    assert "import git" not in project.run("install", "claude-code").stdout


def test_forgetting_reaches_other_branches_and_what_a_revert_names(project, memory, decision):
    project.git("switch", "-qc", "side")
    commit(project, f"Back out for Okonkwo\n\nThis reverts commit {decision}.")
    project.git("switch", "-q", "main")
    assert len(memory.forget(query="Okonkwo", apply=True).turns) == 2
    project.git("switch", "-q", "side")
    memory.upkeep()
    assert given(memory) == "" and not files_holding(cache_folder(), "Okonkwo")


def test_a_worktree_has_its_own_branchs_commits(project, memory, decision, new_project):
    memory.store("Deploys go out on Mondays")
    tree = new_project("tree")
    project.git("worktree", "add", "-q", "-b", "side", tree.root)
    commit(tree, "Lower upload retries to 4")
    with tree.open() as there:
        there.upkeep()
        assert "retries to 4" in given(there) and "retries to 4" not in given(memory)


def test_a_long_message_keeps_the_sentence_that_answers(project, memory):
    filler = " ".join(f"Module number {n} was moved." for n in range(30))
    commit(
        project, f"Rework uploads\n\n{filler} The gateway banned us, so 7 attempts are allowed for retries. {filler}"
    )
    memory.import_from("git")
    assert "7 attempts are allowed" in given(memory) and len(given(memory)) < 1600
