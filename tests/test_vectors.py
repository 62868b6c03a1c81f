"""Vectors from an embeddings endpoint, and `watch`, which lends them to hooks."""

import subprocess

import pytest

from support.project import COMMAND, eventually, user_config

MEANINGS = (("sluggish", "takes ages"), ("teal", "colour"))


def embeddings(request):
    vectors = [[float(any(word in text for word in words)) for words in MEANINGS] for text in request["input"]]
    return {"data": [{"index": n, "embedding": [*vector, float(not any(vector))]} for n, vector in enumerate(vectors)]}


@pytest.fixture
def endpoint(server, project):
    server.replies = [embeddings]
    user_config(f"embedder: openai\nembedding_base_url: {server.url}\n")
    project.log("2026-03-02", "Start-up is sluggish", "The logo is teal")
    return server


def test_meaning_finds_what_words_miss(endpoint, memory):
    assert memory.recall("booting takes ages", vector_weight=0) == []
    assert memory.search("booting takes ages")[0].content == "Start-up is sluggish"


def test_each_text_is_embedded_once_and_private_ones_never(endpoint, project, memory):
    memory.search("one")
    memory.store("My dentist is downtown", visibility="private")
    project.log("2026-03-03", "The logo is teal", "A new line")
    project.open().search("two")
    texts = [text for request in endpoint.requests for text in request["input"]]
    assert sorted(texts) == ["A new line", "Start-up is sluggish", "The logo is teal", "one", "two"]


@pytest.mark.parametrize("reply", [(500, "down"), {"data": []}, {"data": "odd"}])
def test_a_failing_embedder_degrades_to_words_with_a_notice(endpoint, memory, reply):
    endpoint.replies = [reply]
    assert memory.search("logo")[0].content == "The logo is teal"
    assert "words only" in memory.notices()[0]
    assert memory.store("Still stored").status == "stored"


def test_search_says_when_there_is_no_embedder(memory):
    memory.search("anything")
    assert "config embedder" in memory.notices()[0]


def test_vectors_only_nominate_in_dedup(endpoint, memory):
    outcome = memory.store("Booting takes ages")
    assert (outcome.status, [hit.content for hit in outcome.similar]) == ("stored", ["Start-up is sluggish"])


def test_watch_follows_saves_and_checkouts_and_nothing_depends_on_it(endpoint, project):
    def injected(prompt):
        return str(project.json("hook", "claude-code", stdin={"hook_event_name": "UserPromptSubmit", "prompt": prompt}))

    assert "sluggish" not in injected("booting takes ages")
    assert endpoint.requests == []
    project.write("config.yaml", "auto_compact: off\n")
    project.commit()
    project.git("checkout", "-q", "-b", "other")
    project.log("2026-03-04", "Only on the branch")
    project.commit()
    project.git("checkout", "-q", "main")
    with subprocess.Popen([*COMMAND, "watch"], cwd=project.root, stderr=subprocess.DEVNULL) as watcher:
        try:
            eventually(lambda: "sluggish" in injected("booting takes ages"))
            assert "already running" in project.run("watch", code=1).stderr
            project.write(".swap", "- Saved by an editor\n").replace(project.folder / "2026-03-03.md")
            eventually(lambda: "Saved by an editor" in endpoint.received)
            project.git("checkout", "-q", "other")
            eventually(lambda: "Only on the branch" in endpoint.received)
        finally:
            watcher.kill()
    assert "teal" in injected("the teal logo")
