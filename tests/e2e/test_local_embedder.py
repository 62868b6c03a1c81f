"""The default local model, downloaded from the hub on first use."""

import pytest

pytestmark = pytest.mark.e2e


def test_one_command_turns_on_search_across_languages(project):
    pytest.importorskip("onnxruntime")
    project.log("2026-03-02", "用户对花生过敏", "The logo is teal", "A man is playing the guitar")
    project.run("config", "embedder", "local")
    assert project.json("search", "which snacks are unsafe: peanuts?")["hits"][0]["content"] == "用户对花生过敏"
    outcome = project.json("store", "A guy plays a guitar")
    assert (outcome["status"], outcome["similar"][0]["content"]) == ("stored", "A man is playing the guitar")


def test_a_missing_model_degrades_to_words(project, tmp_path):
    project.log("2026-03-02", "The logo is teal")
    project.run("config", "embedding_model", tmp_path)
    project.run("config", "embedder", "local", code=1)
    done = project.run("search", "logo")
    assert "teal" in done.stdout
    assert "words only" in done.stderr
