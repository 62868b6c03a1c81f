"""The command line, as whole processes."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from memory_skill.cli.commands import COMMANDS
from memory_skill.cli.main import main
from support.project import COMMAND, contents, id_of, said

HIT = {"id", "content", "date", "path", "line", "score"}


def test_every_command_answers_in_json_and_in_words(project, new_project, capsys):
    def both(*words, says, repeatable=True, **expected):
        """Runs it in words and then in JSON, undoing the first run if it cannot be repeated."""
        arguments = [*map(str, words), "--root", str(project.root)]
        assert main(arguments) == 0
        assert says in capsys.readouterr().out
        if not repeatable:
            project.open().undo()
        assert main([*arguments, "--json"]) == 0
        result = json.loads(capsys.readouterr().out)
        assert {key: result[key] for key in expected} == expected
        return result

    def each(key, rows):
        return [row[key] for row in rows]

    rule, chinese = "Never deploy on Fridays", "用中文回答"
    both("init", says=f"Memory is in {project.folder} (4 new files)", folder=str(project.folder), created=[])
    project.log("2026-03-02", f"[convention] {rule}")
    a = both("store", "Use poetry", "--long-term", says="stored", status="duplicate", content="Use poetry")["id"]
    b = both("store", chinese, "--type", "preference", "--tags", "style,zh", says="stored", content=chinese)["id"]
    brief = both("load", "--budget", 900, says=f"- {rule}", omitted=0, budget=900)
    assert set(brief["ids"]) == {a, b, id_of(project.open(), rule)}
    for command in ("recall", "search"):
        (hit,) = both(command, "poetry", "--limit", 1, "--explain", says="Use poetry\n  score")["hits"]
        assert hit.keys() >= HIT
        assert (hit["id"], hit["path"]) == (a, str(project.folder / "MEMORY.md"))
        assert list(hit["explain"]["terms"]) == ["poetri"]
    (listed,) = both("list", "--limit", 1, says="Use poetry\n1 of 3", total=3, has_more=True)["entries"]
    assert listed.keys() >= HIT
    assert listed["id"] == a
    assert "section" in both("fetch", a, says="Use poetry", id=a, content="Use poetry", heading="Conventions")
    both("update", a, "--content", "Use uv", says="Use uv", id=a, content="Use uv")

    edge = {"from": a, "to": b, "type": "supports", "strength": 0.8}
    both("connect", a, b, "supports", says=f"{a} supports {b}", **edge)
    both("explore", a, says=f"supports → (0.8) {b} {chinese}", edges=[edge])
    both("disconnect", a, b, says=f"Disconnected {a} from {b}", repeatable=False, removed=["supports"])

    both("context", "save", "work", "--description", "uv", says="Saved 'work' with 1 memory", memory_ids=[a])
    assert each("name", both("context", "list", says="work")["contexts"]) == ["work"]
    assert each("id", both("context", "restore", says="Use uv", name="work", description="uv")["memories"]) == [a]
    artifact = {"path": "/a.txt", "size": 4, "content_type": "text/plain"}
    both("artifact", "save", "/a.txt", "text", says="Saved /a.txt (4 bytes)", **artifact)
    both("artifact", "list", says="/a.txt", artifacts=[artifact])
    both("artifact", "retrieve", "/a.txt", says="text", content="text", **artifact)
    both("artifact", "delete", "/a.txt", says="Deleted /a.txt", repeatable=False, path="/a.txt", deleted=True)

    for command in ("compact", "review"):
        proposals = both(command, says=f"lift  {rule}")["proposals"]
        assert {proposal["content"] for proposal in proposals if proposal["kind"] == "lift"} == {rule, chinese}
    both("review", "accept", "--all", says="Accepted 3 proposals", proposals=[], waiting=0)
    both("promote", says="Nothing to propose", proposals=[], applied=False)
    promoted = both("promote", a, says="promote  Use uv", repeatable=False, applied=True)
    assert each("sources", promoted["proposals"]) == [[a]]
    both("forget", b, says=f"{b}: Forgotten", repeatable=False, id=b, content=chinese, purged=False)
    both("history", b, says="status: forgotten", content=chinese, status="forgotten")
    source = new_project("other").log("2026-03-03", "Imported")
    both("import", source, says="Imported 1 entry; 0 already known", imported=0, duplicates=1)
    new_project("remote.git").git("init", "--bare")
    both("sync", "--remote", project.root.parent / "remote.git", says=f"{a} Use uv", branch="memory", pushed=[])

    both("check", says="No problems in 3 entries", problems=[], entries=3)
    both("stats", says="convention 2, fact 1", entries=3, types={"convention": 2, "fact": 1})
    assert each("path", both("projects", says=str(project.root))["projects"]) == [str(project.root)]
    assert each("action", both("history", says=f"Forget {b}")["changes"][:2]) == ["import", "forget"]
    both("undo", says=": Import 1", summary=f"Forget {b}", undone=True)
    assert each("id", both("reflect", says=f"{b}  {chinese}", total=2)["top_memories"]) == [b, a]
    both("awaken", says="No identity is set", files=[], ids=[])
    assert rule in Path(both("report", says="report.html", entries=3)["path"]).read_text("utf-8")
    files = both("doctor", says="ok    files     3 entries")["checks"][0]
    assert (files["name"], files["status"]) == ("files", "ok")
    both("index", says="Indexed 6 entries", entries=6, vectors=None)
    assert both("config", says="budget                  9000")["settings"]["budget"] == 9000


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(name, capsys):
    assert main([*name.split(), "--help"]) == 0
    assert f"example:\n  memory-skill {name}" in capsys.readouterr().out


def test_a_flag_of_another_command_is_not_taken_for_a_typo(project):
    refusal = project.run("review", "--global", code=2).stderr
    assert "review [ACTION] [IDS]" in refusal and "--all" not in refusal


def test_standard_input_is_utf8_whatever_the_code_page(project, memory):
    legacy = {**os.environ, "PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    project.run("store", "-", stdin="缓存 `$(x)` 🙂\n", env=legacy)
    assert project.json("capture", stdin=said("以后都用中文"), env=legacy)["outcomes"][0]["status"] == "stored"
    assert "缓存 `$(x)` 🙂" in project.run("list", env=legacy).stdout


@pytest.mark.parametrize(
    ("words", "code", "advice"),
    [
        (["recal", "x"], 2, "Did you mean 'recall'"),
        (["recall", "x", "--limt", "3"], 2, "--limit"),
        (["store", "two", "words"], 2, "quotes"),
        (["store"], 2, "For example"),
        (["context"], 2, "context save"),
        (["fetch", "nothing"], 1, "recall"),
        (["capture"], 1, "not JSON"),
        (["artifact", "save", "/a", "--file", "missing"], 1, "missing"),
    ],
)
def test_a_mistake_gets_its_exit_code_and_the_next_step(project, words, code, advice):
    assert advice in project.run(*words, code=code).stderr


def test_problems_are_warnings_and_fail_only_check(project):
    project.write("MEMORY.md", "- A note <!-- importance:high -->\n")
    done = project.run("recall", "nothing", "--json")
    assert json.loads(done.stdout) == {"hits": []}
    assert "MEMORY.md:1" in done.stderr
    assert project.json("check", code=1)["problems"][0].keys() == {"path", "line", "message"}


def test_a_closed_pipe_is_quiet(project):
    project.log("2026-03-02", *(f"Note {n} " * 20 for n in range(2000)))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "list", "-n", "2000"], cwd=project.root, **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion_knows_commands_and_flags(project, shell):
    script = project.run("completion", shell).stdout
    assert all(word in script for word in ("compact", "restore", "--long-term"))


def on_a_terminal(project, *words, typed=""):
    master, slave = pytest.importorskip("pty", reason="Windows has no pseudo-terminals for Python").openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen([*COMMAND, *words], cwd=project.root, env=environment, **streams):
        os.close(slave)
        os.write(master, typed.encode())
        shown = b""
        with suppress(OSError):
            while chunk := os.read(master, 4096):
                shown += chunk
    os.close(master)
    return shown.decode()


def test_colour_is_for_terminals_and_memory_cannot_use_it(project, memory):
    memory.store("Clears \x1b[2J the screen")
    assert "\x1b[36m" not in project.run("recall", "screen").stdout
    shown = on_a_terminal(project, "recall", "screen")
    assert "\x1b[36m" in shown
    assert "\x1b[2J" not in shown


def test_review_asks_at_a_terminal(project, memory):
    project.write("MEMORY.md", "- ~~First~~\n- ~~Second~~\n- Third\n")
    memory.compact()
    assert "0 waiting" in on_a_terminal(project, "review", typed="a\nr\n")
    assert (project.read("MEMORY.md"), contents(memory)) == ("- ~~Second~~\n- Third\n", ["Third"])


def test_a_plan_sets_apart_the_steps_that_wait(project):
    project.log("2026-06-01", "[convention] Use pnpm")
    project.write("2026-06-02.md", "## Lessons\n\n- Stream the rows of a large export\n")
    applied, waiting = project.run("compact", "--apply").stdout.split("These need your decision:")
    assert ("Use pnpm" in applied, "Stream the rows" in waiting) == (True, True)
