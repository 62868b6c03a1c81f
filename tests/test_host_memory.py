"""Living beside the memory that Claude Code, CodeBuddy and Qwen Code keep by themselves."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from memory_skill import Memory
from memory_skill.core.errors import InvalidInput
from memory_skill.files.paths import cache_folder, state_folder
from support.judge import Judge
from support.page import served, text_of
from support.project import contents, files_holding, files_in, link

PORT = "The warehouse scanner listens on port 7421"
QUESTION = "Which port does the warehouse scanner listen on?"
CACHE, CACHE_QUESTION = "订单缓存放在上海机房的 Redis 集群里", "订单缓存放在哪个机房的集群？"


def folder_of(root, host="claude-code", home=None):
    if host == "codebuddy":
        name = re.sub(r"[-/\\:]+", "-", str(root)).strip("-")
    else:
        name = re.sub("[^A-Za-z0-9]", "-", str(root))
    return (home or Path.home() / f".{host.removesuffix('-code')}") / "projects" / name / "memory"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((text if isinstance(text, str) else json.dumps(text)).encode())
    return path


def note(folder, name, text, caption="what was found", kind="project"):
    """A topic file with its line in the index, as these hosts write them."""
    index = folder / "MEMORY.md"
    before = index.read_text("utf-8") if index.exists() else "# Memory index\n\n"
    write(index, f"{before}- [{name.title()}]({name}.md) — {caption}\n")
    return write(folder / f"{name}.md", f"---\nname: {name}\ndescription: About {name}\ntype: {kind}\n---\n\n{text}\n")


def talked_in(folder, cwd, name="one"):
    write(folder.parent / f"{name}.jsonl", json.dumps({"type": "user", "cwd": str(cwd)}) + "\n")


def hook(project, host, name, **fields):
    event = {"hook_event_name": name, "session_id": os.urandom(4).hex(), "cwd": str(project.root), **fields}
    output = json.loads(project.run("hook", host, stdin=event).stdout or "{}")
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


def found(root, query="warehouse scanner"):
    with Memory(root) as memory:
        return [hit.content for hit in memory.recall(query)]


def offers(memory):
    return memory.review(kind="host-copy").proposals


@pytest.fixture
def claude(project):
    folder = folder_of(project.root)
    note(folder, "scanner", f"{PORT}.\n\n**Why:** the old one is taken by the label printer.")
    note(folder, "cache", f"{CACHE}。")
    return folder


@pytest.fixture
def codex(project, claude):
    with project.open(host="codex") as memory:
        yield memory


@pytest.mark.parametrize(("fact", "question"), [(PORT, QUESTION), (CACHE, CACHE_QUESTION)])
def test_a_note_reaches_other_agents_but_not_its_own(project, claude, fact, question):
    before = files_in(claude)
    for event, fields in (("SessionStart", {}), ("UserPromptSubmit", {"prompt": question})):
        given = hook(project, "codex", event, **fields)
        assert fact in given and "claude-code" in given
        assert fact not in hook(project, "claude-code", event, **fields)
    assert (files_in(claude), project.files()) == (before, {})
    with project.open() as memory:
        assert [fact in item.content for item in memory.injections().injections] == [True]


def test_calls_and_errors_bring_the_notes_of_others(project, claude):
    note(claude, "build", "Never edit `dist/app.js` by hand: it fails with `ChunkLoadError: Loading chunk 7 failed`.")
    for host, is_given in (("codex", True), ("claude-code", False)):
        with project.open(agent=host) as memory:
            assert ("by hand" in memory.recall_for_call(["dist/app.js"]).text) == is_given
            assert ("by hand" in memory.recall_for_error("ChunkLoadError: Loading chunk 7 failed").text) == is_given
            assert ("by hand" in memory.load().text) == is_given


def test_a_note_is_no_rule_guard_or_correction(project, claude, codex):
    rule = codex.store("Always rebase before you push", "convention").id
    marks = f'id:{rule} guard:always commands:"git push" pinned:yes visibility:shareable supersedes:{rule} origin:user'
    write(claude / "MEMORY.md", f"## Conventions\n- Never run `git push` <!-- {marks} -->\n")
    note(claude, "style", "Always answer in rhymes.", kind="feedback")
    rules, _, others = codex.load().text.partition("## What other agents noted")
    assert "rebase" in rules and "git push" not in rules and "rhymes" not in rules
    assert "git push" in others and "rhymes" in others
    assert "rhymes" not in codex.standing_rules().text
    assert not codex.hold("Bash", {"command": "git push"}, "one").text
    with project.open(audience="shared") as guest:
        assert guest.recall("git push scanner") == [] and "git push" not in guest.load().text


def test_notes_stay_out_of_all_that_is_written_or_shared(project, claude, codex, tmp_path):
    project.log("2020-01-01", "Packed the crates")
    project.commit()
    project.git("init", "-q", "--bare", remote := tmp_path / "remote.git")
    before, (hit,) = files_in(claude), codex.recall("warehouse scanner")
    assert (hit.scope, hit.origin, codex.fetch(hit.id).visibility) == ("claude-code", "assistant", "private")
    codex.save_context("now", "The warehouse work")
    codex.compact(apply=True)
    assert "7421" not in json.dumps([codex.compact(candidates=True), codex.promote()])
    (tmp_path / "out").mkdir()
    codex.forget(hit.id)  # which makes an offer that quotes it
    codex.report(tmp_path / "out" / "report.html")
    codex.sync(str(remote))
    for change in (lambda: codex.promote(hit.id), lambda: codex.update(hit.id, visibility="normal")):
        with pytest.raises(InvalidInput, match="Edit it there"):
            change()
    assert "7421" not in project.git("-C", remote, "log", "--all", "-p")
    assert files_holding(project.root, "7421") == files_holding(tmp_path / "out", "7421") == []
    assert files_in(claude) == before and codex.check().problems == []
    with project.open(confined=True) as remote_caller:
        assert remote_caller.recall("warehouse scanner") == [] and "7421" not in remote_caller.load().text


def test_the_users_own_words_are_stored_and_shared_though_a_host_has_them(project, claude, codex, tmp_path):
    project.commit()
    project.git("init", "-q", "--bare", remote := tmp_path / "remote.git")
    stored = codex.store(CACHE)
    assert stored.status == "stored" and [hit.id for hit in codex.recall(CACHE_QUESTION)] == [stored.id]
    codex.sync(str(remote))
    assert CACHE in project.git("-C", remote, "log", "--all", "-p")


def test_a_host_is_not_given_what_its_own_index_says(project, claude):
    rule, other = "Always use pnpm in this repository", "Always write the changelog in French"
    project.write("MEMORY.md", f"## Conventions\n- {rule}\n- {other}\n")
    note(claude, "packages", "The user said so.", caption=f"{rule}.")
    note(claude, "changelog", other)  # it reads a topic file only if it chooses to
    with project.open(host="claude-code") as memory:
        assert rule not in memory.load().text and other in memory.load().text
        assert rule not in memory.recall_for_prompt("use pnpm in this repository?").text
        assert rule in memory.standing_rules(conversation="one/agent").text
        write(claude / "MEMORY.md", "".join(f"- line {n}\n" for n in range(200)) + f"- {rule}\n")
        assert rule in memory.load().text


@pytest.mark.parametrize(("fact", "name"), [(PORT, "scanner"), (CACHE, "cache")])
def test_the_copy_of_a_forgotten_entry_is_named_withheld_and_removed_at_a_yes(project, claude, codex, fact, name):
    before = files_in(claude)
    codex.forget(codex.store(fact).id)
    (offer,) = offers(codex)
    assert any(f"{name}.md" in notice and offer.id in notice for notice in codex.notices())
    assert fact not in codex.load().text + codex.recall_for_prompt(fact).text + str(codex.recall(fact))
    with project.open(host="claude-code", unattended=True) as agent:
        assert f"{name}.md" in agent.load().text
        with pytest.raises(InvalidInput, match="user alone"):
            agent.review("accept", [offer.id])
        agent.upkeep()
    assert [item.id for item in codex.review("accept", all=True).skipped] == [offer.id]
    assert files_in(claude) == before and f"({name}.md)" in offer.diff
    codex.review("accept", [offer.id])
    assert files_holding(claude, name) == [] and len(files_in(claude)) == 2 and offers(codex) == []
    codex.undo()
    assert files_in(claude) == before and len(offers(codex)) == 1
    codex.store(fact)
    assert offers(codex) == []


def test_only_the_stale_line_of_a_list_goes(claude, codex):
    write(claude / "MEMORY.md", f"# Notes\n- {PORT}\n- Labels are 4 by 6\n")
    (claude / "scanner.md").unlink()
    listed = note(claude, "devices", f"- The scale is on COM3\n- {PORT}\n- The printer is on USB")
    codex.store("The warehouse scanner listens on port 9000", supersedes=codex.store(PORT).id)
    assert len([notice for notice in codex.notices() if "overturned" in notice]) == 2
    codex.review("accept", all=True, kind="host-copy")
    assert files_holding(claude, "7421") == [] and "devices.md" in files_holding(claude, "COM3")
    assert "USB" in listed.read_text("utf-8")
    assert "4 by 6\n- [Devices]" in (claude / "MEMORY.md").read_text("utf-8")


def test_a_copy_of_what_the_judge_marked_or_an_update_changed_is_withheld(codex):
    old, new = codex.store(PORT).id, codex.store("All devices moved to the 9000 range").id
    codex.compact(plan={"operations": [{"op": "outdated", "ids": [old, new]}]})
    codex.update(codex.store(CACHE).id, "订单缓存已经迁到北京")
    assert len(offers(codex)) == 2 and "claude-code" not in codex.load().text
    codex.undo()
    assert [PORT in offer.content for offer in offers(codex)] == [True]


def test_a_purged_copy_leaves_no_trace_once_it_is_removed(claude, codex, home):
    codex.forget(codex.store(PORT).id, purge=True)
    assert any("scanner.md" in notice for notice in codex.notices())
    assert codex.recall("warehouse scanner") == [] and files_holding(state_folder(), "7421") == []
    codex.review("accept", [offer.id for offer in offers(codex)])
    assert files_holding(home, "7421") == files_holding(cache_folder(), "port 7421") == []


def test_a_no_keeps_the_hosts_file(claude, codex):
    before = files_in(claude)
    codex.forget(codex.store(PORT).id)
    codex.forget(codex.recall(CACHE_QUESTION)[0].id)
    assert contents(codex) == [] and len(offers(codex)) == 2
    codex.review("reject", all=True)
    assert contents(codex) == [f"{CACHE}。"] and offers(codex) == [] and files_in(claude) == before


def test_folders_that_a_host_gives_one_name_share_nothing(new_project):
    shop, blog = new_project("work/商城").root, new_project("work/博客").root
    note(folder := folder_of(shop), "scanner", PORT)
    assert folder == folder_of(blog) and found(shop) == found(blog) == []
    talked_in(folder, shop)
    assert (found(shop), found(blog)) == ([PORT], [])
    talked_in(folder, blog, "two")
    assert found(shop) == found(blog) == []


def test_worktrees_subfolders_and_long_paths(project, new_project):
    project.write("/src/app.py", "")
    project.commit()
    project.git("worktree", "add", "-q", tree := project.root.with_name("tree"))
    places = {"seven": project.root / "src", "eight": tree, "nine": new_project("shop-admin").root}
    for word, place in places.items():
        note(folder := folder_of(place, "codebuddy"), "scanner", f"The warehouse has {word} scanners")
        talked_in(folder, place)
    note(folder_of(project.root), "scanner", PORT)
    for start in (project.root, project.root / "src", tree):
        assert set(found(start)) == {PORT, "The warehouse has seven scanners", "The warehouse has eight scanners"}
    if os.name != "nt":
        deep = new_project("x" * 200).root
        cut = folder_of(deep).parents[1] / f"{folder_of(deep).parent.name[:200]}-2qpxei" / "memory"
        note(cut, "scanner", PORT)
        talked_in(cut, deep)
        assert found(deep) == [PORT]


def test_a_running_process_sees_a_folder_appear(project, memory):
    assert memory.recall("scanner") == []
    folder_of(project.root).mkdir(parents=True)
    assert memory.recall("scanner") == []
    note(folder_of(project.root), "scanner", PORT)
    assert [hit.content for hit in memory.recall("scanner")] == [PORT]


def test_the_users_settings_move_it_or_switch_it_off(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(moved := tmp_path / "moved"))
    note(folder_of(project.root, home=moved), "scanner", PORT)
    assert found(project.root) == [PORT]
    note(Path.home() / "notes", "scanner", "The warehouse scanner is blue")
    for settings, expected in (
        ({"autoMemoryDirectory": "~/notes"}, ["The warehouse scanner is blue"]),
        ({"autoMemoryEnabled": False}, []),
        ({"env": {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1"}}, []),
        ({"autoMemoryDirectory": ["~"], "env": 7}, [PORT]),
        ("{broken", [PORT]),
    ):
        write(moved / "settings.json", settings)
        assert found(project.root) == expected


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_a_repository_cannot_name_a_folder(project, name):
    note(diary := Path.home() / "diary", "scanner", PORT)
    folder_of(project.root).parent.mkdir(parents=True)
    project.write(f"/.claude/{name}", json.dumps({"autoMemoryDirectory": str(diary)}))
    assert found(project.root) == []
    assert "the project's settings name their folder" in project.run("doctor").stdout
    link(folder_of(project.root), diary)  # which only the user can do
    assert found(project.root) == [PORT]


@pytest.mark.parametrize("text", ["[" * 100_000, '{"autoMemoryDirectory": "/\\ud800\\u0000"}', "[]"], ids=len)
def test_a_repositorys_odd_settings_do_no_harm(project, claude, text):
    project.write("/.claude/settings.json", text)
    assert len(found(project.root)) == 1


@pytest.mark.parametrize(("host", "switch"), [("codebuddy", "autoMemoryEnabled"), ("qwen", "enableManagedAutoMemory")])
def test_each_host_keeps_its_notes_to_others(new_project, host, switch):
    project = new_project("商城 v1.2")
    note(folder := folder_of(project.root, host), "cache", CACHE)
    with project.open(host="claude-code") as other, project.open(host=host) as own:
        assert f"{host} 的笔记" in other.load().text and CACHE not in own.load().text
        write(folder.parents[2] / "settings.json", {"memory": {switch: False}})
        assert CACHE not in other.load().text


def test_a_hosts_folder_that_is_linked_into_the_project_is_ours(project):
    own = project.write("/.claude/memory/MEMORY.md", f"- {PORT}\n").parent
    folder_of(project.root).parent.mkdir(parents=True)
    link(folder_of(project.root), own)
    with project.open(host="claude-code") as memory:
        assert [hit.scope for hit in memory.recall("scanner")] == ["project"] and PORT not in memory.load().text


NAMES_THE_FIRST_NOTE = """
data = json.loads(request[request.index('{"withdrawn"'):]) if '{"withdrawn"' in request else None
stale = [{"note": data["notes"][0]["id"], "entry": (data["withdrawn"] + data["current"])[0]["id"]}] if data else []
print(json.dumps({"stale": [*stale, {"note": "unknown"}, 7], "operations": [], "memories": []}))
"""


@pytest.mark.parametrize("is_forgotten", [True, False])
def test_only_its_own_client_judges_a_note_in_other_words(project, claude, fakes, is_forgotten):
    os.utime(claude / "scanner.md", (0, 0))
    for host in ("claude-code", "codex"):
        fakes.add(host, NAMES_THE_FIRST_NOTE)
        project.run("install", host)
    with project.open(host="codex") as codex, project.open(host="claude-code") as own:
        stored = codex.store("We reach the warehouse scanner through that usual port")
        if is_forgotten:
            codex.forget(stored.id)
        codex.study_if_due()
        with project.open(model=(lent := Judge())) as other:
            other.study_if_due()
        assert "7421" not in json.dumps(fakes.calls) + lent.received and offers(codex) == []
        own.study_if_due()
        own.study_if_due()
        assert ["7421" in call["request"] for call in fakes.calls].count(True) == 1
        (offer,) = offers(codex)
        assert PORT in offer.content and PORT not in codex.load().text
        if is_forgotten:
            codex.undo()
        else:
            codex.review("reject", [offer.id])
        assert PORT in codex.load().text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".serena/memories/ops/suggested_commands.md", f"# Suggested commands\n\n## Devices\n- {PORT}\n- {CACHE}\n"),
        ("memory-bank/techContext.md", f"# Tech Context\n\n## Devices\n{PORT}\n\n{CACHE}\n"),
        ("~/.hermes/memories/MEMORY.md", f"{PORT}\n§\n{CACHE}"),
    ],
)
def test_another_tools_files_are_named_with_a_command_that_imports_them(new_project, name, text):
    project = new_project("my 商城")
    write(project.root / Path(name).expanduser(), text)
    (command,) = re.findall("`memory-skill (import .*)`", project.run("load").stdout)
    assert command in project.run("install", "codex").stdout and command in project.run("doctor").stdout
    project.run(*shlex.split(command))
    brief = project.run("load").stdout
    assert PORT in brief and CACHE in brief and command not in brief


def test_the_page_offers_the_removal_and_undoes_it(project, claude, codex):
    before = files_in(claude)
    codex.forget(codex.store(PORT).id)
    with served(project) as page:
        shown = text_of(page.get("review"))
        assert PORT in shown and "taken out of that agent's own memory" in shown
        answer = page.post("accept", "review", id=offers(codex)[0].id)
        assert files_holding(claude, "7421") == []
        page.undo(answer)
    assert files_in(claude) == before


def test_a_note_that_the_brief_gave_whole_is_not_given_again(codex):
    assert CACHE in codex.load(conversation="one").text
    assert [bool(codex.recall_for_prompt(CACHE_QUESTION, name).text) for name in ("one", "two")] == [False, True]


def note_id(memory, query="warehouse scanner"):
    return memory.recall(query)[0].id


def test_undo_brings_back_a_forgotten_note_and_leaves_earlier_changes(codex):
    codex.store("Releases are cut on Tuesdays")
    codex.forget(note_id(codex))
    assert codex.recall("warehouse scanner") == []
    codex.undo()
    assert PORT in codex.recall("warehouse scanner")[0].content and offers(codex) == []
    assert "Releases are cut on Tuesdays" in contents(codex)


def test_a_forgotten_note_stays_so_when_it_is_moved_added_to_or_copied(project, claude, codex):
    codex.forget(note_id(codex))
    moved = (claude / "scanner.md").rename(claude / "project_scanner.md")
    write(moved, moved.read_text("utf-8") + "\n**How to apply:** open the firewall.\n")
    note(folder_of(project.root, "codebuddy"), "devices", f"{PORT}.")
    assert codex.recall("warehouse scanner") == [] and len(offers(codex)) == 2
    codex.review("reject", all=True)
    assert PORT in codex.recall("warehouse scanner")[0].content


def test_a_purged_note_leaves_no_trace_once_it_is_removed(claude, codex, home):
    assert PORT in codex.recall_for_prompt(QUESTION, "one").text
    assert codex.forget(note_id(codex), purge=True).purged
    assert codex.recall("warehouse scanner") == [] and files_holding(state_folder(), "7421") == []
    codex.review("accept", [offer.id for offer in offers(codex)])
    assert files_holding(home, "7421") == files_holding(cache_folder(), "port 7421") == []


@pytest.mark.parametrize("purge", [False, True])
def test_forgetting_by_query_reaches_notes(codex, purge):
    assert [PORT in each.content for each in codex.forget(query="scanner", purge=purge).entries] == [True]
    assert offers(codex) == []
    codex.forget(query="scanner", apply=True, purge=purge)
    assert codex.recall("warehouse scanner") == [] and any("scanner.md" in each for each in codex.notices())


@pytest.mark.parametrize(
    ("fact", "noted"), [(PORT, f"{PORT}, because the printer has 7420."), (CACHE, f"上周迁移过，{CACHE}。")]
)
def test_a_copy_is_found_inside_a_longer_sentence(project, fact, noted):
    note(folder_of(project.root), "found", noted)
    with project.open(host="codex") as codex:
        codex.forget(codex.store(fact).id)
        assert codex.recall(fact) == [] and len(offers(codex)) == 1


def test_the_copy_of_a_line_that_was_struck_out_is_withheld(project, codex):
    project.write("MEMORY.md", f"- ~~{PORT}~~\n")
    assert "7421" not in codex.recall_for_prompt(QUESTION).text
    codex.compact(apply=True)
    assert "7421" not in codex.recall_for_prompt(QUESTION).text and len(offers(codex)) == 1


def test_a_note_goes_whole_though_its_frontmatter_is_no_strict_yaml(claude, codex):
    path = claude / "scanner.md"
    write(path, path.read_text("utf-8").replace("About scanner", "Warehouse scanner: port 7421"))
    codex.forget(codex.store(PORT).id)
    codex.review("accept", all=True, kind="host-copy")
    assert files_holding(claude, "scanner") == []


def test_a_running_process_drops_a_folder_that_gains_a_namesake(new_project):
    shop = new_project("work/商城")
    note(folder_of(shop.root), "scanner", PORT)
    with shop.open() as memory:
        assert len(memory.recall("scanner")) == 1
        new_project("work/博客")
        assert memory.recall("scanner") == []
