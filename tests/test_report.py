"""The report's data, its markdown, and the command that settles what is ticked. The browser is in e2e/."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest

from memory_skill.core.errors import InvalidInput
from memory_skill.core.shells import command_frames
from memory_skill.web.report import to_html
from support.project import contents, id_of, said
from support.review import DRAFTS, fill_for_review


def data_of(memory, output=None):
    page = Path(memory.report(output).path).read_text("utf-8")
    return json.loads(re.search(r'application/json">(.*?)</script>', page)[1])


def waiting(memory, output=None):
    groups = {}
    for card in data_of(memory, output)["proposals"]:
        groups.setdefault(card["group"], []).append(card["id"])
    return groups


@pytest.fixture
def groups(project, memory):
    fill_for_review(project, memory)
    return waiting(memory)


def test_one_call_settles_every_kind_and_may_be_repeated(project, memory, groups):
    assert {group: len(ids) for group, ids in groups.items()} == {"outdated": 1, "aged": 1, "proposal": 1, "draft": 2}
    good, bad = (id_of(memory, text) for text in DRAFTS)
    ticks = {"accept": [good, *groups["outdated"], *groups["proposal"]], "reject": [bad, *groups["aged"]]}
    ticks["forget"] = [id_of(memory, "连接池")]
    done = memory.review(**ticks)
    assert ([p.id for p in done.proposals], done.rejected, done.forgotten, done.skipped) == (*ticks.values(), [])
    assert waiting(memory) == {}
    text = " ".join(contents(memory))
    assert [part in text for part in (*DRAFTS, "连接池", "升级网关")] == [True, False, False, True]
    assert "30 秒" not in project.read("MEMORY.md")
    files, again = project.files(), memory.review(**ticks)
    assert (len(again.skipped), project.files()) == (6, files)


def test_one_undo_reverses_what_was_settled(project, memory, groups):
    before = contents(memory)
    good, bad = groups["draft"]
    memory.review(accept=[good, *groups["outdated"]], reject=[bad], forget=[id_of(memory, "连接池")])
    memory.undo()
    assert (contents(memory), waiting(memory)) == (before, groups)


def test_age_retires_an_entry_only_by_its_id(project, memory, groups):
    memory.review("accept", all=True)
    assert "升级网关" in project.read("MEMORY.md")
    memory.review("accept", groups["aged"])
    assert "升级网关" in project.read("archive/retired.md")


@pytest.mark.parametrize("given", [{"reject": ["abc"]}, {"all": True}, {"action": "reject"}])
def test_an_unclear_verdict_is_refused(memory, given):
    with pytest.raises(InvalidInput):
        memory.review(accept=["abc"], **given)


def test_the_id_of_a_merged_entry_does_not_forget_the_one_that_stayed(project, memory):
    project.write("MEMORY.md", "- Always pin the base image\n- Always pin the base image.\n")
    ids = {entry["id"] for entry in data_of(memory)["entries"]}
    memory.compact(apply=True)
    assert memory.review(forget=list(ids - {id_of(memory, "pin")})).forgotten == []


def test_what_is_hidden_elsewhere_is_hidden_here(project, memory, groups, tmp_path):
    project.log("2026-06-14", "The password is hunter2x9")
    memory.update(id_of(memory, "30 秒"), visibility="private")
    own, saved = (str(data_of(memory, output)) for output in (None, tmp_path / "page.html"))
    shared = data_of(project.open(audience="shared"))
    for words in (*DRAFTS, "30 秒"):
        assert [words in page for page in (own, saved, str(shared))] == [True, False, False]
    assert ("hunter2x9" in own + saved, shared["proposals"]) == (False, [])


def test_only_a_turn_that_is_kept_goes_into_a_command(project, memory):
    memory.capture(said(DRAFTS[0]), "one", flush=True)
    (turn,) = (entry["turn"] for entry in data_of(memory)["entries"])
    assert DRAFTS[0] in memory.fetch(turn).content
    project.write("MEMORY.md", f"- Use tabs <!-- turn:{turn};ls -->\n- Pin the image <!-- turn:c00000000-1 -->\n")
    assert {entry["turn"] for entry in data_of(memory)["entries"]} == {turn, None}


def test_the_page_speaks_chinese_of_what_was_proposed_in_english(project, memory, monkeypatch):
    project.log("2026-01-05", "Closed a ticket")
    fill_for_review(project, memory)
    monkeypatch.setenv("LANGUAGE", "zh")
    data = data_of(memory)
    texts = [*data["messages"].values()]
    texts += [card[key] for card in data["proposals"] for key in ("kind", "reason", "html") if card[key]]
    # A stored reason that has a value in it stays as it was written.
    assert [text for text in texts if text.isascii() and not any(map(str.isdigit, text))] == []


@pytest.mark.parametrize(
    ("text", "rendered"),
    [
        ("**Use** `a<b` *now*", "<strong>Use</strong> <code>a&lt;b</code> <em>now</em>"),
        ("**注意：**先备份，再**“迁移”**数据", "<strong>注意：</strong>先备份，再<strong>“迁移”</strong>数据"),
        ("**src/**：见 a/** 和 b/**", "<strong>src/</strong>：见 a/** 和 b/**"),
        ("<img src=x onerror=f()>", "&lt;img src=x onerror=f()&gt;"),
        ("[a](http://a.test)", '<a title="http://a.test" href="http://a.test" target="_blank" rel="noreferrer">a</a>'),
        ("[a](//a.example) [b](b.md)", '<a title="//a.example">a</a> <a title="b.md">b</a>'),
        ("[a](data:image/png;base64,AA)", '<a title="data:image/png;base64,AA">a</a>'),
        ("[a](JavaScript:f())", None),
        ("![a](https://a.example/a.png)", None),
        (r"__init__.py, src/**/a and lib/**/b, 2*3*4, C:\app\.env", None),
    ],
)  # fmt: skip
def test_markdown(text, rendered):
    assert to_html(text) == f"<p>{rendered or text}</p>\n"


def test_one_spelling_suits_every_shell_where_it_can(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    frames = command_frames(PureWindowsPath(r"D:\我的 项目 (旧)\a&b"))
    assert set(frames.values()) == {("memory-skill", '--root "D:/我的 项目 (旧)/a&b"')}


def test_the_command_runs_from_another_folder(new_project, home):
    project = new_project("我的 $HOME %PATH% 'a' “项目”!")
    fill_for_review(project, memory := project.open())
    first, second = waiting(memory)["outdated"] + waiting(memory)["aged"]
    shell = "cmd" if sys.platform == "win32" else "bash"
    command = f' review --accept="{first}" --reject="{second}" '.join(data_of(memory)["shells"][shell])
    done = subprocess.run(command, shell=True, cwd=home, capture_output=True, encoding="utf-8")
    assert done.stdout.startswith("Accepted 1, rejected 1, forgot 0"), done.stderr
