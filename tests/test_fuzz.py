"""The parsers that this project wrote, on generated input."""

import json
import re
from contextlib import suppress
from datetime import date, timedelta
from uuid import uuid4

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from memory_skill import ModelError
from memory_skill.conversations.messages import read_messages
from memory_skill.conversations.transcripts import parse_transcript
from memory_skill.files import notation
from memory_skill.models.chat import answer_in
from memory_skill.text.dates import find_periods, parse_day
from memory_skill.text.secrets import masked
from support.project import id_of, said
from support.strategies import json_values, made_of, markdown, notes

dates = made_of(
    *"2026 1900 0 02 13 30 31 999 - / . 年 月 日 号 十 两 上 周 前 天 中旬 到 may dec last week ago since İ ²".split(),
    " ",
)
TODAY, YEARS = date(2026, 6, 15), range(2025, 2027)
MONTHS = "January February March April May June July August September October November December".split()
# Words that say nothing of a date, nor of any entry in these tests.
asides = st.sampled_from(["", "what broke", "zebra crossing", "🙂", "怎么回事", "(see below)"])
punctuation = st.text("\"'`()[]{}*%_^~:;,.?!&|\\/<>=+-#@$ \0\n，。？「」", max_size=6)


@given(notes, st.dictionaries(st.sampled_from(["when", "keywords", "agent", "tags"]), notes))
def test_metadata_round_trips(content, meta):
    meta = {"id": "abc123", **meta}
    assert notation.read(notation.write(content, meta)) == (content, meta)


def periods_in(text):
    periods, rest = find_periods(text, TODAY, YEARS)
    return [(date.fromordinal(first), date.fromordinal(last)) for first, last in periods], rest


@given(dates)
def test_any_text_gives_real_days_and_forward_periods(text):
    day = parse_day(text)
    assert day is None or str(date.fromisoformat(day)) == day
    periods, rest = find_periods(text, TODAY, YEARS)
    assert all(first <= last for first, last in periods)
    # Only a period's own words are blanked out.
    assert all(left in (typed, " ") for typed, left in zip(text, rest, strict=True))
    assert periods or rest == text


@given(
    st.dates(date(1900, 1, 1), date(2099, 12, 31)),
    st.sampled_from(
        [
            *("{y}-{m:02}-{d:02}", "{y}/{m}/{d}", "{y}.{m}.{d}", "{y}年{m}月{d}日", "{y} 年 {m} 月 {d} 号"),
            *("{name} {d}, {y}", "{d} {name} {y}", "{name:.3} {d} {y}"),
        ]
    ),
    asides,
    asides,
)
def test_a_written_date_gives_that_day(day, form, before, after):
    written = form.format(y=day.year, m=day.month, d=day.day, name=MONTHS[day.month - 1])
    text = f"{before} {written} {after}"
    periods, rest = periods_in(text)
    assert parse_day(text) == str(day)
    assert periods == [(day, day)]
    assert rest.split() == f"{before} {after}".split()


@given(st.integers(1, 999), asides)
def test_counted_days_end_or_start_that_long_ago(count, aside):
    then = TODAY - timedelta(count)
    for text in (f"{count} days ago", f"{count}天前"):
        assert periods_in(f"{aside} {text}")[0] == [(then, then)]
    for text in (f"past {count} days", f"最近{count}天"):
        assert periods_in(f"{aside} {text}")[0] == [(then, TODAY)]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("since December", date(2025, 12, 1)),
        ("since 3 March", date(2026, 3, 3)),
        ("since 2026-03-03", date(2026, 3, 3)),
    ],
)
def test_since_runs_up_to_today(text, first):
    assert periods_in(text)[0] == [(first, TODAY)]


ABOUT = {"quokka": "A note about quokka", "缓存": "缓存很小"}


@given(noise=dates | notes, word=st.sampled_from(list(ABOUT)), before=punctuation, after=punctuation)
def test_queries(project, memory, noise, word, before, after):
    if not project.folder.exists():
        project.log("2026-03-02", *ABOUT.values())
    query = f"{before}{word}{after}"
    assert [hit.content for hit in memory.recall(query)] == [ABOUT[word]]
    assert [hit.content for hit in memory.recall_for_prompt(query, threshold=0).hits] == [ABOUT[word]]
    # Other text may match the other entry, but cannot hide this one.
    query = f"{word} {noise}"
    assert ABOUT[word] in [hit.content for hit in memory.recall(query)]
    assert ABOUT[word] in [hit.content for hit in memory.recall_for_prompt(query, threshold=0).hits]


ROWS = (
    lambda role, text: {"role": role, "content": text},
    lambda role, text: {"type": role, "content": [{"text": text}]},
    lambda role, text: {"message": {"role": role, "content": [{"type": "text", "text": text}, {"type": "tool_use"}]}},
    lambda role, text: {
        "payload": {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}
    },
)
not_messages = st.sampled_from(
    [
        '{"role": "system", "content": "Be brief"}',
        '{"isSidechain": true, "role": "user", "content": "Sent to a sub-agent"}',
        '{"role": "user", "content": [{"type": "tool_result", "text": "Output"}]}',
        '{"role": "user", "content": "Cut sho',
    ]
)


@given(
    st.lists(
        st.tuples(st.sampled_from(["user", "assistant"]), notes, st.sampled_from(ROWS), not_messages | markdown),
        max_size=4,
    )
)
def test_a_transcript_gives_its_messages_and_no_other_line(turns):
    rows = [row(role, text) for role, text, row, _ in turns]
    lines = [f"{json.dumps(row, ensure_ascii=False)}\n{turn[-1]}" for row, turn in zip(rows, turns, strict=True)]
    expected = [{"role": role, "content": text} for role, text, _, _ in turns]
    first = '{"role": "user", "content": "Hello"}'  # replies that come before any prompt may be left out
    read = [message for message in parse_transcript("\n".join([first, *lines]))[1] if message["role"] != "host"]
    assert read[1:] == expected
    assert parse_transcript(json.dumps({"messages": rows}, indent=2))[1] == expected


@given(st.lists(json_values.map(json.dumps) | markdown, max_size=4).map("\n".join))
def test_odd_rows_never_cost_the_next_message(text):
    turns = read_messages(parse_transcript(f'{text}\n{{"role": "user", "content": "Still here"}}')[1])
    assert (turns[-1].role, turns[-1].text) == ("user", "Still here")
    assert all(turn.role in ("user", "assistant") and turn.text for turn in turns)


memories = st.lists(st.fixed_dictionaries({"content": notes}, optional={"keywords": st.lists(notes)}), max_size=3)
thoughts = made_of('"memories"', ":", "[", "]", "{", "}", "```json", '"', "1e999", ",")
preambles = st.sampled_from(["", "Here it is:\n", "```json\n", 'A draft: {"memories": ["wrong"]}\nBetter:\n'])


@example([], ':"', "", "", None)
@given(memories, st.none() | thoughts, preambles, markdown, st.sampled_from([None, 2]))
def test_a_reply_gives_exactly_the_list_that_it_wraps(wanted, thought, before, after, indent):
    answer = json.dumps({"memories": wanted}, indent=indent, ensure_ascii=False)
    thinking = "" if thought is None else f"<think>{thought}</think>"
    assert answer_in(f"{thinking}{before}{answer}{after}", "memories")["memories"] == wanted


@pytest.mark.parametrize("tag", ["<think>", "</think>"])
def test_a_reply_may_quote_a_thinking_tag(tag):
    wanted = [{"content": f"Strip {tag} before parsing"}]
    assert answer_in(json.dumps({"memories": wanted}), "memories")["memories"] == wanted


@given(memories, st.data())
def test_a_reply_that_is_cut_off_is_an_error(wanted, data):
    answer = json.dumps({"memories": wanted})
    with pytest.raises(ModelError):
        answer_in(answer[: data.draw(st.integers(0, len(answer) - 1))], "memories")
    with pytest.raises(ModelError):
        answer_in(f"<think>{answer}", "memories")


@given(made_of("<think>", "</think>", '"memories"', ":", "[", "]", "{", "}", "```json", '"', ","))
@example('{"memories":[[]]}')
def test_noise_gives_an_error_or_a_list_that_it_holds(reply):
    with suppress(ModelError):
        found = json.dumps(answer_in(reply, "memories"), ensure_ascii=False)
        assert "".join(found.split()) in "".join(reply.split())


@given(fields=st.dictionaries(st.sampled_from("type importance when expires keywords target".split()), json_values))
def test_fields_from_a_model_never_cost_the_fact(new_project, fields):
    reply = json.dumps({"memories": [{"content": "Always use tabs", **fields}]})
    with new_project(uuid4().hex).open(model=lambda _: reply) as memory:
        (outcome,) = memory.capture(said("Always use tabs"))
    assert outcome.content == "Always use tabs"


@given(junk=st.lists(json_values, max_size=2), position=st.integers(0, 2))
def test_each_bad_operation_of_an_agents_plan_is_named_and_the_good_one_stands(project, memory, junk, position):
    if not project.folder.exists():
        project.log("2026-03-02", "The spike is finished", "The logo is teal")
    files, known = project.files(), id_of(memory, "spike")
    good = {"op": "retire", "ids": [known]}
    plan = {"operations": [*junk[:position], good, *junk[position:]]}
    result = memory.compact(plan=plan)
    blamed = [int(number) for item in result.skipped for number in re.findall(r"^Operation (\d+):", item.reason)]
    assert blamed == [number for number, step in enumerate(plan["operations"], 1) if step is not good]
    assert [(proposal.kind, list(proposal.sources)) for proposal in result.proposals] == [("retire", [known])]
    assert project.files() == files


@given(made_of("password", "密码是", "token", "=", ": ", " is ", '"', "hunter2x9", "://a:", "@b", " ", "sk-"))
def test_redaction_hides_a_stated_password_whatever_follows(text):
    assert "Zx81kq" not in masked(f"password: Zx81kq {text}")
