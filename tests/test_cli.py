"""The command line, as whole processes."""

import json
import os
import subprocess
from contextlib import suppress

import pytest

from memory_skill.cli.commands import COMMANDS
from memory_skill.cli.main import main
from support.project import COMMAND, contents, said

HIT = {"id", "content", "date", "path", "line", "score"}


def test_every_command_answers_in_json_and_in_words(project, new_project, capsys):
    def both(*words, keys=(), repeatable=True):
        """Runs it twice, undoing the first run if it changed something."""
        arguments = [*map(str, words), "--root", str(project.root)]
        assert main(arguments) == 0
        assert capsys.readouterr().out.strip()
        if not repeatable:
            project.open().undo()
        assert main([*arguments, "--json"]) == 0
        result = json.loads(capsys.readouterr().out)
        assert result.keys() >= set(keys)
        return result

    both("init")
    project.log("2026-03-02", "Never deploy on Fridays")
    a = both("store", "Use poetry", "--long-term", keys=["status", "id", "path"])["id"]
    b = both("store", "用中文回答", "--type", "preference", "--tags", "style,zh")["id"]
    both("load", "--budget", 900, keys=["text", "omitted", "ids"])
    for command in ("recall", "search"):
        assert both(command, "poetry", "--limit", 1, "--explain")["hits"][0].keys() >= HIT
    assert both("list", "--limit", 1)["entries"][0].keys() >= HIT
    both("fetch", a, keys=["id", "content", "section"])
    assert both("update", a, "--content", "Use uv")["content"] == "Use uv"
    both("connect", a, b, "supports"), both("explore", a), both("disconnect", a, b, repeatable=False)
    both("context", "save", "work", "--description", "uv"), both("context", "list"), both("context", "restore")
    both("artifact", "save", "/a.txt", "text"), both("artifact", "list"), both("artifact", "retrieve", "/a.txt")
    both("artifact", "delete", "/a.txt", repeatable=False)
    for command in ("compact", "review"):
        assert both(command)["proposals"][0].keys() >= {"id", "kind", "content"}
    both("review", "accept", "--all"), both("promote", keys=["proposals"]), both("promote", a, repeatable=False)
    both("forget", b, keys=["id", "content"], repeatable=False), both("history", b)
    both("import", new_project("other").log("2026-03-03", "Imported"))
    new_project("remote.git").git("init", "--bare")
    both("sync", "--remote", project.root.parent / "remote.git")
    for command in "check stats projects history undo reflect awaken report doctor index config".split():
        both(command)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(name, capsys):
    assert main([*name.split(), "--help"]) == 0
    assert f"example:\n  memory-skill {name}" in capsys.readouterr().out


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
    master, slave = pytest.importorskip("pty").openpty()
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
