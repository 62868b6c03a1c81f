"""What an endpoint is sent, and how its limits and failures are met."""

import os
import socket
import time
from email.utils import formatdate

import pytest

from memory_skill import ModelError
from memory_skill.models.chat import EndpointModel, ask
from memory_skill.models.endpoint import Endpoint
from memory_skill.models.quota import Postponed
from support.project import contents, said, user_config
from support.server import HANG, ScriptedServer, completion, memories

KEY = "plainword"
RULE = "Invoices are numbered by fiscal quarter"


def vectors(request):
    return {
        "data": [{"index": n, "embedding": [float("teal" in text), 0.1]} for n, text in enumerate(request["input"])]
    }


def embedding_at(project, url, **settings):
    project.log("2026-03-02", "The logo is teal")
    return project.open(settings={"embedder": "openai", "embedding_base_url": url} | settings)


def failure(url, key=KEY, timeout=20):
    with pytest.raises(ModelError) as raised:
        ask(EndpointModel("m", url, key, timeout), "Answer.", "Go.")
    return str(raised.value)


@pytest.mark.parametrize(
    ("refuses", "refusal"),
    [
        (lambda texts: len(texts) > 10, (400, "batch size is invalid, it should not be larger than 10.")),
        (lambda texts: max(map(len, texts)) > 512, (500, "input (900 tokens) is too large to process.")),
        (lambda texts: sum(map(len, texts)) > 300, (413, "")),
    ],
    ids=["batch", "text", "body"],
)
def test_refused_batches_are_split_and_long_texts_cut(server, project, refuses, refusal):
    server.replies = [lambda request: refusal if refuses(request["input"]) else vectors(request)]
    long = "The van is teal. " + "车身很长。" * 300
    project.log("2026-03-03", long, *(f"Note {n}" for n in range(70)))
    memory = embedding_at(project, server.url)
    assert memory.index().vectors == 72
    close = {memory.fetch(key).content for key, cosine in memory.similarities("teal " * 300).items() if cosine > 0.9}
    assert (close, memory.notices()) == ({long, "The logo is teal"}, [])
    assert len(server.requests) < 40


@pytest.mark.parametrize(
    ("status", "advice"),
    [
        (400, "Check {}_model"),
        (401, "Check {}_api_key"),
        (402, "Add credit"),
        (403, "{}_api_key may use this model"),
        (404, "{}_base_url"),
        (413, "size of"),
        (429, "quota"),
        (500, "fault is the server's"),
        (503, "try later"),
    ],
)
def test_an_error_gives_the_servers_words_without_the_key_and_a_next_step(server, project, status, advice):
    server.replies = [(status, f"Its own words on {KEY}, or pla****ord.")]
    memory = embedding_at(project, server.url, embedding_api_key=KEY)
    assert memory.recall("logo")[0].content == "The logo is teal"
    for kind, message in (("llm", failure(server.url)), ("embedding", memory.notices()[0])):
        assert f"127.0.0.1:{server.server_port} answered {status} (Its own words on [key], or [key])" in message
        assert advice.format(kind) in message


def test_other_failures_are_told_apart(server):
    server.replies = [(429, "Too many tokens this minute"), (401, "Who?"), HANG]
    assert "quota" in failure(server.url)
    assert "No key was sent: set llm_api_key" in failure(server.url, key="")
    assert "within 0.2 s. Raise llm_timeout" in failure(server.url, timeout=0.2)
    assert "llm_base_url is not a URL" in failure(server.url.removeprefix("http://"))
    assert "Set llm_api_key again" in failure(server.url, key="密钥")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        cause = "10061" if os.name == "nt" else "refused"  # Windows words it in the user's language
        assert cause in failure(f"http://127.0.0.1:{closed.getsockname()[1]}/v1")


@pytest.mark.parametrize("is_its_own", [True, False])
def test_the_environments_key_goes_only_to_its_own_endpoint(server, project, monkeypatch, is_its_own):
    monkeypatch.setenv("OPENAI_API_KEY", "ambient-key")
    monkeypatch.setenv("OPENAI_ORG_ID", "ambient-org")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: ambient-header")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + ("/" if is_its_own else "/other"))
    server.replies = ["Yes", vectors]
    ask(EndpointModel("m", server.url, "", 20), "Answer.", "Go.")
    embedding_at(project, server.url).search("logo")
    assert [str(headers).count("ambient") for headers in server.headers] == [3 * is_its_own] * 3


@pytest.mark.parametrize("url", ["", "https://api.openai.com/v1/"])
def test_openai_gets_the_environments_key(monkeypatch, url):
    monkeypatch.setenv("OPENAI_API_KEY", "ambient-key")
    assert Endpoint("llm", url, "", 20).client().api_key == "ambient-key"  # no request is made


def test_the_chat_key_and_the_embedding_key_keep_to_their_servers(server, project):
    chat = {"llm_base_url": server.url, "llm_api_key": KEY}
    with ScriptedServer() as other:
        server.replies = other.replies = [vectors]
        for url in (other.url, ""):
            embedding_at(project, url, **chat).search("logo")
    assert {headers["Authorization"] for headers in other.headers} == {"Bearer none"}
    memory = embedding_at(project, "", **chat, embedding_api_key="another")
    memory.search("logo")
    assert "Set embedding_base_url" in memory.notices()[0]
    assert {headers["Authorization"] for headers in server.headers} == {f"Bearer {KEY}"}


def test_deepseek_is_told_not_to_think_and_an_unrelated_refusal_costs_no_option(server, project):
    memory = project.open(settings={"llm_model": "deepseek-flash", "llm_base_url": server.url})
    server.replies = [(400, "Busy")]
    memory.capture(said("Always use tabs"))
    server.replies, before = [(400, "Unknown field: thinking"), '{"memories": []}'], len(server.requests)
    memory.capture([])
    first, second = server.requests[before:]
    assert first.pop("thinking") == {"type": "disabled"}
    assert first == second and "response_format" in second


def test_ollama_is_known_by_its_port_wherever_that_is_set(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:11434/v1")
    assert [EndpointModel("m", "", "", 20, context).context for context in (0, 32_000)] == [4096, 32_000]


@pytest.mark.parametrize("header", [lambda: "600", lambda: formatdate(time.time() + 600, usegmt=True)])
def test_a_429_at_the_end_delays_judging_for_as_long_as_the_server_asks(model, memory, monkeypatch, header):
    model.replies = [(429, "Slow down", {"Retry-After": header()}), memories({"content": RULE})]
    assert [outcome.status for outcome in memory.hand_over(said(RULE, "Noted."), "one")] == ["queued"]
    for _ in range(4):
        memory.capture([], flush=True)
    assert (len(model.requests), 0 < memory.seconds_until_idle() <= 600) == (1, True)
    later = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    memory.capture([])
    assert contents(memory) == [RULE]


@pytest.fixture
def proxy(monkeypatch):
    """Sets one proxy variable, and none of the caller's."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return monkeypatch.setenv


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize(("variable", "scheme"), [("HTTP_PROXY", "http"), ("ALL_PROXY", "socks5"), ("all_proxy", "x")])
def test_a_server_on_this_machine_is_reached_without_the_proxy(server, project, proxy, name, variable, scheme):
    url, server.replies = server.url.replace("127.0.0.1", name), ["Yes", vectors]
    with ScriptedServer() as middle:
        proxy(variable, f"{scheme}://127.0.0.1:{middle.server_port}")
        assert ask(EndpointModel("m", url, "", 20), "Answer.", "Go.") == "Yes"
        memory = embedding_at(project, url)
        assert (len(memory.recall("logo")), memory.notices(), middle.requests) == (1, [], [])


def test_any_other_server_is_reached_through_the_proxy(server, proxy):
    server.replies = ["Yes"]
    proxy("HTTP_PROXY", server.url.removesuffix("/v1"))
    assert ask(EndpointModel("m", "http://chat.invalid/v1", "", 20), "Answer.", "Go.") == "Yes"


@pytest.mark.parametrize(("scheme", "notice"), [("socks5", "Check that it is running"), ("socks4", "proxy settings")])
def test_recall_goes_on_by_words_when_the_proxy_fails(project, proxy, scheme, notice):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy("ALL_PROXY", f"{scheme}://127.0.0.1:{closed.getsockname()[1]}")
        memory = embedding_at(project, f"http://{scheme}.invalid/v1")
        assert memory.recall("logo")[0].content == "The logo is teal"
    assert notice in memory.notices()[0]


@pytest.mark.parametrize(("name", "requests"), [("qwen3-32b", 1), ("an-alias", 2)])
def test_a_server_that_refuses_to_think_without_streaming_is_told_not_to_think(server, name, requests):
    refusal = 400, "parameter.enable_thinking must be set to false for non-streaming calls"
    server.replies = [lambda request: "Yes" if request.get("enable_thinking") is False else refusal]
    assert ask(EndpointModel(name, server.url, "", 20), "Answer.", "Go.") == "Yes"
    assert (len(server.requests), server.requests[-1]["temperature"]) == (requests, 0)


@pytest.mark.parametrize(
    "written",
    [
        '{"top_k": 3, "template": {"think": false}, "temperature": null}',
        """'{"top_k": 3, "template": {"think": false}, "temperature": null}'""",
        "\n  top_k: 3\n  template:\n    think: False\n  temperature: null",
    ],
)
def test_a_setting_adds_and_removes_fields(model, project, written):
    user_config(f"llm_extra_body: {written}\n")
    project.open().capture(said(RULE))
    (request,) = model.requests
    assert (request["top_k"], request["template"], "temperature" in request) == (3, {"think": False}, False)


@pytest.mark.parametrize("value", ["enable_thinking=false", "[1]", '{"stream": true}'])
def test_bad_extra_fields_are_refused_with_an_example(project, value):
    assert '{"enable_thinking": false}' in project.run("config", "llm_extra_body", value, code=1).stderr


def test_content_may_be_a_list_of_parts(server):
    server.replies = [completion([{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Yes"}])]
    assert ask(EndpointModel("m", server.url, "", 20), "Answer.", "Go.") == "Yes"


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ({"error": {"message": "Its own words", "code": 429}}, Postponed),
        ({"code": "Throttling.RateQuota", "message": "Its own words"}, Postponed),
        ({"error": "Its own words"}, ModelError),
        ({"choices": [{"error": {"message": "Its own words", "code": 502}, "message": {"content": ""}}]}, ModelError),
    ],
)
def test_an_error_inside_a_200_is_an_error(server, body, kind):
    server.replies = [body]
    with pytest.raises(ModelError, match=r"\(Its own words\)") as raised:
        ask(EndpointModel("m", server.url, "", 20), "Answer.", "Go.")
    assert type(raised.value) is kind
