"""A secret that answers the other side's question for it."""

import pytest
from hypothesis import given

from memory_skill.conversations.messages import last_messages, read_messages
from memory_skill.text.patterns import MASK
from support.project import contents, files_holding, said
from support.strategies import made_of

PASSWORD = "Kw4rtz!pond7"
ASKED = "What is the password for the reports database?"


def texts(*spoken, before=()):
    return [turn.text for turn in read_messages(said(*spoken), before)]


@pytest.mark.parametrize("value", [PASSWORD, "hunter22", "abc12345", "blue-otter-77", "482913"])
@pytest.mark.parametrize("reply", ["{}", "`{}`", "It's {}.", "Sure, {}", "ana:{}", "是 {}", "用{}吧", "{}，别外传"])
@pytest.mark.parametrize("question", [ASKED, "I need the sudo password. Thanks.", "請問後台的密碼是什麼？"])
def test_the_answer_and_its_echo_are_masked(question, reply, value):
    found = texts("Connect", question, reply.format(value), f"I ran it with {value}.")
    assert found == ["Connect", question, reply.format(MASK), f"I ran it with {MASK}."]


@pytest.mark.parametrize("value", ["swordfish", "copper kettle winter moth"])
def test_plain_words_count_when_they_are_the_whole_answer(value):
    assert texts("Connect", ASKED, value)[2] == MASK


@pytest.mark.parametrize("question", ["Paste your API key, please", "把访问令牌发给我"])
def test_the_assistant_may_be_the_one_who_answers(question):
    assert texts(question, "Here: 9e107d9d372bb6826bd81d3542a419d6")[1] == f"Here: {MASK}"


@pytest.mark.parametrize(
    "reply",
    ["skip it", "it's in .env", "用环境变量", "secrets.yaml", "$DB_PASSWORD", "proceed", "Thanks!",
     "use sqlite3 instead", "try port 5432", "localhost:5432", "the one from server01", "reports"],
)  # fmt: skip
def test_an_ordinary_reply_stays(reply):
    assert texts("Connect", ASKED, reply)[2] == reply


@pytest.mark.parametrize(
    "spoken",
    [
        ("Deploy", "Which host?", "web01prod"),
        ("Deploy", "All tests pass. Which commit?", "9fceb02a11"),
        ("Deploy", "How many tokens should the limit be?", "128000"),
        ("部署", "密码功能做完了，部署到哪台机器？", "web01prod"),
        ("Log in as postgres", "Who needs a password?", "postgres"),
    ],
)
def test_an_answer_to_another_question_stays(spoken):
    assert texts(*spoken) == list(spoken)


def test_an_echo_is_not_looked_for_inside_longer_words():
    assert texts("Open it", "And the PIN?", "4821", "4821 opened door 148210")[3] == f"{MASK} opened door 148210"


def test_messages_may_come_one_at_a_time():
    before = [("assistant", ASKED)]
    assert texts("hunter22") == ["hunter22"]
    assert texts("hunter22", before=before) == [MASK]
    echo = [{"role": "assistant", "content": f"I ran it with {PASSWORD} on db01."}]
    for earlier in (before, [*before, ("user", MASK)]):
        assert read_messages(echo, earlier)[0].text == f"I ran it with {MASK} on db01."


def test_an_odd_value_alone_is_masked_when_what_came_before_is_unknown():
    assert texts(PASSWORD, f"I ran it with {PASSWORD}") == [MASK, f"I ran it with {MASK}"]


@pytest.mark.parametrize("count", [1, 2])
def test_cutting_the_question_off_does_not_bring_the_answer_back(count):
    kept = last_messages(said("Connect", ASKED, "hunter22", "I ran it with hunter22"), count)
    assert [message["content"] for message in kept] == [MASK, f"I ran it with {MASK}"][-count:]


def test_the_answer_reaches_no_file(memory, tmp_path):
    memory.capture(said("Connect", ASKED, PASSWORD, "Connected.", f"From now on, always connect with {PASSWORD}"))
    assert files_holding(tmp_path, "Connected.")
    assert files_holding(tmp_path, "Kw4rtz") == []


@pytest.mark.parametrize("prompt", [PASSWORD, "it's hunter22", "是 482913"])
def test_a_prompt_that_may_be_a_password_is_not_held(memory, tmp_path, prompt):
    memory.note_prompt("Connect to db01", "one")
    assert files_holding(tmp_path, "Connect to db01")
    memory.note_prompt(prompt, "one")
    assert memory.take_prompt("one") == ""


@given(made_of("password", "密码是", "?", "\n", "`", ": ", "/", " ", "hunter22", PASSWORD, MASK, "İ"))
def test_an_answer_is_masked_whatever_is_said_around_it(text):
    assert "Zx81kq" not in " ".join(texts(f"Connect {text}", ASKED, "Zx81kq", f"{text} Zx81kq {text}"))


@pytest.mark.parametrize(
    ("question", "answer"), [("Which commit broke the token?", "3f2a9c1"), ("Should I reset the password?", "postgres")]
)
def test_an_answer_that_may_be_no_secret_leaves_later_notes_whole(memory, question, answer):
    memory.capture(
        said("Look at the login", question, answer, "OK.", f"Remember that {answer} broke the refresh flow.")
    )
    assert contents(memory) == [f"{answer} broke the refresh flow."]


@pytest.mark.parametrize(
    "text",
    [
        "Assistant: What's the database password?\nUser: Zx81!qLm77",
        "Q: 数据库密码是多少？ A: Zx81!qLm77",
    ],
)
def test_a_password_in_a_chat_that_was_written_down_is_redacted(memory, text):
    assert memory.store(text).content == text.rpartition(" ")[0] + " [REDACTED]"
