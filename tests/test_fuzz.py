"""The parsers that this project wrote, on generated input."""

import json
from contextlib import suppress
from datetime import date
from uuid import uuid4

from hypothesis import given
from hypothesis import strategies as st

from memory_skill import InvalidInput, ModelError
from memory_skill.core.secrets import masked
from memory_skill.core.turns import read_turns
from memory_skill.hosts.transcripts import parse_transcript
from memory_skill.language.dates import parse_day
from memory_skill.language.periods import find_periods
from memory_skill.markdown import notation
from memory_skill.models.chat import list_in
from support.project import said
from support.strategies import json_values, made_of, markdown, notes

dates = made_of(
    *"2026 1900 0 02 13 30 31 999 - / . 年 月 日 号 十 两 上 周 前 天 中旬 到 may dec last week ago since İ ²".split(),
    " ",
)


@given(notes, st.dictionaries(st.sampled_from(["when", "keywords", "agent", "tags"]), notes))
def test_metadata_round_trips(content, meta):
    meta = {"id": "abc123", **meta}
    assert notation.read(notation.write(content, meta)) == (content, meta)


@given(dates)
def test_dates(text):
    day = parse_day(text)
    assert day is None or str(date.fromisoformat(day)) == day
    periods, rest = find_periods(text, date(2026, 6, 15), range(2025, 2027))
    assert len(rest) == len(text)
    assert all(isinstance(first + last, int) for first, last in periods)


@given(query=(dates | notes).filter(str.strip))
def test_queries(project, memory, query):
    if not project.folder.exists():
        project.log("2026-03-02", "A word about 缓存", "Other words")
    assert len(memory.recall(query)) <= 2
    assert len(memory.recall_for_prompt(query).hits) <= 2


@given(st.lists(json_values.map(json.dumps) | markdown, max_size=4).map("\n".join))
def test_transcripts(text):
    assert all(turn.text for turn in read_turns(parse_transcript(text)))


@given(made_of("<think>", "</think>", '"memories"', ":", "[", "]", "{", "}", "```json", '"', "1e999", ","))
def test_replies(reply):
    with suppress(ModelError):
        assert isinstance(list_in(reply, "memories"), list)


@given(fields=st.dictionaries(st.sampled_from("type importance when expires keywords target".split()), json_values))
def test_fields_from_a_model_never_cost_the_fact(new_project, fields):
    reply = json.dumps({"memories": [{"content": "Always use tabs", **fields}]})
    with new_project(uuid4().hex).open(model=lambda _: reply) as memory:
        (outcome,) = memory.capture(said("Always use tabs"))
    assert outcome.content == "Always use tabs"


@given(plan=st.lists(json_values, max_size=2))
def test_plans_from_an_agent(memory, plan):
    with suppress(InvalidInput):
        assert memory.compact(plan={"operations": plan}).proposals == []


@given(made_of("password", "密码是", "token", "=", ": ", " is ", '"', "hunter2x9", "://a:", "@b", " ", "sk-"))
def test_redaction_hides_a_stated_password_whatever_follows(text):
    assert "Zx81kq" not in masked(f"password: Zx81kq {text}")
