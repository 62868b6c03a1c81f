"""Each limit refuses, on Linux under a 1 GB memory cap, and long input stays linear."""

import json
import sys

import pytest

from memory_skill.core.limits import MEGABYTE


def _cap():
    import resource

    resource.setrlimit(resource.RLIMIT_AS, (1024 * MEGABYTE,) * 2)


capped = _cap if sys.platform == "linux" else None


@pytest.mark.parametrize(
    ("words", "size", "limit"),
    [
        (["store", "-"], 10_001, "10,000"),
        (["store", "-"], 30 * MEGABYTE, "larger than"),
        (["recall", "x" * 4001], 0, "4,000"),
        (["capture"], 8 * MEGABYTE + 1, "larger than"),
        (["artifact", "save", "/big", "-"], 25 * MEGABYTE + 1, "larger than"),
    ],
    ids=["entry", "huge entry", "query", "capture", "artifact"],
)
def test_past_a_limit_nothing_is_written(project, words, size, limit):
    assert limit in project.run(*words, stdin="x" * size, code=1, preexec_fn=capped).stderr
    assert project.files() == {}


def test_at_the_limits_it_works(project):
    assert project.json("store", "x" * 10_000, preexec_fn=capped)["status"] == "stored"
    saved = project.json("artifact", "save", "/big", "-", stdin=b"\0" * 25 * MEGABYTE, preexec_fn=capped)
    assert saved["size"] == 25 * MEGABYTE


def test_oversized_files_and_frontmatter_are_named_and_the_rest_works(project):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
    project.write("bomb.md", f"---\na0: &a0 [x]\n{levels}---\n- Kept\n")
    project.write("long.md", f"---\nname: {'x' * 70_000}\n---\n- Kept too\n")
    project.write("deep.md", f"---\nname: {'[' * 20_000}\n---\n- And this\n")
    with project.write("huge.md", "- Skipped\n").open("r+b") as file:
        file.truncate(2048 * MEGABYTE)
    problems = project.json("check", code=1, preexec_fn=capped)["problems"]
    assert [problem["path"][-7:-3] for problem in problems] == ["bomb", "deep", "huge", "long"]
    assert len(project.json("list", preexec_fn=capped)["entries"]) == 3


MORE_UNITS = ("a", "1", "a-", "[[", "`", "**a", "~~", "://a:", "<think>", "> ", "2026-", "不")


@pytest.mark.parametrize(
    "unit", [" ", "缓", "<!--", "password=", *(pytest.param(unit, marks=pytest.mark.e2e) for unit in MORE_UNITS)]
)
def test_long_repetitive_input_finishes(project, unit):
    """At this length a quadratic pattern would outlast the test run; benchmarks/growth.py measures it."""
    text = f"x{unit * (300_000 // len(unit))}y"
    project.write("MEMORY.md", f"# {text}\n- {text}\n\n{text}\n")
    brief = project.json("load", preexec_fn=capped)["text"]
    assert len(brief) <= 4000
    assert "memory-skill fetch ID" in brief
    messages = json.dumps([{"role": role, "content": text} for role in ("user", "assistant")])
    (outcome,) = project.json("capture", stdin=messages, preexec_fn=capped)["outcomes"]
    assert outcome["status"] == "skipped"
    assert outcome["reason"].startswith("No plain order")
