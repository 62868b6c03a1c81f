"""What an endpoint is sent, and how its limits and failures are met."""

import os
import socket

import pytest

from memory_skill import ModelError
from memory_skill.models.chat import EndpointModel, ask
from memory_skill.models.endpoint import Endpoint
from support.project import said
from support.server import HANG, ScriptedServer

KEY = "plainword"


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
