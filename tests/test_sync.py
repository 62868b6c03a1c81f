"""Sharing a space between clones."""

from pathlib import Path

import pytest

from memory_skill import Conflict, InvalidInput, MemorySkillError
from memory_skill.sharing import sync as sync_module
from support.project import TODAY, contents, files_holding, id_of


@pytest.fixture
def remote(new_project):
    bare = new_project("remote.git")
    bare.git("init", "-q", "--bare")
    return bare


@pytest.fixture
def clones(new_project, remote):
    first, second = new_project("laptop"), new_project("desktop")
    first.write("MEMORY.md", "## Facts\n\n- The port is 8000\n- The logo is teal\n")
    for clone in (first, second):
        clone.open().sync(str(remote.root))
    return first, second


def exchange(first, second):
    return [clone.open().sync() for clone in (first, second, first)][1]


def test_two_clones_that_append_to_one_day_lose_nothing(clones):
    for turn in range(2):
        for clone in clones:
            clone.open().store(f"Note {turn} from the {clone.root.name}")
        assert exchange(*clones).conflicts == []
    assert clones[0].files() == clones[1].files()
    assert len(contents(clones[0].open(), date=TODAY)) == 4


def test_conflicting_edits_are_both_kept_and_flagged(clones):
    clones[0].edit("MEMORY.md", "8000", "8001")
    clones[1].edit("MEMORY.md", "8000", "8002")
    assert exchange(*clones).conflicts == ["MEMORY.md"]
    assert sorted(contents(clones[0].open())) == ["The logo is teal", "The port is 8001", "The port is 8002"]
    assert "Two machines" in clones[0].open().check().problems[0]["message"]


def test_an_edit_to_a_log_that_the_other_side_archived_survives(clones):
    clones[0].log("2026-03-02", "Old note")
    exchange(*clones)
    clones[0].open().compact(apply=True)
    clones[1].log("2026-03-02", "Old note", "Added late")
    exchange(*clones)
    assert sorted(contents(clones[0].open(), date="2026-03-02")) == ["Added late", "Old note"]


def test_neither_code_nor_private_entries_are_pushed(project, memory, remote):
    project.write("/app.py", "pass\n")
    project.commit()
    project.git("remote", "add", "origin", remote.root)
    shared, _ = memory.store("Shared"), memory.store("Mine", visibility="private")
    memory.sync("origin")
    assert remote.git("branch").split() == ["memory"]
    assert remote.git("log", "--name-only", "--format=", "memory") == Path(shared.path).name
    project.git("push", "-q", "origin", "main")
    with pytest.raises(InvalidInput, match="no memory file"):
        memory.sync(branch="main")


def test_a_typed_secret_stops_the_push(project, memory, remote):
    project.write("MEMORY.md", "- The password is hunter2x9\n")
    with pytest.raises(InvalidInput, match="nothing was pushed"):
        memory.sync(str(remote.root))
    assert remote.git("branch") == ""


def test_a_missing_remote_is_a_clear_error(memory, tmp_path):
    with pytest.raises(InvalidInput, match="--remote"):
        memory.sync()
    with pytest.raises(MemorySkillError, match="try again"):
        memory.sync(str(tmp_path / "nowhere.git"))


def everywhere(clones):
    exchange(*clones)
    first, second = (sorted(contents(clone.open())) for clone in clones)
    assert first == second
    return first


def history_of(remote):
    return remote.git("log", "--all", "--patch")


def purge_what_is_private(clone):
    """Until then the branch's older commits hold it."""
    memory = clone.open()
    for hit in (hit for hit in memory.list().entries if ".private" in hit.path):
        memory.forget(hit.id, purge=True)
    memory.sync()


def texts(listed):
    return [entry.content for entry in listed]


def test_the_result_names_what_came_and_went(clones):
    first, second = (clone.open() for clone in clones)
    first.store("发布前先跑冒烟测试")
    first.forget(id_of(first, "teal"))
    sent = first.sync()
    assert (texts(sent.sent), texts(sent.retracted)) == (["发布前先跑冒烟测试"], ["The logo is teal"])
    shown = clones[1].run("sync").stdout
    assert shown.index("Added") < shown.index("冒烟") < shown.index("Removed") < shown.index("teal")
    assert second.sync().pulled == []


def test_a_deleted_line_or_file_is_restored_until_it_is_forgotten(clones):
    before = clones[0].files()
    (clones[0].folder / "MEMORY.md").unlink()
    assert texts(clones[0].open().sync().restored) == ["The port is 8000", "The logo is teal"]
    assert clones[0].files() == before
    clones[0].edit("MEMORY.md", "- The logo is teal\n", "")
    assert texts(clones[0].open().sync().restored) == ["The logo is teal"]
    clones[0].open().sync(forget_restored=True)
    assert everywhere(clones) == ["The port is 8000"]


@pytest.mark.parametrize("by_hand", [True, False])
def test_an_old_version_of_a_file_undoes_nothing_of_a_peer(clones, by_hand):
    old, peer = clones[0].read("MEMORY.md"), clones[1].open()
    if by_hand:
        clones[1].edit("MEMORY.md", "8000", "8443")
    else:
        peer.update(id_of(peer, "8000"), "The port is 8443")
    peer.forget(id_of(peer, "teal"))
    peer.store("Ship on Tuesdays", long_term=True)
    exchange(*clones)
    clones[0].write("MEMORY.md", old + "- Typed since\n")
    assert everywhere(clones) == ["Ship on Tuesdays", "The port is 8443", "Typed since"]


def test_a_similar_line_typed_after_a_stash_is_no_edit(clones):
    clones[0].commit()
    clones[1].edit("MEMORY.md", "teal\n", "teal\n- Crate 12 has arrived\n")
    exchange(*clones)
    clones[0].git("stash")
    clones[0].edit("MEMORY.md", "teal\n", "teal\n- Crate 13 has arrived\n")
    assert everywhere(clones)[:2] == ["Crate 12 has arrived", "Crate 13 has arrived"]


def test_entries_stay_under_their_headings(clones):
    clones[0].edit("MEMORY.md", "teal\n", "teal\n\n## Forbidden\n\n- Restarting the database\n")
    clones[1].edit("MEMORY.md", "teal\n", "teal\n- The font is Inter\n\n## Allowed\n\n- Restarting workers\n")
    exchange(*clones)
    headings = {hit.content: hit.heading for hit in clones[0].open().list().entries}
    assert [headings[text] for text in ("Restarting the database", "The font is Inter", "Restarting workers")] == [
        "Forbidden",
        "Facts",
        "Allowed",
    ]


def test_a_conflict_is_settled_by_deleting_one_version_and_the_comment(clones):
    clones[0].edit("MEMORY.md", "8000", "8001")
    clones[1].edit("MEMORY.md", "8000", "8002")
    exchange(*clones)
    lines = clones[0].read("MEMORY.md").splitlines(keepends=True)
    clones[0].write("MEMORY.md", "".join(line for line in lines if "8001" not in line and "<!--" not in line))
    assert everywhere(clones) == ["The logo is teal", "The port is 8002"]
    assert clones[1].open().check().problems == []


def test_an_update_reaches_the_copy_that_a_peer_lifted(clones):
    rule = clones[0].open().store("Always deploy from main")
    exchange(*clones)
    clones[0].open().compact(apply=True)
    clones[1].open().update(rule.id, "Always deploy from a tag")
    assert everywhere(clones)[0] == "Always deploy from a tag"


@pytest.mark.parametrize("how", ["forget", "purge", "private"])
@pytest.mark.parametrize("first", [0, 1])
def test_a_removal_survives_a_peers_compaction(clones, remote, how, first):
    clones[0].log("2026-03-02", "Always bill Quillfeather yearly", "Fixed a typo")
    exchange(*clones)
    clones[1].open().save_context("billing", "Quillfeather invoices")
    clones[1].open().compact(apply=True)
    memory = clones[0].open()
    known = id_of(memory, "Quillfeather")
    if how == "private":
        memory.update(known, visibility="private")
    else:
        memory.forget(known, purge=how == "purge")
    exchange(clones[first], clones[1 - first])
    exchange(*clones)
    assert sorted(contents(clones[1].open())) == ["Fixed a typo", "The logo is teal", "The port is 8000"]
    assert ("Always bill Quillfeather yearly" in contents(memory)) == (how == "private")
    assert ("bill Quillfeather" in history_of(remote)) == (how != "purge")
    assert files_holding(clones[1].root, "bill Quillfeather") == [".workbuddy/memory/archive/retired.md"] * (
        how == "forget"
    )


def test_a_purge_takes_earlier_wordings_out_of_the_history_and_keeps_the_rest(clones, remote):
    clones[0].edit("MEMORY.md", "is teal", "is teal or mauve")
    exchange(*clones)
    clones[0].open().forget(id_of(clones[0].open(), "mauve"), purge=True)
    assert everywhere(clones) == ["The port is 8000"]
    assert "teal" not in history_of(remote)
    assert "The port is 8000" in remote.git("show", remote.git("rev-list", "--max-parents=0", "memory"))


def test_what_is_made_private_leaves_the_history_only_by_a_purge(clones, remote):
    memory, first = clones[0].open(), remote.git("rev-parse", "memory")
    memory.update(known := id_of(memory, "teal"), visibility="private")
    memory.sync()
    assert first in remote.git("rev-list", "memory") and "--purge" in memory.notices()[0]
    memory.forget(known, purge=True)
    memory.sync()
    assert "teal" not in history_of(remote)


def test_a_remote_that_keeps_its_history_is_named(clones, remote):
    remote.git("config", "receive.denyNonFastForwards", "true")
    memory = clones[0].open()
    memory.forget(id_of(memory, "teal"), purge=True)
    memory.sync()
    assert "older commits" in memory.notices()[0]
    assert everywhere(clones) == ["The port is 8000"]


@pytest.mark.parametrize("how", ["store", "forget", "private"])
def test_an_undo_is_shared(clones, how):
    memory = clones[0].open()
    known = id_of(memory, "teal")
    if how == "private":
        memory.update(known, visibility="private")
    else:
        memory.store("Ship on Tuesdays") if how == "store" else memory.forget(known)
    exchange(*clones)
    memory.undo()
    assert everywhere(clones) == ["The logo is teal", "The port is 8000"]


def test_what_is_typed_during_the_merge_stays(clones, monkeypatch):
    clones[1].open().store("Ship on Tuesdays", long_term=True)
    clones[1].open().sync()
    merge = sync_module.Merge

    def typing_meanwhile(*arguments):
        clones[0].edit("MEMORY.md", "teal\n", "teal\n- Typed meanwhile\n")
        monkeypatch.setattr(sync_module, "Merge", merge)
        return merge(*arguments)

    monkeypatch.setattr(sync_module, "Merge", typing_meanwhile)
    clones[0].open().sync()
    assert everywhere(clones) == ["Ship on Tuesdays", "The logo is teal", "The port is 8000", "Typed meanwhile"]


def test_a_file_keeps_its_encoding_and_line_ends(clones):
    text = "## 约定\r\n\r\n- 提交信息用中文写，术语保留英文\r\n"
    path = clones[0].write("team.md", text.encode("gbk"))
    exchange(*clones)
    for clone, line in zip(clones, ("- 周五不发布\r\n", "- 评审至少两个人\r\n"), strict=True):
        clone.write("team.md", (text + line).encode("gbk"))
    exchange(*clones)
    assert path.read_bytes() == (text + "- 评审至少两个人\r\n- 周五不发布\r\n").encode("gbk")


def test_artifacts_are_restored_deleted_and_kept_twice_on_a_clash(clones):
    first, second = (clone.open() for clone in clones)
    first.save_artifact("/a.txt", "one"), first.save_artifact("/b.txt", "two")
    exchange(*clones)
    (clones[0].folder / "artifacts/a.txt").unlink()
    first.delete_artifact("/b.txt")
    first.save_artifact("/c.txt", "mine"), second.save_artifact("/c.txt", "theirs")
    exchange(*clones)
    assert sorted(path.read_text("utf-8") for path in clones[1].folder.glob("artifacts/*.txt")) == [
        "mine",
        "one",
        "theirs",
    ]


def test_conflict_markers_stop_it_and_a_conflict_copy_stays_home(clones, remote):
    clones[0].write("MEMORY (conflicted copy 2026-06-01).md", "- The port is 7000\n")
    path = clones[0].write("notes.md", "<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> other\n")
    with pytest.raises(Conflict, match="conflict markers"):
        clones[0].open().sync()
    path.unlink()
    assert clones[0].open().sync().pushed == []


def test_a_false_hit_can_be_marked_so_that_it_is_pushed(project, memory, remote):
    project.write("MEMORY.md", "- The demo password is hunter2x9\n")
    memory.update(id_of(memory, "demo"), not_secret=True)
    memory.sync(str(remote.root))
    assert "The demo password is hunter2x9" in history_of(remote)


def test_explicit_bare_repositories_sha256_and_a_push_url(project, memory, new_project, home):
    (home / ".gitconfig").write_text("[safe]\n\tbareRepository = explicit\n")
    target = new_project("target.git")
    target.git("init", "-q", "--bare", "--object-format=sha256")
    backup = new_project("backup.git")
    backup.git("init", "-q", "--bare", "--object-format=sha256")
    project.commit()
    project.git("remote", "add", "origin", target.root)
    for bare in (target, backup):
        project.git("remote", "set-url", "--add", "--push", "origin", bare.root)
    for text in ("First note", "Second remark"):
        log = Path(memory.store(text).path).name
        memory.sync("origin" if text == "First note" else None)
    assert "Second remark" in backup.git("--git-dir=.", "show", f"memory:{log}")


def test_sha256_projects_pull_from_the_url_and_push_only_to_the_push_url(new_project, home):
    (home / ".gitconfig").write_text("[safe]\n\tbareRepository = explicit\n")
    mirror, target, *clones = map(new_project, ("mirror.git", "target.git", "laptop", "desktop"))
    for bare in (mirror, target):
        bare.git("init", "-q", "--bare", "--object-format=sha256")
    for clone in clones:
        clone.git("init", "-q", "--object-format=sha256")
        clone.git("remote", "add", "origin", mirror.root)
        clone.git("config", "remote.origin.pushurl", target.root)
        note = clone.open().store(f"A note from the {clone.root.name}")
        clone.open().sync("origin")
        assert note.content in target.git("--git-dir=.", "show", f"memory:{Path(note.path).name}")
        assert note.content not in mirror.git("--git-dir=.", "log", "--all", "-p")
        mirror.git("--git-dir=.", "fetch", "-q", target.root, "memory:memory")
    assert sorted(contents(clones[1].open())) == ["A note from the desktop", "A note from the laptop"]


@pytest.mark.parametrize("how", ["forget", "purge", "private"])
@pytest.mark.parametrize("edit", ["rename", "reword", "mark"])
def test_a_removal_reaches_the_synced_version_of_a_line_edited_since(clones, remote, how, edit):
    path = clones[0].write("people.md", "- 组长下个月离职\n")
    exchange(*clones)
    if edit == "rename":
        path.rename(path.with_name("team.md"))
    else:
        clones[0].edit("people.md", "离职", "离职了" if edit == "reword" else "离职 <!-- private -->")
    memory = clones[0].open()
    if how == "private" or edit == "mark":
        memory.update(id_of(memory, "离职"), visibility="private")
    if how != "private":
        memory.forget(id_of(memory, "离职"), purge=how == "purge")
    exchange(*clones)
    assert contents(clones[1].open()) == ["The port is 8000", "The logo is teal"]
    purge_what_is_private(clones[0])
    assert ("离职" in history_of(remote)) == (how == "forget")


@pytest.mark.parametrize("how", ["purge", "private", "move"])
def test_a_topic_file_is_withdrawn_with_its_frontmatter(clones, remote, how):
    path = clones[0].write("pay.md", "---\nname: Pay\ndescription: The raise is 12%\n---\nAgreed in May.\n")
    exchange(*clones)
    memory = clones[0].open()
    if how == "move":
        clones[0].write(".private/pay.md", path.read_bytes())
        path.unlink()
    elif how == "purge":
        memory.forget(id_of(memory, "May"), purge=True)
    else:
        memory.update(id_of(memory, "May"), visibility="private")
    exchange(*clones)
    assert files_holding(clones[1].root, "12%") == []
    assert files_holding(clones[0].folder, "12%") == [".private/pay.md"] * (how != "purge")
    purge_what_is_private(clones[0])
    assert "12%" not in history_of(remote)


def test_a_like_note_typed_into_a_restored_backup_replaces_nothing(clones):
    backup = clones[0].read("MEMORY.md")
    clones[1].edit("MEMORY.md", "teal\n", "teal\n- The test queue has 4 workers\n")
    exchange(*clones)
    clones[0].write("MEMORY.md", backup + "- Our mail queue has 6 workers\n")
    assert {"The test queue has 4 workers", "Our mail queue has 6 workers"} < set(everywhere(clones))


def test_a_free_rewording_in_a_current_file_replaces_the_old_one(clones):
    clones[1].edit("MEMORY.md", "The logo is teal", "Our logo is now teal")
    assert everywhere(clones[::-1]) == ["Our logo is now teal", "The port is 8000"]


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("## A\n\n- Take two\n- Rest\n", "## B\n\n- Take two\n- Rest\n", "## A\n\n- Take ten\n- Rest\n- Eat\n",
         "## B\n\n- Take ten\n- Rest\n- Eat\n"),
        ("| a |\n|-|\n| one |\n", "| a | b |\n|-|-|\n| one | x |\n", "| a |\n|-|\n| one |\n| two |\n",
         "| a | b |\n|-|-|\n| one | x |\n| two |\n"),
        ("- Ant\n- Bee\n- Cat\n", "- Bee\n- Ant\n- Cat\n", "- Ant\n- Bee\n- Cats\n", "- Bee\n- Ant\n- Cats\n"),
        ("1. Build\n2. Flip\n", "1. Build\n2. Warm\n3. Flip\n", "1. Build\n2. Flip\n3. Tell\n",
         "1. Build\n2. Warm\n3. Flip\n3. Tell\n"),
        ("## Todo\n\n- Fix login\n- Rest\n\n## Done\n", "## Todo\n\n- Rest\n\n## Done\n\n- Fix login\n",
         "## Todo\n\n- Fix login page\n- Rest\n\n## Done\n", "## Todo\n\n- Rest\n\n## Done\n\n- Fix login page\n"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("first", [0, 1])
def test_changes_to_structure_merge_as_a_person_would(clones, base, ours, theirs, merged, first):
    clones[0].write("notes.md", base)
    exchange(*clones)
    clones[0].write("notes.md", ours), clones[1].write("notes.md", theirs)
    exchange(clones[first], clones[1 - first])
    assert [clone.read("notes.md") for clone in clones] == [merged, merged]


@pytest.mark.parametrize("first", [0, 1])
def test_a_forget_follows_a_line_that_a_peer_moved(clones, first):
    (clones[1].folder / "MEMORY.md").rename(clones[1].folder / "facts.md")
    clones[0].open().forget(id_of(clones[0].open(), "teal"))
    assert everywhere([clones[first], clones[1 - first]]) == ["The port is 8000"]


def test_an_undone_entry_can_be_purged(clones, remote, home):
    memory = clones[0].open()
    stored = memory.store("The bid for Quillfeather is final")
    memory.sync(), memory.undo(), memory.sync()
    memory.forget(stored.id, purge=True)
    memory.sync()
    assert ("Quillfeather" in history_of(remote), files_holding(home, "Quillfeather")) == (False, [])


def test_a_checkpoint_that_lists_a_forgotten_private_entry_is_shared(clones):
    memory = clones[0].open()
    stored = memory.store("My raise is agreed", visibility="private")
    memory.save_context("pay", memory_ids=[stored.id])
    memory.forget(stored.id)
    assert memory.sync().pushed[0].startswith("checkpoints/pay")


def test_undo_refuses_to_put_a_step_back_out_of_order(project, memory):
    project.write("MEMORY.md", "1. Build\n2. Migrate\n3. Flip\n")
    memory.forget(id_of(memory, "Migrate"))
    project.write("MEMORY.md", "1. Freeze\n2. Build\n3. Flip\n")
    with pytest.raises(Conflict, match="nothing was undone"):
        memory.undo()


def test_a_purge_leaves_an_equal_line_under_another_heading(clones):
    clones[0].write("rules.md", "## Allowed\n\n- Restarts\n\n## Logged\n\n- Restarts\n")
    exchange(*clones)
    memory = clones[0].open()
    memory.forget(memory.list(topic="Allowed").entries[0].id, purge=True)
    exchange(*clones)
    assert [hit.heading for hit in clones[1].open().list().entries if hit.content == "Restarts"] == ["rules > Logged"]


def test_compacting_an_old_version_does_not_revive_what_was_forgotten(clones):
    path = clones[0].log("2026-03-02", "Met the printer people", "Fixed a typo")
    old, memory = path.read_bytes(), clones[0].open()
    exchange(*clones)
    memory.forget(id_of(memory, "printer"))
    exchange(*clones)
    clones[1].write(path.name, old)
    clones[1].open().compact(apply=True)
    assert everywhere(clones) == ["Fixed a typo", "The logo is teal", "The port is 8000"]


@pytest.mark.parametrize("purge", [True, False])
def test_removing_a_like_note_after_a_stash_spares_the_stashed_one(clones, purge):
    clones[0].commit()
    memory = clones[0].open()
    clones[0].log(TODAY, "Crate 12 has arrived")
    memory.sync()
    clones[0].git("stash", "-u")
    clones[0].log(TODAY, "Crate 13 has arrived")
    memory.forget(id_of(memory, "Crate"), purge=purge)
    assert everywhere(clones)[0] == "Crate 12 has arrived"


def test_an_entry_that_is_shared_again_survives_compaction(clones):
    clones[0].log("2026-03-02", "Met the printer people")
    memory = clones[0].open()
    known = id_of(memory, "printer")
    for visibility in ("private", "normal"):
        exchange(*clones)
        memory.update(known, visibility=visibility)
    memory.compact(apply=True)
    assert "Met the printer people" in everywhere(clones)


def test_what_a_peer_keeps_private_returns_to_the_private_folder_of_who_shared_it_again(clones, remote):
    first, second = (clone.open() for clone in clones)
    known = id_of(first, "teal")
    first.update(known, visibility="private"), second.update(known, visibility="private")
    exchange(*clones)
    first.update(known, visibility="normal")
    assert everywhere(clones) == ["The logo is teal", "The port is 8000"]
    assert (first.fetch(known).visibility, "teal" in remote.git("show", "memory:MEMORY.md")) == ("private", False)


@pytest.mark.parametrize("first", [0, 1])
def test_a_rewording_wins_when_both_sides_archive_the_log(clones, first):
    clones[0].log("2026-03-02", "Retention is nine days")
    exchange(*clones)
    clones[1].edit("2026-03-02.md", "nine", "twelve")
    for clone in clones:
        clone.open().compact(apply=True)
    assert everywhere([clones[first], clones[1 - first]])[:2] == ["Retention is twelve days", "The logo is teal"]
    assert files_holding(clones[0].folder, "nine") == []


def test_a_removed_line_that_is_typed_again_gets_advice(clones):
    memory, old = clones[0].open(), clones[0].read("MEMORY.md")
    memory.forget(id_of(memory, "teal"))
    memory.sync()
    clones[0].write("MEMORY.md", old)
    assert texts(memory.sync().removed) == ["The logo is teal"]
    assert "use `store`" in memory.notices()[0]


def test_a_line_edited_by_hand_and_then_updated_replaces_its_synced_wording(clones):
    clones[0].edit("MEMORY.md", "8000", "8443")
    memory = clones[0].open()
    memory.update(id_of(memory, "8443"), importance=0.9)
    assert everywhere(clones) == ["The logo is teal", "The port is 8443"]


def _edit_after_a_switch(clones):
    clones[0].commit()
    clones[0].open().sync()
    clones[0].git("checkout", "-q", "-b", "other")
    clones[0].edit("MEMORY.md", "logo is teal", "logo is teal too")


def _edit_then_update(clones):
    clones[0].edit("MEMORY.md", "logo is teal", "logo is teal too")
    clones[0].open().update(id_of(clones[0].open(), "teal"), "Marketing chose teal")


def _clash_by_hand(clones):
    for clone in clones:
        clone.edit("MEMORY.md", "logo is teal", f"logo is teal, says the {clone.root.name}")


def _clash_by_update(clones):
    for clone in clones:
        clone.open().update(id_of(clone.open(), "teal"), f"The {clone.root.name} chose teal")


@pytest.mark.parametrize("how", ["purge", "private"])
@pytest.mark.parametrize(
    ("change", "synced", "which"),
    [(change, synced, -1) for change in (_edit_after_a_switch, _edit_then_update) for synced in (False, True)]
    + [(change, True, which) for change in (_clash_by_hand, _clash_by_update) for which in (0, -1)],
)
def test_every_version_of_an_entry_is_withdrawn_with_it(clones, remote, change, synced, which, how):
    change(clones)
    if synced:
        exchange(*clones)
    memory = clones[0].open()
    entry_id = [hit.id for hit in memory.recall("teal")][which]
    memory.forget(entry_id, purge=True) if how == "purge" else memory.update(entry_id, visibility="private")
    exchange(*clones)
    assert contents(clones[1].open()) == ["The port is 8000"]
    purge_what_is_private(clones[0])
    assert "teal" not in history_of(remote)


def test_a_line_edited_and_then_updated_does_not_come_back(clones):
    _edit_then_update(clones)
    exchange(*clones)
    assert sorted(contents(clones[1].open())) == ["Marketing chose teal", "The port is 8000"]


def test_two_versions_that_a_person_keeps_without_the_flag_are_two_entries(clones):
    _clash_by_hand(clones)
    exchange(*clones)
    clones[0].edit("MEMORY.md", "<!-- memory-skill:conflict both versions follow -->\n", "")
    exchange(*clones)
    clones[1].open().forget(id_of(clones[1].open(), "laptop"), purge=True)
    exchange(*clones[::-1])
    assert sorted(contents(clones[0].open())) == ["The logo is teal, says the desktop", "The port is 8000"]


def test_a_clash_survives_a_compaction_that_knew_one_side(clones):
    clones[0].log("2026-03-02", "Met the printer people <!-- id:k3x9q2ab -->")
    exchange(*clones)
    for clone in clones:
        clone.open().update("k3x9q2ab", f"The {clone.root.name} was mended")
    for clone in clones:
        clone.open().sync()
    clones[0].open().compact(apply=True)
    assert [text for text in everywhere(clones) if "mended" in text] == [
        "The desktop was mended",
        "The laptop was mended",
    ]


@pytest.mark.parametrize(("deleted", "kept"), [("laptop", "desktop"), ("desktop", "laptop")])
def test_deleting_one_side_of_a_clash_settles_it(clones, deleted, kept):
    _clash_by_update(clones)
    exchange(*clones)
    lines = clones[0].read("MEMORY.md").splitlines(keepends=True)
    clones[0].write("MEMORY.md", "".join(line for line in lines if deleted not in line and "conflict" not in line))
    assert everywhere(clones) == [f"The {kept} chose teal", "The port is 8000"]


def test_undoing_the_sync_that_found_a_clash_loses_neither_side(clones):
    _clash_by_update(clones)
    clones[0].open().store("The port is 8000 too", long_term=True)
    for clone in clones:
        clone.open().sync()
    clones[1].open().undo()
    ports = ["The port is 8000", "The port is 8000 too"]
    assert everywhere(clones) == ["The desktop chose teal", "The laptop chose teal", *ports]


def test_deleting_a_lifted_rule_by_hand_reaches_the_peer(clones):
    clones[0].log("2026-06-01", "[convention] Always squash before merging")
    clones[0].open().compact(apply=True)
    exchange(*clones)
    lines = clones[1].read("MEMORY.md").splitlines(keepends=True)
    clones[1].write("MEMORY.md", "".join(line for line in lines if "squash" not in line))
    assert everywhere(clones) == ["The logo is teal", "The port is 8000"]


def test_a_clash_of_artifacts_names_the_second_copy(clones):
    for clone in clones:
        clone.open().save_artifact("/notes.txt", clone.root.name)
    clones[0].open().sync()
    assert "`.theirs-` in its name" in clones[1].run("sync").stdout
    assert len(list(clones[1].folder.rglob("notes.theirs-*.txt"))) == 1
