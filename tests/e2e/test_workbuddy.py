"""The agent as the judge, in the real engine set up as WorkBuddy. tests/e2e/hosts.sh runs this."""

import itertools
import json

import pytest

from memory_skill import Memory
from memory_skill.core.wrappers import ASKS_FOR_A_VERDICT
from memory_skill.files.paths import state_folder
from support.host_model import Call, text_in, verdict
from support.project import contents, eventually, files_holding, said
from support.real_clients import CLIENTS, WorkBuddy

pytestmark = [pytest.mark.e2e, pytest.mark.skipif(not CLIENTS, reason="MEMORY_SKILL_TEST_CLIENTS is not set")]

RULE = "Invoices in this shop are numbered by fiscal quarter"
JUDGED = "The verdict is given."


class Agent:
    """A model that does as the hook asks: it calls `drafts`, and passes its answer to `judge`."""

    def __init__(self):
        self.requests, self.outcomes = [], []

    def __call__(self, request):
        if not request.get("tools"):
            return "A title"
        # The engine may put a reminder of its own last.
        new = list(itertools.takewhile(lambda message: message["role"] != "assistant", reversed(request["messages"])))
        text = text_in([message["content"] for message in reversed(new)])
        if new[-1]["role"] != "tool":
            return Call("mcp__memory_skill__drafts", {}) if ASKS_FOR_A_VERDICT in text else "Noted."
        block, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
        result = json.loads(block["text"])
        if "outcomes" in result:
            self.outcomes += result["outcomes"]
            return JUDGED
        self.requests.append(result)
        kept = [verdict(RULE) | {"turn": turn["n"]} for turn in result["conversation"] if RULE in text_in(turn)]
        return Call("mcp__memory_skill__judge", {"memories": kept, "request": result["request"]})


def test_the_agent_is_asked_once_in_ten_exchanges_and_its_answer_is_kept(real_client, scripted, project, memory):
    host = real_client(WorkBuddy)
    project.run("config", "capture_scripted", "false")
    project.run("install", "workbuddy")
    scripted.script = agent = Agent()
    prompts = [f"{RULE}.", *(f"How many crates are in bay {n}?" for n in range(1, 22))]
    asked_at = []
    with host.conversation() as say:
        for n, prompt in enumerate(prompts):
            rows = say(prompt)
            assert not rows[-1].get("permission_denials")
            asked_at += [n] if JUDGED in text_in(rows) else []
            eventually(lambda prompt=prompt: files_holding(state_folder(), prompt))

    assert len(asked_at) == len(agent.requests) >= 2
    assert all(later - earlier >= 10 for earlier, later in itertools.pairwise(asked_at))
    assert (contents(memory), agent.outcomes[0]["status"]) == ([RULE], "stored")
    assert memory.stats().drafts == 0

    turns = [turn for request in agent.requests for turn in request["conversation"]]
    judged = [turn["content"] for turn in turns if turn["role"] == "user"]
    assert judged == prompts[: len(judged)] and len(judged) >= asked_at[-1]
    for text in (ASKS_FOR_A_VERDICT, "Stop hook feedback", JUDGED):
        assert files_holding(state_folder(), text) + files_holding(project.folder, text) == []


@pytest.mark.parametrize(
    "filler", ["Count the crates in bay {}. ", "数一下第{}号仓库里还有多少箱货物。"], ids=["en", "zh"]
)
def test_the_longest_request_reaches_the_agent_whole(real_client, scripted, project, filler):
    """The engine moves a tool's result to a file once it is too long."""
    host = real_client(WorkBuddy)
    project.run("install", "workbuddy")
    earlier = Memory(project.root, agent="workbuddy")
    for n in range(40):
        earlier.capture(said("".join(filler.format(n * 100 + k) for k in range(60)), "Noted."), f"earlier-{n}")
    scripted.script = agent = Agent()
    with host.conversation() as say:
        say("Good morning")
    (request,) = agent.requests
    assert request["more"] > 0 and agent.outcomes
