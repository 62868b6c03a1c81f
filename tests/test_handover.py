"""Checkpoints, artifacts, reflection and stats."""

import base64

import pytest

from memory_skill import InvalidInput, NotFound
from memory_skill.files.errorlog import log_path
from memory_skill.hosts.worker import work
from support.project import files_holding, link


def test_a_checkpoint_gathers_its_members_and_names_those_gone(project, memory):
    given, named, found, _ = (memory.store(text).id for text in ("Alpha", "Beta", "Valkey is in", "Unrelated"))
    saved = memory.save_context("缓存/迁移", f"Valkey next, see memory_id: {named}", [given])
    assert saved.memory_ids == [given, named, found]
    assert "缓存/迁移" in memory.load().text
    memory.forget(named)
    restored = project.open(agent="other").restore_context(saved.id)
    assert ([hit.id for hit in restored.memories], restored.missing) == ([given, found], [named])
    with pytest.raises(NotFound, match="缓存/迁移"):
        memory.restore_context("other")


def test_checkpoints_are_paged_and_filtered(memory):
    for name in ("api-1", "api-2", "ui"):
        memory.save_context(name, f"About {name}")
    page = memory.list_contexts(1, name_pattern="api", include_descriptions=True)
    assert (page.total, page.has_more, page.contexts[0]["description"]) == (2, True, "About api-2")


def test_text_and_binary_artifacts_are_ordinary_files(project, memory):
    known, image = memory.store("The build broke").id, bytes(range(256))
    memory.save_artifact("/logs/构建.md", "- 第一行\r\n", memory_ids=[known])
    memory.save_artifact("/shot.png", base64.b64encode(image).decode(), "image/png")
    assert (project.folder / "artifacts/shot.png").read_bytes() == image
    assert base64.b64decode(memory.retrieve_artifact("/shot.png").content) == image
    assert memory.retrieve_artifact("/logs/构建.md").content == "- 第一行\r\n"
    assert [item["path"] for item in memory.list_artifacts("/logs").artifacts] == memory.fetch(known).artifacts
    assert memory.recall("第一行") == []
    memory.delete_artifact("/logs/构建.md")
    assert memory.fetch(known).artifacts == []


@pytest.mark.parametrize(
    "path", ["a.txt", "/", "/../a", "/a/../../b", "/..\\a", "/C:/a", "//host/a", "/CON", "/a:stream", "/a.", "/out/a"]
)
def test_no_path_leaves_the_folder(project, memory, tmp_path, path):
    (project.folder / "artifacts").mkdir(parents=True)
    if path == "/out/a":
        link(project.folder / "artifacts" / "out", tmp_path)
    for operation in (lambda name: memory.save_artifact(name, "x"), memory.retrieve_artifact, memory.delete_artifact):
        with pytest.raises(InvalidInput):
            operation(path)
    assert not (tmp_path / "a").exists()


@pytest.fixture
def fortnight(project, memory):
    project.log("2026-06-03", "Export is slow", "Export needs an index", "The queue is RabbitMQ")
    project.log("2026-06-12", "Webhook retries added", "Webhook signatures checked", "TODO: rotate the webhook")
    memory.store("moved the queue to Kafka", supersedes=memory.recall("RabbitMQ")[0].id)
    memory.connect(memory.store("timeout is 30 s").id, memory.store("timeout is 60 s").id, "contradicts")


def test_reflection_needs_no_model(fortnight, memory):
    week = memory.reflect("week")
    assert (week.topics[0]["topic"], week.topics[0]["trend"], week.faded_topics) == ("webhook", "new", ["export"])
    assert [item["content"] for item in week.superseded] == ["The queue is RabbitMQ"]
    assert [item["content"] for item in week.open_tasks] == ["TODO: rotate the webhook"]
    assert (len(week.contradictions), week.total, week.narrative) == (1, 6, None)


def test_a_model_adds_a_narrative(model, fortnight, memory):
    model.replies = ['{"paragraphs": ["A week of webhooks."]}', (500, "down")]
    assert memory.reflect("week").narrative == "A week of webhooks."
    assert memory.reflect("week").total == 6
    assert "no narrative" in memory.notices()[0]


def test_stats_give_headroom_and_what_waits(project, memory):
    project.write("MEMORY.md", "- 重复的一句话\n" * 2)
    memory.compact()
    stats = memory.stats()
    assert (stats.entries, stats.proposals, stats.spaces[0]["headroom"]) == (2, 1, 8000 - 18)


def test_with_auto_capture_off_a_conversation_leaves_no_trace(project, memory, tmp_path):
    project.write("config.yaml", "auto_capture: false\n")
    rule = "From now on, always send the invoices to Zanzibar"
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "cwd": str(project.root), "prompt": rule}
    project.run("hook", "claude-code", stdin=event)
    for flush in (False, True):
        work({"root": project.root, "host": "claude-code", "conversation": "one", "prompt": rule, "flush": flush})
    assert (files_holding(tmp_path, "Zanzibar"), memory.list_contexts().total) == ([], 0)
    assert not log_path().exists()


def test_topics_are_the_tasks_of_a_log_and_old_to_dos_are_not_open(project, memory):
    project.log("2026-03-02", "TODO: renew the certificate")
    project.write(
        "2026-06-14.md", "## 14:05 侧边栏改版（第二轮）\n\n- 修复宽度\n- 修复间距\n\n## 待办\n\n- 补上深色主题\n"
    )
    week = memory.reflect("week")
    assert (week.topics[0].topic, [task.content for task in week.open_tasks]) == ("侧边栏改版", ["补上深色主题"])


@pytest.mark.parametrize(
    ("task", "later", "is_open"),
    [
        ("TODO: fix the flaky login test", "Fixed the flaky login test", False),
        ("[ ] Rotate the webhook key", "[x] Rotate the webhook key", False),
        ("待办：修复导出乱码", "已修复导出乱码", False),
        ("TODO: fix the flaky login test", "Fixed the flaky export test's timeout", True),
        ("TODO: fix the flaky login test", "Fixed the build, but not the flaky login test", True),
        ("TODO: fix the flaky login test", "The flaky login test failed again", True),
    ],
)
def test_a_task_is_open_until_a_later_log_reports_it_done(project, memory, task, later, is_open):
    project.log("2026-06-10", task)
    project.log("2026-06-12", later)
    assert len(memory.reflect("week").open_tasks) == is_open


def test_chinese_topics_are_whole_words(project, memory):
    project.log("2026-06-03", "修改以后，消息队列积压", "消息队列扩容，修改了权限")
    project.log("2026-06-12", "优惠券过期不能用", "优惠券叠加有问题", "退款时退回优惠券，这个问题待查")
    week = memory.reflect("week")
    assert ([(topic.topic, topic.count) for topic in week.topics], week.faded_topics) == (
        [("优惠券", 3)],
        ["消息队列"],
    )


def test_an_attempt_that_was_reverted_leaves_its_task_open(project, memory):
    project.log("2026-06-10", "[ ] Add rate limiting to the login endpoint")
    project.log("2026-06-12", "Tried to add rate limiting to the login endpoint, but reverted it.")
    assert len(memory.reflect("week").open_tasks) == 1
