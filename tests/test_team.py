"""Two people with a clone each and a bare remote, working as a team does."""

import pytest

from memory_skill import Conflict
from memory_skill.text.structure import may_be_personal
from support.project import TODAY, Project, contents, id_of, said
from support.server import memories

FOLDER = ".workbuddy/memory"
START = "# Memory\n\n## Facts\n\n- The cache is Redis\n- Invoices are numbered by quarter\n"


class Teammate(Project):
    """Each has a name, a home and a cache of their own, which hold from the moment that they act."""

    def __init__(self, root, name, monkeypatch):
        super().__init__(root)
        self.name, self._monkeypatch = name, monkeypatch

    def act(self):
        for key in ("MEMORY_SKILL_HOME", "MEMORY_SKILL_CACHE"):
            self._monkeypatch.setenv(key, str(self.root.parent / f"{self.name}-{key}"))
        for role in ("AUTHOR", "COMMITTER"):
            self._monkeypatch.setenv(f"GIT_{role}_NAME", self.name)
            self._monkeypatch.setenv(f"GIT_{role}_EMAIL", f"{self.name}@example.com")

    def git(self, *arguments):
        self.act()
        return super().git(*arguments)

    def open(self, **options):
        self.act()
        return super().open(**options)

    def push(self):
        self.commit()
        self.git("push", "-q", "origin", "HEAD")

    def work_on(self, branch):
        self.git("switch", "-q", "-c", branch)
        self.write(f"/{branch.replace('/', '-')}.py", f"print({branch!r})\n")
        self.commit()

    def status(self):
        return self.git("status", "--short", "--untracked-files=all").splitlines()

    def brief(self):
        return self.open().load().text


@pytest.fixture
def first(tmp_path, monkeypatch):
    person = Teammate(tmp_path.resolve() / "first", "first", monkeypatch)
    person.git("init", "-q", "--bare", "../remote.git")
    person.write("MEMORY.md", START)
    person.commit()
    person.git("remote", "add", "origin", "../remote.git")
    person.git("push", "-q", "-u", "origin", "main")
    return person


@pytest.fixture
def second(first, monkeypatch):
    person = Teammate(first.root.with_name("second"), "second", monkeypatch)
    person.git("clone", "-q", "../remote.git", ".")
    return person


def test_opening_a_conversation_changes_nothing(first):
    first.open().load()
    first.open().upkeep()
    assert first.status() == []


NOTES = {
    "plain": lambda memory, word: memory.store(f"The {word} server is in Oslo"),
    "long-term": lambda memory, word: memory.store(f"The {word} server is in Oslo", long_term=True),
    "replacing": lambda memory, word: memory.store(f"The {word} cache is in Oslo", supersedes=id_of(memory, "Redis")),
    "captured": lambda memory, word: memory.review(
        "accept", [memory.capture(said(f"Remember that the {word} server is in Oslo"))[0].id]
    ),
}


@pytest.mark.parametrize("note", NOTES)
@pytest.mark.parametrize("pull", ["--no-rebase", "--rebase"])
def test_notes_never_block_a_pull_even_after_todays_log_was_committed(first, second, note, pull):
    for person, word in ((first, "billing"), (second, "search")):
        person.open().store(f"{word.title()} went live")
        person.commit()
        NOTES[note](person.open(), word)
    first.push()
    assert [line[:2] for line in second.status()] == ["??"]
    second.git("pull", "-q", pull)
    assert sum("in Oslo" in text for text in contents(second.open())) == 2


def test_uncommitted_notes_of_a_day_share_one_log(first):
    assert len({first.open().store(text).path for text in ("Billing went live", "The printer is upstairs")}) == 1
    assert first.open().list(date=TODAY).total == 2


def test_a_long_term_note_holds_from_the_log_until_it_is_lifted(first):
    outcome = first.open().store("The printer is on the third floor", long_term=True)
    assert "compact --branch" in outcome.reason
    first.push()
    for day in range(16, 25):
        first.log(f"2026-06-{day}", "Went on with the work")
    first.today = "2026-06-30"
    assert "third floor" in first.brief()
    first.open().compact(branch="tidy")
    assert "third floor" in (lifted := first.git("show", f"tidy:{FOLDER}/MEMORY.md"))
    assert "lasting" not in lifted


def test_saying_a_shared_entry_again_does_not_edit_it(first):
    outcome = first.open().store("The cache is Redis", importance=0.9)
    assert (outcome.status, "`update`" in outcome.reason, first.read("MEMORY.md")) == ("duplicate", True, START)


def test_taking_a_shared_entry_back_in_a_conversation_does_not_edit_it(first, model):
    memory = first.open()
    model.replies = [memories({"action": "retract", "target": id_of(memory, "Redis"), "quote": "that is wrong"})]
    memory.capture(said("Forget that the cache is Redis, that is wrong", "Done."))
    assert "The cache is Redis" not in contents(memory)
    assert first.read("MEMORY.md") == START


def test_two_branches_with_notes_upkeep_and_forgetting_merge_cleanly(first):
    first.write("MEMORY.md", START.replace("\n- Invoices", "\n- Builds are nightly\n- Invoices"))
    first.push()
    for branch, day, gone in (("left", "2026-06-15", "Redis"), ("right", "2026-07-15", "Invoices")):
        first.git("switch", "-q", "-c", branch, "main")
        first.today, memory = day, first.open(settings={"auto_compact": "lossless"})
        memory.store(f"Always run the {branch} checks before a release")
        assert (memory.upkeep().applied, len(first.status())) == (0, 1)
        memory.forget(id_of(memory, gone))
        assert "Commit it before you pull" in memory.notices()[0]
        first.commit()
    first.git("merge", "-q", "left", "-m", "Merge")
    assert sorted(text[:16] for text in contents(first.open())) == [
        "Always run the l",
        "Always run the r",
        "Builds are night",
    ]


def test_unattended_upkeep_still_saves_a_log_that_git_never_had(first):
    first.log("2026-05-01", "Committed long ago")
    first.push()
    first.log("2026-05-02", "Never committed, and WorkBuddy would delete it")
    assert first.open().upkeep().applied == 1
    assert first.status() == [f"?? {FOLDER}/archive/2026-05/2026-05-02.md"]


def test_tidying_is_one_commit_on_the_default_branch_whatever_is_checked_out(first, second):
    first.open().store("Always tag a release")
    first.log("2026-05-01", "An old note")
    first.push()
    second.git("pull", "-q")
    second.work_on("feature")
    second.open().store("Never deploy on a Friday")
    before = second.files()
    plan = second.open().compact(branch="tidy")
    assert ({p.kind for p in plan.proposals}, "Friday" in plan.diff, second.files()) == (
        {"lift", "archive"},
        False,
        before,
    )
    assert second.git("rev-parse", "tidy^") == second.git("rev-parse", "origin/main")
    assert all(name.startswith(FOLDER) for name in second.git("diff", "--name-only", "main", "tidy").splitlines())
    second.git("push", "-q", "origin", "tidy")
    first.git("fetch", "-q")
    with pytest.raises(Conflict, match="origin/tidy tidies the memory already"):
        first.open().compact(branch="another")
    second.git("merge", "-q", "tidy", "-m", "Merge")
    assert "Always tag a release" in second.read("MEMORY.md")
    assert {"An old note", "Never deploy on a Friday"} <= set(contents(second.open()))
    assert [project.path for project in second.open().projects().projects] == [str(second.root)]


def test_a_pull_request_is_small_and_the_next_takes_the_rest(first):
    first.log("2026-06-10", *(f"[convention] Always check gauge {n} of the boiler" for n in range(35)))
    first.push()
    assert len(first.open().compact(branch="one").proposals) == 30
    first.git("merge", "-q", "--squash", "one")
    first.push()
    assert len(first.open().compact(branch="two").proposals) == 5


def test_commit_all_after_an_archive_takes_both_halves_and_undo_leaves_git_clean(first, second):
    first.log("2026-05-01", "An old note")
    first.push()
    first.open().compact(apply=True)
    first.open().undo()
    assert first.status() == []
    first.open().compact(apply=True)
    first.git("commit", "-q", "-am", "Work")
    first.git("push", "-q")
    second.git("pull", "-q")
    assert (first.status(), "An old note" in contents(second.open())) == ([], True)


@pytest.mark.parametrize("text", ["I prefer terse answers", "我喜欢简洁的回答", "以后用中文回复"])
def test_what_is_personal_stays_out_of_git(first, text):
    outcome = first.open().store(text, long_term=True)
    assert (first.status(), "personal" in outcome.reason, text in first.brief()) == ([], True, True)


@pytest.mark.parametrize("how", ["store", "update"])
def test_a_preference_can_be_shared_on_purpose(first, second, how):
    outcome = first.open().store("I prefer small pull requests", visibility="normal" if how == "store" else None)
    if how == "update":
        first.open().update(outcome.id, visibility="normal")
    first.push()
    second.git("pull", "-q")
    assert "I prefer small pull requests [by first;" in second.brief()


def test_a_teammates_entry_says_whose_it_is_and_a_personal_one_is_not_my_rule(first, second):
    second.brief()
    first.write("MEMORY.md", f"{START}- I prefer terse answers\n\n## 用户偏好\n\n- 深色主题\n")
    first.open().store("Always tag a release")
    first.push()
    second.git("pull", "-q")
    second.open().store("Never deploy on a Friday")
    second.commit()
    brief = second.brief()
    assert ("terse" in brief, "深色" in brief, "Always tag a release [by first;" in brief) == (False, False, True)
    assert "Friday [2026" in brief
    assert second.open().recall_for_prompt("Give me terse answers about the release").text.count("terse") == 0
    assert [(hit.status, hit.author) for hit in second.open().recall("terse")] == [("personal", "first")]
    assert ("terse" in first.brief(), "by first" in first.brief()) == (True, False)
    assert second.open().store("I prefer terse answers").status == "stored"
    assert "terse" in second.brief()


def test_an_entry_stays_its_authors_when_another_tidies_it(first, second):
    first.log("2026-05-01", "[convention] Always tag a release", "[preference] I prefer terse answers")
    first.push()
    second.git("pull", "-q")
    second.open().compact(branch="tidy")
    second.git("merge", "-q", "tidy")
    second.open().index(rebuild=True)
    assert [(hit.author, hit.path.endswith("MEMORY.md")) for hit in second.open().recall("tag")] == [("first", True)]
    assert "terse" not in second.read("MEMORY.md") + second.brief()


@pytest.mark.parametrize(
    "text, heading, expected",
    [
        ("My editor is Helix", "", True),
        ("The user prefers tables", "", True),
        ("Call me by my first name", "", True),
        ("Dark theme", "User preferences", True),
        ("用户偏好中文注释", "", True),
        ("My laptop is old, and the repo is on its second disk", "", True),
        ("I have an appointment on Wednesday", "", True),
        ("我周五请假", "", True),
        ("Never answer with a table", "", True),
        ("回答不要用表格", "", True),
        ("Second likes a dark theme", "", True),
        ("Secondary indexes are off", "", False),
        ("Prefer composition to inheritance", "Preferences", False),
        ("A user's session lasts a day", "", False),
        ("我们统一使用 pnpm", "", False),
        ("用户表按月分区", "", False),
    ],
)
def test_personal_is_about_one_person(text, heading, expected):
    assert may_be_personal(text, [heading], {}, "Second Tester") == expected


UNMERGED = "noted on branch feature/cache, which is not merged here"


def warnings(memory):
    return [hit.warnings for hit in memory.recall("Valkey")]


@pytest.mark.parametrize("merge", [["--no-ff", "-m", "Merge"], ["--squash"], ["--ff-only"]])
@pytest.mark.parametrize("deleted", [False, True])
def test_a_note_from_an_unmerged_branch_says_so_and_replaces_nothing_until_the_merge(first, merge, deleted):
    first.work_on("feature/cache")
    first.open().store("The cache is Valkey", supersedes=id_of(first.open(), "Redis"))
    assert (warnings(first.open()), "Redis" in first.brief()) == ([[]], False)
    first.git("switch", "-q", "main")
    assert (warnings(first.open()), UNMERGED in first.brief(), "Redis" in first.brief()) == ([[UNMERGED]], True, True)
    first.git("merge", "-q", *merge, "feature/cache")
    first.git("commit", "-q", "--allow-empty", "-m", "Merged")
    if deleted:
        first.git("branch", "-D", "feature/cache")
    assert (warnings(first.open()), "Redis" in first.brief()) == ([[]], False)


@pytest.mark.parametrize("fate", ["no commit", "abandoned"])
def test_so_does_one_from_a_branch_that_has_no_commit_or_was_abandoned(first, fate):
    first.work_on("feature/cache") if fate == "abandoned" else first.git("switch", "-q", "-c", "feature/cache")
    first.open().store("The cache is Valkey")
    first.git("switch", "-q", "main")
    if fate == "abandoned":
        first.git("branch", "-D", "feature/cache")
    assert warnings(first.open()) == [[UNMERGED]]


def test_a_note_from_a_worktree_says_so_to_the_team_and_is_not_lifted(first, second):
    first.git("worktree", "add", "-q", "-b", "feature/cache", "../tree")
    tree = Project(first.root.with_name("tree"))
    tree.write("/cache.py", "VALKEY = True\n")
    tree.commit()
    tree.git("push", "-q", "origin", "HEAD")
    tree.open().store("Always use Valkey for the cache")
    assert (warnings(tree.open()), warnings(first.open())) == ([[]], [[UNMERGED]])
    first.git("add", "-f", FOLDER)
    first.push()
    second.git("pull", "-q")
    assert (warnings(second.open()), second.open().compact(branch="tidy").branch) == ([[UNMERGED]], None)


@pytest.mark.parametrize("where", ["checkout", "worktree"])
def test_git_ignores_a_branchs_uncommitted_notes_elsewhere_until_it_is_merged(first, where):
    if where == "checkout":
        first.work_on("feature")
        first.open().store("The cache is Valkey")
        first.git("switch", "-q", "main")
        first.brief()
    else:
        first.git("worktree", "add", "-q", "-b", "feature", "../tree")
        (tree := Project(first.root.with_name("tree"))).write("/cache.py", "")
        tree.commit()
        tree.open().store("The cache is Valkey")
    assert first.status() == []
    first.git("merge", "-q", "feature")
    first.brief()
    assert [line[:2] for line in first.status()] == ["??"]


def test_a_note_that_strayed_from_its_branch_is_marked_after_a_fetch_and_once_abandoned(first, second):
    first.work_on("feature/cache")
    first.open().store("The cache is Valkey")
    first.git("switch", "-q", "main")
    first.push()
    second.git("pull", "-q")
    second.brief()
    first.git("push", "-q", "origin", "feature/cache")
    second.git("fetch", "-q")
    first.git("branch", "-D", "feature/cache")
    first.git("push", "-q", "origin", ":feature/cache")
    assert warnings(second.open()) == warnings(first.open()) == [[UNMERGED]]


def test_a_worktree_reads_what_it_pulled_but_not_what_the_main_checkout_has_deleted(first, second):
    first.git("worktree", "add", "-q", "-b", "feature", "../tree")
    memory = (tree := Project(first.root.with_name("tree"))).open()
    second.open().store("Never run migrations on Fridays")
    second.push()
    first.write("MEMORY.md", "- The cache is Redis\n")
    first.commit()
    tree.git("pull", "-q", "origin", "main")
    assert sorted(contents(memory)) == ["Never run migrations on Fridays", "The cache is Redis"]
    assert contents(first.open()) == ["The cache is Redis"]
    assert (memory.upkeep().applied, tree.git("status", "--short")) == (0, "")


@pytest.mark.parametrize("other_side", ["tidying", "next line"])
def test_a_merge_brings_back_neither_a_forgotten_entry_nor_old_words(first, second, other_side):
    first.act()
    first.open().init(first.root)
    gone, changed = (
        first.open().store(text, memory_type="decision").id for text in ("Deploys are weekly", "Logs last 30 days")
    )
    first.push()
    second.git("pull", "-q")
    second.open().forget(gone)
    if other_side == "tidying":
        first.open().compact(branch="tidy")
        first.git("merge", "-q", "tidy")
    (editor := second if other_side == "tidying" else first).open().update(changed, "Logs last 90 days")
    editor.commit()
    second.git("commit", "-q", "--allow-empty", "-am", "Forget")
    second.git("push", "-q")
    first.git("pull", "-q", "--no-rebase")
    brief = first.brief()
    assert ("weekly" in brief, "30 days" in brief, "90 days" in brief) == (False, False, True)
    assert ["merge brought" in problem.message for problem in first.open().check().problems] == [True, True]


def test_the_usual_branch_name_serves_again_next_week(first):
    for week, expected in (("one", "memory-compact"), ("two", "memory-compact-2")):
        first.open().store(f"Always tag release {week}")
        first.push()
        assert first.open().compact(branch="memory-compact").branch == expected
        first.git("merge", "-q", expected)
        first.push()


def test_an_import_keeps_what_is_personal_out_of_git(first, tmp_path):
    (tmp_path / "notes.md").write_text("User likes terse replies\n§\nThe queue is RabbitMQ\n", "utf-8")
    first.open().import_from(tmp_path / "notes.md")
    assert ("RabbitMQ" in first.read("MEMORY.md"), "terse" in first.read("MEMORY.md")) == (True, False)
    assert "terse" in first.brief()


@pytest.mark.parametrize("alone", ["setting", "assistant"])
def test_one_person_with_a_remote_can_keep_plain_files(first, alone):
    first.write(*{"setting": ("config.yaml", "team: no\n"), "assistant": ("/SOUL.md", "Be direct.\n")}[alone])
    assert first.open().store("I prefer terse answers").path == str(first.folder / f"{TODAY}.md")
    assert first.open().store("The printer is upstairs", long_term=True).path.endswith("MEMORY.md")


def test_a_submodule_is_part_of_its_project_unless_it_has_memory_of_its_own(project, new_project):
    (library := new_project("library")).commit()
    project.write("MEMORY.md", "- Always run the checks\n")
    project.commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor/library")
    inner = Project(project.root / "vendor" / "library")
    assert inner.open().root == project.root
    project.commit()
    inner.run("install", "gemini")
    assert project.git("status", "--short") == ""
    inner.run("uninstall", "gemini")
    assert "memory-skill" not in (project.root / ".git/modules/vendor/library/info/exclude").read_text("utf-8")
    inner.write("MEMORY.md", "- Its own\n")
    assert inner.open().root == inner.root


def test_the_judges_mark_from_an_unmerged_branch_ends_nothing(first):
    first.work_on("feature/cache")
    ids = [id_of(first.open(), "Redis"), first.open().store("Valkey took over").id]
    first.open().compact(plan={"operations": [{"op": "supersede", "ids": ids}]})
    first.git("switch", "-q", "main")
    assert "Redis" in first.brief() and first.open().review("accept", all=True).proposals == []
