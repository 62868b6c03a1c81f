"""Near twins are given together, the later first. Only an order, a mark or the judge overturns an entry."""

import shutil
from itertools import combinations
from random import Random

import pytest

from memory_skill.text.sameness import restates
from support.project import contents, entries

TWINS = [
    ("Always use pnpm for installs", "Always use yarn for installs"),
    ("Staging runs on port 8080", "Staging now runs on port 9090"),
    ("port 8080", "port 9090"),
    ("Use GitHub Actions for all the nightly builds", "Use Jenkins for all the nightly builds"),
    ("Squash commits before merging", "Do not squash commits before merging"),
    ("安装依赖一律用 pnpm", "安装依赖一律用 yarn"),
    ("缩进用空格", "缩进用制表符"),
    ("服务部署在北京机房", "服务部署在上海机房"),
]
A, B = TWINS[0]


def answers(memory, query):
    """Each way in which entries are given, as text."""
    found = "\n".join(hit.content for hit in memory.recall(query))
    return [found, memory.load().text, memory.recall_for_prompt(query, threshold=0).text]


def assert_given_first(memory, later, earlier):
    for text in answers(memory, earlier):
        assert text.count(later) == 1
        assert earlier not in text.partition(later)[0], text


@pytest.mark.parametrize("way", ["stored", "typed", "kept"])
@pytest.mark.parametrize(("earlier", "later"), TWINS)
def test_the_later_twin_is_given_first_and_both_hold(project, memory, earlier, later, way):
    if way == "typed":
        project.log("2026-06-10", earlier, later)
    else:
        project.write("MEMORY.md", f"## Tools\n- {earlier}\n") if way == "kept" else memory.store(earlier)
        assert [hit.content for hit in memory.store(later).similar] == [earlier]
    assert_given_first(memory, later, earlier)
    assert [hit.status for hit in entries(memory)] == ["active", "active"]
    assert [hit.content for hit in memory.recall(earlier, 1)] == [later]


@pytest.mark.parametrize("first", [{}, {"long_term": True}, {"visibility": "private"}])
@pytest.mark.parametrize("second", [{}, {"long_term": True}, {"visibility": "private"}])
def test_what_is_said_again_in_the_same_minute_is_the_later(project, memory, new_project, first, second):
    memory.store(A, **first)
    memory.store(B, **second)
    assert_given_first(memory, B, A)
    for again, other in ((A, B), (B, A), (A, B)):
        assert memory.store(again).status == "duplicate"
        assert_given_first(memory, again, other)
    shutil.copytree(project.folder, (copy := new_project("copy")).folder)
    with copy.open() as copied:
        assert_given_first(copied, A, B)


def test_a_line_typed_again_or_below_a_stored_one_is_the_later(project, memory):
    project.log("2026-06-01", A)
    project.log("2026-06-02", B)
    project.log("2026-06-03", A)
    assert memory.recall(B)[0].content == A
    memory.store(B)
    project.write("2026-06-15.md", project.read("2026-06-15.md") + "- Always use bun for installs\n")
    assert "bun" in memory.recall(B)[0].content


def test_a_tool_call_gets_the_later_twin_first(memory):
    memory.store(old := "Always deploy from the blue host", commands=["make deploy"])
    memory.store(new := "Always deploy from the green host")
    text = memory.recall_for_call(command="make deploy").text
    assert text.index(new) < text.index(old)


@pytest.mark.parametrize("budget", [700, 1000, 1500, 4000])
def test_a_small_brief_never_has_the_earlier_twin_alone(project, memory, budget):
    filler = "".join(f"- Never ship {'xyz'[n % 3]}{n} without form{n} and stamp{n}\n" for n in range(80))
    project.write("MEMORY.md", f"## Rules\n- 📌 {A}\n{filler}")
    project.log("2025-01-05", B)
    brief = memory.load(budget=budget).text
    assert len(brief) <= budget
    assert A not in brief.partition(B)[0]
    assert budget < 1000 or A in brief


def test_a_twin_that_is_gone_filtered_or_hidden_is_not_given(project, memory):
    project.log("2026-06-01", f"{A} <!-- visibility:shareable -->")
    later = memory.store(B).id
    assert [hit.content for hit in memory.recall(A, end_date="2026-06-05")] == [A]
    with project.open(audience="shared") as shared:
        assert all(A in text and B not in text for text in answers(shared, A))
    memory.forget(later)
    assert all(A in text and B not in text for text in answers(memory, A))


def test_a_series_of_like_lines_floods_no_answer(project, memory):
    project.log("2026-06-10", *(f"Deployed build {number} to the staging cluster" for number in range(1000, 1300)))
    assert "1042" in memory.recall("build 1042")[0].content
    project.write("MEMORY.md", "".join(f"- Crate {number} ships by rail\n" for number in range(100, 200)))
    assert [hit.content[6:9] for hit in memory.recall("crate 142", 2)] == ["199", "142"]


def test_lines_under_two_headings_of_one_file_are_no_twins(project, memory):
    project.write("MEMORY.md", "## Stripe\n- The API timeout is 30 s\n## Twilio\n- The API timeout is 60 s\n")
    assert "30" in memory.recall("Stripe API timeout")[0].content


@pytest.mark.parametrize("new", ["We moved from Travis to Drone", "Never use Travis", "从 Travis 换成了 Drone"])
def test_no_wording_overturns_an_entry(memory, new):
    memory.store("Use Travis")
    assert not memory.store(new).superseded
    assert [hit.status for hit in entries(memory)] == ["active", "active"]


def test_a_mark_is_shown_until_the_entry_is_said_again(project, memory):
    project.log("2026-06-01", "Builds run on Travis <!-- id:aaaa1111 -->")
    project.log("2026-06-02", "Drone took over <!-- id:bbbb2222 outdates:aaaa1111 -->")
    assert "Travis" not in memory.load().text
    assert "possibly outdated, see bbbb2222" in memory.recall_for_prompt("Travis builds", threshold=0).text
    assert memory.recall("Travis")[0].content == "Drone took over"
    assert memory.store("Builds run on Travis").status == "duplicate"
    assert [hit.status for hit in entries(memory)] == ["active", "active"]


@pytest.mark.parametrize(
    ("known", "new"),
    [
        ("The build is notable", "The build is not able"),
        ("Deploy on Fridays. Not this month, though.", "Deploy on Fridays"),
        ("Never:\n- Push to main\n- Skip the tests", "Push to main"),
        ("Drop the table users", "Drop the table user"),
        ("Ann reviews Bob", "Bob reviews Ann"),
        ("超时是 30 秒", "超时不是 30 秒"),
        *TWINS,
    ],
)
def test_another_statement_is_no_restatement(known, new):
    assert not restates(known, new)
    assert not restates(new, known)


def rules_in(memory):
    return memory.load().text.partition("standing rules and decisions")[2].partition("\n## ")[0]


@pytest.mark.parametrize("options", [{}, {"long_term": True}, {"pinned": True}, {"scope": "global"}])
def test_what_an_agent_stores_is_its_own_note_until_the_user_says_it(project, memory, options):
    with project.open(unattended=True) as agent:
        agent.store(A, **options)
        assert A not in rules_in(memory)
        assert f"{A} [noted by the assistant" in memory.load().text
        agent.store(A, source_type="user", **options)
    assert A in rules_in(memory)
    assert contents(memory) == [A]


def test_an_agents_note_does_not_outrank_the_users_rule(project, memory):
    with project.open(unattended=True) as agent:
        agent.store(A, source_type="user")
        agent.store(B)
        assert (A in rules_in(memory), B in rules_in(memory)) == (True, False)
        memory.store(A)
        agent.store(B)
    assert memory.recall(B)[0].content == A


def test_the_same_files_give_the_same_brief(project, memory, new_project):
    project.write("MEMORY.md", f"## Rules\n- {A}\n- Always tag releases\n")
    project.log("2026-06-12", A, B)
    memory.load()
    project.write("MEMORY.md", "## Rules\n- Always tag releases\n")
    project.edit("2026-06-12.md", f"- {B}\n", "")
    brief = memory.load().text
    shutil.copytree(project.folder, (copy := new_project("copy")).folder)
    with copy.open() as copied:
        assert copied.load().text == brief


@pytest.mark.parametrize("seed", range(6))
def test_twins_of_twins_keep_their_order_through_tidying(memory, seed):
    texts = [f"Always use {tool} for {job}" for tool in ("pnpm", "yarn", "bun") for job in ("installs", "scripts")]
    chance, last_said = Random(seed), {}
    for turn in range(12):
        memory.store(text := chance.choice(texts), long_term=chance.random() < 0.3)
        last_said[text] = turn
        if chance.random() < 0.15:
            memory.compact(apply=True)
    in_order = sorted(last_said, key=last_said.get)
    pairs = [(a, b) for a, b in combinations(in_order, 2) if len(set(a.split()) - set(b.split())) == 1]
    for given in (text for query in in_order for text in answers(memory, query)):
        assert [(earlier, later) for earlier, later in pairs if earlier in given.partition(later)[0]] == []
