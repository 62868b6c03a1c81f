"""Settings files get the same care as memory files."""

import pytest

from support.project import user_config


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbfbudget: 900\n",
        b"# mine\r\nbudget: 900\r\n",
        "budget: 900 # 预算\n".encode("utf-16"),
        "budget: 900 # 预算\n".encode("gbk"),
        b'---\nBudget: "900"',
    ],
)
def test_variants(project, data):
    project.write("config.yaml", data)
    assert project.open().load().budget == 900
    assert project.open().check().problems == []


@pytest.mark.parametrize(
    ("line", "advice"),
    [("bugdet: 900", "Did you mean 'budget'"), ("top_k: many", "whole number"), ("top_k: [1]", "single value")],
)
def test_a_bad_line_is_named_and_the_others_hold(project, line, advice):
    path = user_config(f"budget: 800\n{line}\n")
    (problem,) = project.open().check().problems
    assert (problem["path"], problem["line"]) == (str(path), 2)
    assert advice in problem["message"]
    assert project.open().load().budget == 800


def test_a_file_that_is_not_yaml_is_named(project):
    project.write("config.yaml", "budget: [\n")
    assert "ignored" in project.open().check().problems[0]["message"]


def test_a_project_cannot_reach_beyond_itself(project, server):
    keys = f"llm_model: m\nllm_base_url: {server.url}\nembedder: openai\nfollow_symlinks: yes\ngit_commit: yes\n"
    project.write("config.yaml", keys + "auto_compact: lossless\n")
    memory = project.open()
    memory.capture([{"role": "user", "content": "Always use tabs"}])
    assert server.requests == []
    assert [problem["line"] for problem in memory.check().problems] == [1, 2, 3, 4, 5, 6]


def test_nothing_is_sent_until_a_model_is_named(memory, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    assert memory.capture([{"role": "user", "content": "Always use tabs"}])[0].status == "stored"
    assert server.requests == []


def test_a_running_process_notices_new_settings(project, memory):
    user_config("budget: 700\n")
    assert memory.load().budget == 700
    project.write("config.yaml", "budget: 1200\n")
    assert memory.load().budget == 1200


def test_the_config_command_keeps_comments_and_hides_keys(project):
    path = user_config("# mine\nbudget: 700\n")
    project.run("config", "budget", "900")
    shown = project.run("config", "llm_api_key", "-", stdin="abc123\n").stdout
    assert path.read_text("utf-8") == "# mine\nbudget: 900\nllm_api_key: abc123\n"
    assert "abc123" not in shown + project.run("config").stdout


@pytest.mark.parametrize("key", ["auto_capture", "keep_conversations", "auto_recall", "create_daily_log"])
def test_a_project_can_switch_off_but_not_back_on(project, key):
    project.write("config.yaml", f"{key}: false\n")
    user_config(f"{key}: true\n")
    assert getattr(project.open().settings(), key) is False
    project.write("config.yaml", f"{key}: true\n")
    user_config(f"{key}: false\n")
    assert getattr(project.open().settings(), key) is False


@pytest.mark.parametrize("in_project", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "auto_capture: false\nbudget:6000\n",
        "auto_capture: false\n\tbudget: 6000\n",
        "budget: 6000auto_capture: false\n",
        "budget:\n  auto_capture: false\n",
        "<<<<<<< HEAD\nauto_capture: false\n=======\nauto_capture: true\n>>>>>>> main\n",
        "auto_capture:false\n",
        "auto_capture = false\n",
        "auto_capture：false\n",
        "auto_capture: flase\n",
        "auto_capture: 关闭\n",
        "auto_capture:\n",
        "auto capture: disabled\n",
        "autoCaptrue: false\n",
        "recording: off\n",
        "自动记录：关闭\n",
        "auto_capture: false\nauto_capture: true\n",
        "budget: 900\nllm_extra_body:\n  auto_capture: false\n",
        pytest.param("# a comment\n" * 6000 + "auto_capture: false\n", id="too long"),
    ],
)
def test_a_slip_never_resumes_recording(project, text, in_project):
    project.write("config.yaml", text) if in_project else user_config(text)
    memory = project.open()
    assert (memory.settings().auto_capture, memory.settings().auto_recall) == (False, True)
    assert "auto_capture: false" in memory.check().problems[0].message


@pytest.mark.parametrize("text", ["budget:6000\n", "bugdet: 900\n# auto_capture: false\n", "git_comit: false\n"])
def test_a_slip_that_is_no_opt_out_leaves_recording_on(project, text):
    user_config(text)
    settings = project.open().settings()
    assert settings.auto_capture and settings.keep_conversations


def test_a_file_that_cannot_be_read_stops_recording(project):
    (project.folder / "config.yaml").mkdir(parents=True)
    settings = project.open().settings()
    assert not (settings.auto_capture or settings.keep_conversations)


def test_a_slip_in_the_endpoint_sends_nothing_to_another_model(project):
    user_config("llm_model: local\nllm_baseurl: http://127.0.0.1:11434/v1\n")
    settings = project.open().settings()
    assert (settings.llm_model, settings.model_calls_per_day) == ("", 0)


def test_an_opt_out_holds_when_a_host_adds_a_second_layout(project):
    project.write("/.claude/memory/config.yaml", "auto_capture: false\n")
    project.log("2026-03-02", "A host's log")
    assert project.open().settings().auto_capture is False


def test_only_the_user_can_switch_on_what_is_off_by_default(project):
    project.write("config.yaml", "capture_scripted: true\n")
    assert project.open().settings().capture_scripted is False
    project.run("config", "capture_scripted", "true")
    assert project.open().settings().capture_scripted is True
