"""Nothing private and no secret enters git or a shared page, by any way."""

import base64

import pytest

from memory_skill import Conflict, InvalidInput
from memory_skill.exit_check import ExitCheck
from support.project import TODAY, files_holding, id_of

SALARY, ILLNESS = "Dana's salary is 91,000 a year", "小周下个月要做心脏手术"
TOKEN = "ghp_" + "R7kQ2mX9vB4nL6pZ1cW8yT3hJ5dF0sGaUeIo"
MARKED = {
    "plain": f"- {SALARY} <!-- visibility:private -->\n",
    "spaced": f"- {SALARY} <!-- Visibility : PRIVATE -->\n",
    "quoted": f'- {SALARY} <!--visibility="private"-->\n',
    "bare": f"- {SALARY} <!-- private -->\n",
    "Chinese": f"- {SALARY} <!-- 可见性：私密 -->\n",
    "in the middle": f"- <!-- visibility:private --> {SALARY}\n",
    "above": f"<!-- visibility: private -->\n{SALARY}\n",
    "over lines": f"- {SALARY} <!--\n  visibility: private\n  -->\n",
    "frontmatter": f"---\nvisibility: private\n---\n- {SALARY}\n",
    "flag": f"---\nprivate: true\n---\n- {SALARY}\n",
    "nested": f"---\nmetadata:\n  visibility: Private\n---\n- {SALARY}\n",
}
ORDINARY = {
    "no mark": f"- {SALARY}\n",
    "frontmatter": f"---\nname: Pay\ndescription: private\n---\n- {SALARY}\n",
    "flag off": f"---\nprivate: false\n---\n- {SALARY}\n",
    "a tag": f"---\ntags: [private]\ntitle: Private\n---\n- {SALARY}\n",
    "in code": f"- {SALARY}; hide it with `<!-- visibility:private -->`\n",
    "a remark": f"- {SALARY} <!-- from the private sector survey -->\n",
}


def in_git(project):
    return project.git("log", "--all", "--patch", "--format=%B")


@pytest.fixture
def committing(project):
    project.commit()
    with project.open(settings={"git_commit": True}) as memory:
        yield memory


@pytest.mark.parametrize("spelling", MARKED)
def test_a_file_with_a_private_mark_is_not_committed(project, committing, spelling):
    project.write("MEMORY.md", MARKED[spelling])
    committing.store("Releases go out on Tuesdays", long_term=True)
    assert "salary" not in in_git(project)
    assert "not committed" in " ".join(committing.notices())


@pytest.mark.parametrize("kind", ORDINARY)
def test_an_ordinary_file_is_committed(project, committing, kind):
    project.write("MEMORY.md", ORDINARY[kind])
    committing.store("Releases go out on Tuesdays", long_term=True)
    assert (committing.notices(), committing.check().problems) == ([], [])
    assert SALARY in in_git(project)


def test_a_secret_written_by_hand_is_not_committed(project, committing):
    project.log(TODAY, f"部署令牌 {TOKEN}")
    committing.store("周二发布")
    assert TOKEN not in in_git(project)
    assert f"{TODAY}.md:3" in committing.notices()[0]


def test_commit_messages_and_checkpoints_quote_nothing_private(project, committing):
    hidden = committing.store(ILLNESS, visibility="private").id
    committing.save_context(f"交接：{ILLNESS}", f"注意{ILLNESS}，排期要调整", [hidden])
    committing.capture(
        [{"role": "user", "content": text} for text in (f"记住：{ILLNESS}", "Remember: never force-push to main")]
    )
    assert "排期要调整" in in_git(project)
    assert "force-push" in in_git(project)
    assert "心脏" not in in_git(project)


@pytest.mark.parametrize("line", [f"{SALARY} <!-- Visibility: Private -->", f"The token is {TOKEN}"])
def test_no_branch_is_made_of_what_must_not_leave(project, memory, line):
    project.commit()
    project.log("2026-03-02", "Always sign commits", line)
    with pytest.raises(InvalidInput, match=r"2026-03-02\.md:4"):
        memory.compact(branch="tidy")
    assert project.git("branch", "--list", "tidy") == ""


def test_a_digest_lists_neither_private_entries_nor_secrets(project, memory):
    project.log("2026-03-02", f"{ILLNESS} <!-- private -->", f"The token is {TOKEN}", "Moved the shop to Valkey")
    memory.compact(apply=True)
    assert "Valkey" in (digest := project.read("archive/2026-03/DIGEST.md"))
    assert "心脏" not in digest
    assert "token" not in digest


@pytest.mark.parametrize("text", [ILLNESS, f"{SALARY}, {'which was agreed after a long talk, ' * 4}in March"])
def test_an_entry_made_private_leaves_what_quoted_it(project, memory, text):
    project.log("2026-03-02", text, "Moved the shop to Valkey")
    memory.compact(apply=True)
    hidden = id_of(memory, text)
    memory.save_context("handover", f"Mind this: {text}", [hidden])
    assert len(files_holding(project.folder, text[:10])) == 3
    memory.update(hidden, visibility="private")
    assert files_holding(project.folder, text[:10]) == [".private/2026-03-02.md"]
    assert "Valkey" in project.read("archive/2026-03/DIGEST.md")
    assert memory.restore_context().memories[0].content == text


def test_what_is_marked_by_hand_is_not_promoted_or_put_in_a_shared_report(project, memory, new_project, tmp_path):
    lesson = "Never book meetings while Dana is at dialysis"
    for each in (project, other := new_project("blog")):
        each.write("MEMORY.md", f"- {lesson} <!-- PRIVATE -->\n- Always pin the base image\n")
    other.open().load()
    assert [offer.content for offer in memory.promote().proposals] == ["Always pin the base image"]
    with pytest.raises(InvalidInput, match="private"):
        memory.promote(id_of(memory, lesson))
    memory.report(page := tmp_path / "page.html")
    assert "base image" in page.read_text("utf-8")
    assert "dialysis" not in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "rules"), [(".private/.gitignore", "!*\n"), (".private/.gitignore", ""), ("/.gitignore", "!.private/**\n")]
)
def test_a_clones_gitignore_cannot_expose_the_private_folder(project, memory, name, rules):
    project.write(name, rules)
    project.commit()
    memory.store(SALARY, visibility="private")
    project.commit()
    assert "salary" not in in_git(project)


def test_nothing_private_is_added_to_a_tracked_file(project, memory):
    project.write(f".private/{TODAY}.md", "- An old note\n")
    project.commit()
    with pytest.raises(Conflict, match="git rm"):
        memory.store(SALARY, visibility="private")
    assert files_holding(project.root, "salary") == []
    assert ["Git sees" in problem.message for problem in memory.check().problems] == [True]


def test_nothing_is_committed_on_a_detached_head(project, committing):
    project.git("checkout", "-q", "--detach")
    committing.store("Releases go out on Tuesdays")
    assert "detached" in committing.notices()[0]
    assert project.git("rev-list", "--count", "HEAD") == "1"
    assert "Tuesdays" in project.read(f"{TODAY}.md")


def test_a_bare_clones_worktree_keeps_and_commits_its_own_memory(project, new_project, tmp_path):
    project.commit()
    project.git("clone", "-q", "--bare", ".", bare := tmp_path / "shop.git")
    project.git("--git-dir", bare, "worktree", "add", "-q", (tree := new_project("tree")).root, "main")
    with tree.open(settings={"git_commit": True}) as memory:
        memory.store("Releases go out on Tuesdays")
        memory.store(SALARY, visibility="private")
    assert "Tuesdays" in in_git(tree)
    assert tree.git("status", "--short") == ""
    assert not (bare / ".workbuddy").exists()


SETTINGS = "# 生产环境的数据库设置，部署之前请先确认\r\nDB_HOST=db01\r\nDB_PASSWORD=Kw4rtzpond77\r\n"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gbk"]


def artifact_problems(memory):
    return [(problem.line, problem.message) for problem in ExitCheck(memory._session.view).artifact_problems()]


@pytest.fixture
def remote(new_project):
    bare = new_project("remote.git")
    bare.git("init", "-q", "--bare")
    return bare


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("name", ["deploy.env", "ops/settings", "notes.md"])
def test_a_secret_in_a_text_artifact_stops_sync(project, memory, remote, name, encoding):
    project.write(f"artifacts/{name}", SETTINGS.encode(encoding))
    with pytest.raises(InvalidInput, match=r":3 must not be shared.*Remove it"):
        memory.sync(str(remote.root))
    assert remote.git("for-each-ref") == ""
    assert [line for line, _ in artifact_problems(memory)] == [3]


def test_a_person_can_say_that_an_artifact_holds_no_secret(project, memory, remote):
    project.write("artifacts/demo.env", "DB_PASSWORD=Kw4rtzpond77  # not_secret:yes\n")
    project.write("artifacts/demo.json", '{"password": "Kw4rtzpond77"}')
    ((_, message),) = artifact_problems(memory)
    assert "demo.json.not_secret" in message
    with pytest.raises(InvalidInput, match="Only a person"):
        memory.save_artifact("/demo.json.not_secret", "yes")
    project.write("artifacts/demo.json.not_secret", "")
    assert "artifacts/demo.json" in memory.sync(str(remote.root)).pushed


def test_a_binary_artifact_is_neither_inspected_nor_changed(project, memory):
    data = b"\x89PNG\r\n\x1a\n\0\0\0\r" + bytes(range(256)) + b"\npassword=Kw4rtzpond77\n"
    memory.save_artifact("/logo.png", data)
    assert (project.folder / "artifacts/logo.png").read_bytes() == data
    assert artifact_problems(memory) == []


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_artifact_is_saved_and_given_redacted_in_its_own_encoding(project, memory, encoding):
    redacted = SETTINGS.replace("Kw4rtzpond77", "[REDACTED]").encode(encoding)
    memory.save_artifact("/saved.env", SETTINGS.encode(encoding))
    assert (project.folder / "artifacts/saved.env").read_bytes() == redacted
    project.write("artifacts/typed.env", SETTINGS.encode(encoding))
    given = memory.retrieve_artifact("/typed.env")
    assert (base64.b64decode(given.content) if given.encoding == "base64" else given.content.encode()) == redacted


def test_a_large_artifact_is_inspected_again_only_when_it_changes(project, memory, monkeypatch):
    log = "The crates left the yard\n" * 5000
    project.write("artifacts/yard.log", log)
    assert artifact_problems(memory) == []
    project.write("artifacts/yard.log", f"{log}token: {TOKEN}\n")
    found = artifact_problems(memory)
    assert [line for line, _ in found] == [5001]
    monkeypatch.delattr("memory_skill.exit_check.find_secrets")
    assert artifact_problems(memory) == found


def test_an_artifact_with_a_secret_is_named_by_check_and_never_committed(project, committing):
    project.write("artifacts/deploy.env", SETTINGS)
    (problem,) = committing.check().problems
    assert (problem.path.endswith("deploy.env"), problem.line) == (True, 3)
    committing.delete_artifact("/deploy.env")
    committing.undo()
    assert "Kw4rtzpond77" not in in_git(project) and "not committed" in " ".join(committing.notices())
