"""Cues and marks: what they change in recall, and how they follow their entries."""

import pytest

from memory_skill.core.errors import InvalidInput
from support.project import files_holding, id_of, said

ATLAS = "The sprite atlas is capped at 4096 px by `packAtlas`"
OLD, NEW = "All nodes use the SnapKnob control", "Took that dial out again; sliders are back"
CRATES = [f"Crate {n} went to dock {n * 7}" for n in range(40)]


def plan(memory, *operations):
    return memory.compact(plan={"operations": list(operations)})


def cue(memory, *words, **keys):
    return plan(memory, {"op": "cue", "ids": [id_of(memory, each) for each in words], **keys})


def given(memory, prompt, conversation=""):
    return memory.recall_for_prompt(prompt, conversation).text


def cue_files(project):
    return sorted(project.folder.rglob(".cues/*.md"))


@pytest.fixture
def atlas(project, memory):
    project.log("2026-06-01", ATLAS, *CRATES)
    cue(memory, "sprite atlas", asks=["icons come out blurry", "图标发虚看不清"])
    return id_of(memory, "sprite atlas")


@pytest.mark.parametrize("prompt", ["why are the icons blurry", "图标怎么发虚"])
def test_a_cue_finds_its_entry_and_is_never_shown(project, memory, atlas, prompt):
    text = given(memory, prompt) + memory.load().text + str(memory.fetch(atlas)) + str(memory.list(100))
    assert ATLAS in given(memory, prompt) and "come out" not in text and "看不清" not in text
    assert project.read("2026-06-01.md").count("\n") == 43 and memory.review().waiting == 0


def test_a_rebuilt_index_has_the_same_cues(memory, atlas):
    before = memory.recall("blurry icons", explain=True)
    memory.index(rebuild=True)
    assert memory.recall("blurry icons", explain=True) == before != []


@pytest.mark.parametrize("by_hand", [True, False])
def test_an_edit_voids_a_cue(project, memory, atlas, by_hand):
    project.edit("2026-06-01.md", "4096", "8192") if by_hand else memory.update(atlas, "The atlas has no cap")
    assert memory.recall("blurry") == []
    memory.upkeep()
    assert files_holding(project.root, "blurry") == []


def test_a_cue_survives_its_entrys_move_to_the_long_term_file(project, memory):
    project.log("2026-06-01", f"[convention] {ATLAS}")
    cue(memory, "sprite atlas", asks=["icons come out blurry"])
    memory.compact(apply=True)
    memory.review("accept", all=True)
    assert "sprite atlas" in project.read("MEMORY.md") and ATLAS in memory.recall("blurry")[0].content


def test_a_cue_names_paths_commands_and_errors(project, memory):
    project.log("2026-06-01", "上传失败，提示包太大。", "已修复：minified=true", *CRATES)
    keys = {"paths": ["build/*.json", "*"], "commands": ["make upload", "git"], "errors": ["bundle size exceeds limit"]}
    cue(memory, "上传失败", "已修复", **keys)
    assert "minified" in memory.recall_for_error("E: Bundle size exceeds limit (2 MB)").text
    assert "minified" in memory.recall_for_call(["build/app.json"]).text
    assert "minified" in memory.recall_for_call([], "cd web && make upload").text
    assert memory.recall_for_call(["src/app.py"], "git push").text == ""


def test_a_cue_binds_lines_of_different_days_but_not_one_that_was_edited(project, memory):
    project.log("2026-06-01", "The kiln cracked two batches", *CRATES)
    project.log("2026-06-03", "Ramp at 60 degrees an hour")
    cue(memory, "kiln", "Ramp", asks=["pots break when firing"])
    assert "kiln" in (text := given(memory, "pots break when firing")) and "60 degrees an hour [2026-06-03" in text
    memory.update(id_of(memory, "Ramp"), "Lunch is at noon")
    assert "Lunch" not in given(memory, "the kiln cracked two batches")


def test_a_cue_is_as_private_as_its_entry_and_goes_with_a_purge(project, memory, atlas, home, tmp_path):
    memory.update(atlas, visibility="private")
    project.commit()
    assert "blurry" not in project.git("log", "-p") and memory.recall("blurry")[0].id == atlas
    memory.forget(atlas, purge=True)
    assert files_holding(tmp_path, "blurr") == []


def test_purging_one_line_removes_the_whole_cue_that_binds_it(project, memory):
    project.log("2026-06-01", "The buyer is Fernway Freight", "The sale closes in autumn")
    cue(memory, "buyer", "sale", asks=["what does Fernway pay"])
    memory.forget(id_of(memory, "buyer"), purge=True)
    assert files_holding(project.root, "Fernway") == []


def test_a_cue_with_a_secret_is_not_written(project, memory):
    project.log("2026-06-01", ATLAS)
    cue(memory, "atlas", asks=["token ghp_" + "a1B2" * 9, 'say "cheese" `x`\nnow'])
    assert files_holding(project.root, "ghp_") == [] and memory.recall("cheese")


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("gb18030", "\r\n")])
def test_a_cue_file_still_works_after_an_editor_and_a_merge(project, memory, atlas, encoding, end):
    (path,) = cue_files(project)
    text = f"<<<<<<< ours\n- cue `broken\n=======\n{path.read_text('utf-8')}>>>>>>> theirs\n"
    path.write_bytes(text.replace("\n", end).encode(encoding))
    assert memory.recall("blurry")[0].id == atlas and len(memory.list(100).entries) == 41


def test_a_projects_cues_cannot_reach_the_global_space(project, memory, home):
    rule = memory.store("Never push on Fridays", scope="global").id
    memory.compact(plan={"operations": [{"op": "cue", "ids": [rule], "asks": ["weekend release"]}]}, scope="global")
    (path,) = home.rglob(".cues/*.md")
    project.write(".cues/2026-06.md", path.read_text("utf-8").replace("weekend", "zebra"))
    assert memory.recall("weekend")[0].id == rule and memory.recall("zebra") == []


def test_teammates_get_each_others_cues_without_conflicts(project, new_project, memory, atlas, monkeypatch, tmp_path):
    project.commit()
    project.git("clone", "-q", "--bare", ".", remote := tmp_path / "remote.git")
    project.git("remote", "add", "origin", remote)
    other = new_project("other")
    other.git("clone", "-q", remote, ".")
    with other.open() as theirs:
        cue(theirs, "Crate 3 ", asks=["where are the lemons"])
    other.commit()
    other.git("push", "-q")
    with project.open() as ours:
        cue(ours, "Crate 4 ", asks=["where are the melons"])
        project.git("pull", "-q", "--no-rebase", "origin", "main")
        assert [len(ours.recall(word)) for word in ("blurry", "lemons", "melons")] == [1, 1, 1]


def test_sync_carries_cues_and_a_purge_takes_them_out_of_its_history(project, new_project, memory, atlas, tmp_path):
    project.git("init", "-q", "--bare", remote := tmp_path / "remote.git")
    memory.sync(str(remote))
    with (other := new_project("other")).open() as theirs:
        theirs.sync(str(remote))
        assert theirs.recall("blurry")[0].id == atlas
        memory.forget(atlas, purge=True)
        memory.sync()
        theirs.sync()
    assert files_holding(other.root, "blurry") == []
    assert "blurry" not in project.git("--git-dir", remote, "log", "-p", "memory")


def test_the_gate_gives_a_new_entry_its_cue(project):
    rule = {"content": "Indent with tabs", "type": "convention", "quote": "tabs please", "asks": ["spaces or not"]}
    with project.open(model=lambda _: str({"memories": [rule]}).replace("'", '"')) as memory:
        memory.capture(said("tabs please, in all files"), "one", flush=True)
        assert memory.recall("spaces")[0].content == "Indent with tabs" and memory.stats().unstudied == 0
    assert "spaces" not in project.read("2026-06-15.md")


@pytest.fixture
def knob(project, memory):
    project.write("MEMORY.md", f"## Conventions\n- {OLD}\n")
    project.log("2026-05-01", NEW + ". " + "It took a while to find every place where it was used. " * 8)
    for day in range(1, 9):
        project.log(f"2026-06-0{day}", CRATES[day])
    return [id_of(memory, "SnapKnob"), id_of(memory, "sliders")]


def test_a_mark_acts_at_once_and_the_later_entry_leads_in_full(project, memory, knob):
    before = project.read("MEMORY.md"), project.read("2026-05-01.md")
    plan(memory, {"op": "outdated", "ids": knob, "reason": "reversed"})
    for text in (given(memory, "which control do the nodes use"), memory.load().text):
        assert text.index(NEW) < text.index(OLD) and text.count("It took a while") == 8
    assert (project.read("MEMORY.md"), project.read("2026-05-01.md")) == before


def test_a_rule_that_is_wholly_overturned_leaves_the_brief_but_is_not_retired(project, memory, knob):
    plan(memory, {"op": "supersede", "ids": knob, "reason": "reversed"})
    assert NEW in (brief := memory.load().text) and OLD not in brief
    assert OLD in project.read("MEMORY.md") and memory.fetch(knob[0]).status == "outdated"


@pytest.mark.parametrize("op", ["outdated", "supersede"])
def test_rejecting_the_proposal_clears_the_mark_for_good(memory, knob, op):
    (proposal,) = plan(memory, {"op": op, "ids": knob, "reason": "reversed"}).proposals
    memory.review("reject", [proposal.id])
    plan(memory, {"op": op, "ids": knob, "reason": "said again"})
    assert memory.fetch(knob[0]).status == "active" and NEW not in memory.load().text


@pytest.mark.parametrize("edited", [0, 1])
def test_editing_either_entry_clears_the_mark(memory, knob, edited):
    plan(memory, {"op": "outdated", "ids": knob, "reason": "reversed"})
    memory.update(knob[edited], "Nodes have no controls at all")
    assert memory.fetch(knob[0]).status == "active"


def test_a_prompt_gets_no_leftovers_when_the_brief_has_the_answer(project, memory):
    project.write("MEMORY.md", "## Conventions\n- Deploy to staging with `make stage`, never by hand\n")
    project.log("2026-01-05", "The staging database was resized", "Looked at a deploy of the blog", *CRATES)
    project.log("2026-06-14", "Nothing much")
    memory.load(conversation="one")
    assert "make stage" in given(memory, "how do I deploy to staging")
    assert given(memory, "how do I deploy to staging", "one") == ""


def test_a_forgotten_entry_is_not_found_by_its_cue_until_it_is_brought_back(memory, atlas):
    memory.forget(atlas)
    memory.upkeep()
    assert memory.recall("blurry") == []
    memory.undo()
    assert memory.recall("blurry")[0].id == atlas


@pytest.fixture
def caches(project, memory):
    project.write("MEMORY.md", "## Stack\n- The cache is Redis on port 6379\n")
    project.log("2026-05-01", "Moved over to Valkey, on 6380")
    project.log("2026-06-01", "Memcached took over at last", *CRATES)
    cue(memory, "Redis", asks=["which store keeps sessions"], commands=["redis-cli flushall"])
    return [id_of(memory, word) for word in ("Redis", "Valkey", "Memcached")]


@pytest.mark.parametrize("together", [True, False])
def test_accepting_a_chain_writes_no_value_from_its_middle(project, memory, caches, together):
    first = {"op": "supersede", "ids": caches[:2], "content": "The cache is Valkey on port 6380"}
    proposals = plan(memory, first, {"op": "supersede", "ids": caches[1:]}).proposals
    memory.review("accept", [proposal.id for proposal in proposals[: 1 + together]])
    assert "Valkey" not in project.read("MEMORY.md") and "Memcached" in project.read("MEMORY.md")


def test_a_retired_entrys_cues_lead_to_what_replaced_it(memory, caches):
    plan(memory, {"op": "supersede", "ids": caches[:2]})
    memory.review("accept", all=True)
    for text in (given(memory, "which store keeps sessions"), memory.recall_for_call([], "redis-cli flushall").text):
        assert "Valkey" in text and "Redis" not in text


def test_saying_an_entry_again_ends_its_mark_and_the_proposal(project, memory, caches):
    plan(memory, {"op": "supersede", "ids": caches[:2]})
    memory.store("The cache is Redis on port 6379")
    assert memory.review("accept", all=True).proposals == [] and "Redis" in project.read("MEMORY.md")


def test_an_earlier_log_cannot_overturn_a_later_one(memory, caches):
    with pytest.raises(InvalidInput, match="Name the later entry last"):
        plan(memory, {"op": "supersede", "ids": [caches[2], caches[1]]})


@pytest.mark.parametrize("lines", ["- Symptom: {}\n- Fix: {}\n", "1. {}\n2. {}\n"])
def test_an_answer_whose_fix_or_step_is_overturned_comes_with_what_holds(project, memory, lines):
    project.write("2026-05-01.md", "## Worker\n" + lines.format("celery runs out of connections", "raise the limit"))
    project.log("2026-06-01", "Use pgbouncer instead", *CRATES)
    cue(memory, "celery", asks=["worker crashes at night"])
    plan(memory, {"op": "supersede", "ids": [id_of(memory, "raise the limit"), id_of(memory, "pgbouncer")]})
    text = given(memory, "the worker crashes at night")
    assert text.index("pgbouncer") < text.index("celery") and "raise the limit" not in text


def test_a_later_entry_that_is_too_long_gives_the_part_that_overturns(project, memory):
    project.write("MEMORY.md", "## Rules\n- Deploy the shop with `git push heroku`\n")
    chat = " ".join(f"Item {n} of the agenda took {n} minutes." for n in range(60))
    project.log("2026-06-01", f"{chat} We now deploy the shop with `fly deploy`.")
    plan(memory, {"op": "supersede", "ids": [id_of(memory, "heroku"), id_of(memory, "agenda")]})
    assert "fly deploy" in given(memory, "git push heroku to deploy the shop") and "fly deploy" in memory.load().text


def test_a_cue_comes_back_with_an_entry_that_is_shared_again(project, memory, atlas):
    memory.update(atlas, visibility="private")
    memory.undo()
    assert [name.split("/")[2] for name in files_holding(project.root, "blurry")] == [".cues"]
