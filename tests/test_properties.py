"""Seeded property tests. `--hypothesis-profile long` runs them at length, with fresh seeds."""

import itertools
import shutil
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from memory_skill import Conflict, NotFound
from memory_skill.core.wrappers import visible
from memory_skill.files.blocks import find_blocks, parsed_blocks, plain_blocks
from support.project import TODAY, contents, entries
from support.strategies import markdown, notes

_numbers = itertools.count()


@given(text=notes, changed=notes, long_term=st.booleans(), codec=st.sampled_from(["utf-8", "utf-16", "gbk"]))
def test_any_text_comes_back_unchanged_and_leaves_its_neighbours(new_project, text, changed, long_term, codec):
    project = new_project(str(next(_numbers)))
    path = project.write("MEMORY.md" if long_term else f"{TODAY}.md", "- 前面的一条\r\n".encode(codec))
    before = path.read_bytes()
    with project.open() as memory:
        stored = memory.store(text, "fact", long_term=long_term, tags=["mine"])
        memory.store("The note after it", "fact", long_term=long_term)
        assert contents(memory) == ["前面的一条", text, "The note after it"]
        memory.update(stored.id, changed)
        assert contents(memory, include_history=True) == ["前面的一条", changed, "The note after it"]
        assert memory.fetch(stored.id).tags == ["mine"]
    assert path.read_bytes().startswith(before)


@given(text=st.lists(markdown, max_size=6).map("\n".join))
@example(text="\n# \r")
@example(text="```\n```python")
def test_any_file_can_be_read_and_added_to(new_project, text):
    project = new_project(str(next(_numbers)))
    path = project.write(f"{TODAY}.md", text)
    with project.open() as memory:
        before = contents(memory, include_history=True)
        assert len(memory.load(600).text) <= 600
        memory.store("The added note")
        assert sorted(contents(memory, include_history=True)) == sorted([*before, "The added note"])
        memory.undo()
    assert path.read_bytes() == text.encode()


@given(st.lists(st.tuples(st.sampled_from(["", "- ", "# ", "## "]), markdown).map("".join), max_size=5))
def test_the_shortcut_for_plain_logs_agrees_with_markdown_it(candidates):
    lines = [line for line in candidates if not set(line) & set("\r\n") and plain_blocks([line]) is not None]
    assert plain_blocks(lines) == parsed_blocks(lines)


_BLOCK_LINES = [
    "",
    "# A",
    "## B | C",
    "--|--",
    "- x",
    "  ```",
    "```",
    "~~~",
    "> q",
    "> ```",
    "text",
    "===",
    "    code",
    "1. y",
]


@given(st.lists(st.sampled_from(_BLOCK_LINES), max_size=14))
def test_parsing_section_by_section_agrees_with_parsing_the_whole(lines):
    assert find_blocks(lines) == parsed_blocks(lines)


class Workspace(RuleBasedStateMachine):
    """The product against a dictionary from id to text."""

    def __init__(self, project):
        super().__init__()
        self.project, self.memory = project, project.open(settings={"long_term_budget": 400})
        self.expected = {}
        self.changes = []
        """For each change that can be undone: the id that it touched, its text before, and the files around it."""

    def teardown(self):
        self.memory.close()

    def fresh(self, text):
        return visible(f"Always keep n{next(_numbers)} {text}").strip()

    def changing(self, entry_id, operation):
        before, known = self.project.files(), self.expected.get(entry_id)
        result = operation()
        if self.project.files() != before:
            self.changes.append((entry_id or getattr(result, "id", None), known, before, self.project.files()))
        return result

    def pick(self, number):
        return list(self.expected)[number % len(self.expected)]

    @rule(text=markdown, long_term=st.booleans())
    def store(self, text, long_term):
        text = self.fresh(text)
        self.expected[self.changing(None, lambda: self.memory.store(text, long_term=long_term)).id] = text

    @precondition(lambda self: self.expected)
    @rule(number=st.integers(0, 50), text=markdown)
    def update(self, number, text):
        entry_id, text = self.pick(number), self.fresh(text)
        self.changing(entry_id, lambda: self.memory.update(entry_id, text))
        self.expected[entry_id] = text

    @precondition(lambda self: self.expected)
    @rule(number=st.integers(0, 50))
    def forget(self, number):
        entry_id = self.pick(number)
        self.changing(entry_id, lambda: self.memory.forget(entry_id))
        del self.expected[entry_id]

    @rule(long_term=st.booleans())
    def type_by_hand(self, long_term):
        path, text = self.project.folder / ("MEMORY.md" if long_term else f"{self.project.today}.md"), self.fresh("")
        self.project.write(path.name, (path.read_bytes() if path.exists() else b"") + f"- {text}\n".encode())
        self.expected[next(hit.id for hit in entries(self.memory) if hit.content == text)] = text

    @rule()
    def compact(self):
        self.changing(None, lambda: self.memory.compact(apply=True))

    @rule(days=st.integers(1, 40))
    def wait(self, days):
        self.project.today = str(date.fromisoformat(self.project.today) + timedelta(days))

    @rule()
    def undo(self):
        current = self.project.files()
        with suppress(Conflict if self.changes and self.changes[-1][3] != current else NotFound):
            self.memory.undo()
            entry_id, text, before, after = self.changes.pop()
            assert after != current or self.project.files() == before
            self.expected.pop(entry_id, None)
            self.expected |= {entry_id: text} if text else {}

    @rule()
    def lose_the_index(self):
        shutil.rmtree(Path(self.memory.locations().index).parent, ignore_errors=True)

    @invariant()
    def holds_what_the_model_does(self):
        found = entries(self.memory, include_history=True)
        assert {hit.id: hit.content for hit in found if not hit.content.endswith(".md)")} == self.expected


def test_interleaved_operations_match_a_simple_model(new_project):
    run_state_machine_as_test(
        lambda: Workspace(new_project(str(next(_numbers)))),
        settings=settings(max_examples=settings.default.max_examples // 3, stateful_step_count=30),
    )
