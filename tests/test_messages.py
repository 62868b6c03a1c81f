"""The interface in Chinese: the catalogue, the templates, and what must not depend on the language."""

import ast
import io
import json
import re
import shutil
import subprocess
import sys
from string import Formatter

import messages as script
import pytest
import skills_ref

from memory_skill import Memory, messages
from memory_skill.cli.commands import COMMANDS
from memory_skill.cli.main import main
from memory_skill.core.errors import InvalidInput
from memory_skill.files.paths import model_prompt, template
from memory_skill.files.state import State
from memory_skill.toolset import TOOLS
from support.project import COMMAND, lift_all, said, user_config

each_code = pytest.mark.parametrize("code", messages.TRANSLATED)


@pytest.fixture
def speak(monkeypatch):
    return lambda code: monkeypatch.setenv("LANGUAGE", code)


@each_code
def test_no_message_is_missing_or_stale(code):
    """`python scripts/messages.py` mends the catalogue and names what to translate."""
    entries = script.read(code)
    assert {(entry.msgctxt, entry.msgid) for entry in entries if entry.msgstr} == script.wanted()
    compiled = {key: text for key, text in messages.catalogue(code).items() if key}
    assert compiled == {entry.msgid_with_context: entry.msgstr for entry in entries}


@each_code
def test_a_translation_takes_the_same_values(code):
    def fields(text):
        if "%" in text and (found := re.findall(r"%(?:\(\w+\))?[sr]", text)):  # argparse's
            return sorted(found)
        parts = [part for part in Formatter().parse(text) if part[1] is not None]
        return {(name or str(number), form, way) for number, (_, name, form, way) in enumerate(parts)}

    assert [entry.msgid for entry in script.read(code) if fields(entry.msgid) != fields(entry.msgstr)] == []


def test_no_error_or_reason_is_written_outside_the_catalogue():
    def words(node):
        if isinstance(node, ast.Constant):
            return re.findall(r"[A-Z][a-z]+ |[a-z]+ [a-z]+ ", str(node.value))
        return [] if isinstance(node, ast.Call) else [w for child in ast.iter_child_nodes(node) for w in words(child)]

    errors = {name for name, value in vars(sys.modules[InvalidInput.__module__]).items() if isinstance(value, type)}
    found = []
    for path in (path for path in script.PACKAGE.rglob("*.py") if path.parent.name != "text"):
        for call in (node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Call)):
            shown = [each.value for each in call.keywords if each.arg in ("reason", "message", "detail")]
            if getattr(call.func, "id", "") in errors or getattr(call.func, "attr", "") in ("notify", "warn"):
                shown += call.args
            found += [f"{path.name}:{call.lineno}" for node in shown if words(node)]
    assert found == []


@pytest.mark.parametrize(("code", "is_loaded"), [("en", False), ("zh", True)])
def test_the_catalogue_is_loaded_only_when_needed(project, speak, code, is_loaded):
    speak(code)
    spy = "import sys; sys.addaudithook(lambda name, values: name == 'open' and print(values[0], file=sys.stderr))"
    run = f"{spy}; from memory_skill.cli.main import run; run()"
    done = subprocess.run([COMMAND[0], "-c", run, "store", "Use uv"], cwd=project.root, capture_output=True, check=True)
    assert (b"zh.json" in done.stderr) == is_loaded


def test_the_setting_wins_over_the_locale(project, speak, capsys):
    speak("zh_TW.UTF-8")
    main(["--help"])
    assert "用法" in capsys.readouterr().out
    user_config("language: en\n")
    main(["--help"])
    assert "usage" in capsys.readouterr().out


# Every command that ends by itself, and some mistakes, on a memory that holds no English.
WRITES = """init --example; store 缓存改用另一种 --supersedes k3x9q2ab; store 端口是8080; store 端口是9090;
store 端口是9090; store 密码是Xk9mQ2vLp7Zr4; update m7p2w4cd --importance 0.9; connect k3x9q2ab m7p2w4cd causes;
capture --flush; judge; context save 交接 --description 缓存; artifact save /1.txt 内容; forget t5h8n1ef; undo;
install workbuddy --no-model"""
READS = """load; list --include-history; recall 缓存 --explain; search 缓存; recall 2026 --conversations;
fetch m7p2w4cd; stats; check; awaken; explore k3x9q2ab; history; history k3x9q2ab; drafts; compact;
study --dry-run; study; guards;
compact --candidates; review; context list; context restore; artifact list; artifact retrieve /1.txt; reflect;
forget --query 端口; projects; index; config; token list; doctor; store 端口是9090; judge; fetch 错;
store 一条 --type 错; config language 错"""
ENDINGS = """compact --apply; review accept --all; promote m7p2w4cd; disconnect k3x9q2ab m7p2w4cd;
artifact delete /1.txt; report; import 2026-03-04.md; sync --remote ../remote.git; uninstall workbuddy; list --limit 错;
recal; install 错; restore"""
INPUTS = {"capture": said("我觉得还是选 2026 版吧，因为运维简单", "好的"), "judge": [{"id": "错", "keep": True}]}


@pytest.fixture
def run_all(project, monkeypatch, capsys):
    def run(commands, *flags):
        for words in map(str.split, commands.split(";")):
            data = json.dumps(INPUTS.get(words[0])).encode()
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
            main([*words, *flags])
            yield " ".join(words), capsys.readouterr()

    monkeypatch.chdir(project.root)
    return run


def english_in(text):
    """Two English words in a row, or one that opens a sentence, outside what is typed or is a name."""
    typed = r"`[^`\n]*`|memory-skill(?: [!-~]+)*|<!--.*?-->|\S*[/\\]\S*|Claude Code|npm install"
    return re.findall(r"\b[A-Za-z]{2,} [a-z]{2,}\b|\b[A-Z][a-z]+ [a-z\d]", re.sub(typed, "…", text))


def shape(value, key=""):
    if isinstance(value, dict):
        return {name: shape(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [shape(each, key) for each in value]
    return value if key in ("id", "status", "kind", "type", "action", "origin", "trend", "name") else type(value)


def test_commands_speak_no_english_and_keep_their_keys_and_statuses(project, speak, run_all):
    speak("zh")
    outputs = [*run_all(WRITES)]
    project.write("2026-02-30.md", "- 日期有误的一篇\n")
    project.write("/2026-03-04.md", "- 别处的一条\n")
    outputs += run_all(READS)

    shapes = {}
    for code in ("en", "zh"):
        speak(code)
        shapes[code] = {words: shape(json.loads(output.out)) for words, output in run_all(READS, "--json")}
    assert shapes["en"] == shapes["zh"]

    project.git("init", "-q", "--bare", "../remote.git")
    outputs += run_all(ENDINGS)
    unswept = {name for name in COMMANDS if not any(words.startswith(name) for words, _ in outputs)}
    assert unswept == {"hook", "mcp", "watch", "completion", "open"}
    outputs += run_all(";".join(COMMANDS), "--help")
    assert {words: found for words, output in outputs if (found := english_in(output.out + output.err))} == {}
    assert english_in("已记住：Supersedes k3x9q2ab.")


def test_usage_is_one_line_and_marks_what_may_be_left_out(speak, capsys):
    speak("zh")
    main(["token", "--help"])
    assert capsys.readouterr().out.startswith("用法：memory-skill token ACTION [NAME] [选项]\n\n")


def test_a_tools_error_is_translated(memory, speak):
    speak("zh")
    with pytest.raises(InvalidInput, match="缺少参数 content"):
        TOOLS["store"].call(memory, {})


@pytest.mark.parametrize("locale", ["en", "zh"])
@pytest.mark.parametrize(
    ("text", "added", "headings"),
    [
        ("# 记忆\n\n## 纠正\n\n- 别再用 `pip install`\n", "We chose NATS", ["纠正", "决策", "经验教训"]),
        ("# 项目笔记\n\n## 部署\n\n- 每周三发版\n", "We chose NATS", ["部署", "决策", "经验教训"]),
        (
            "# Memory\n\n## Corrections\n\n- 别再手改锁文件了\n",
            "队列选了 NATS",
            ["Corrections", "Decisions", "Lessons"],
        ),
    ],
)
def test_a_new_heading_follows_its_file(project, memory, speak, locale, text, added, headings):
    speak(locale)
    project.write("MEMORY.md", text)
    memory.store(added, memory_type="decision", long_term=True)
    memory.store("Retry only with jitter" if added.isascii() else "重试必须加随机抖动", memory_type="lesson")
    lift_all(memory)
    assert re.findall("(?m)^## (.*)", project.read("MEMORY.md")) == headings


@pytest.mark.parametrize(
    ("locale", "note", "heading"),
    [
        ("zh", "", "## 决策"),
        ("en", "", "## Decisions"),
        ("en", "每周三发版", "## 决策"),
        ("zh", "Ship it", "## Decisions"),
    ],
)
def test_starter_files_follow_the_notes_or_else_the_user(project, speak, locale, note, heading):
    speak(locale)
    if note:
        project.log("2026-06-14", note)
    Memory.init(project.root)
    assert heading in project.read("MEMORY.md")
    assert project.open().awaken().files == []


@each_code
def test_a_translated_template_names_the_same_commands_and_keys(code, tmp_path):
    def names(path):
        return set(re.findall(r'(?m)--[a-z-]+|(?:^|`)memory-skill [a-z]+|"[a-z_]+"', path.read_text("utf-8")))

    folder = template(code)
    for name in ("workbuddy-memory/SKILL.md", "prompts/compact.md", "prompts/drafts.md"):
        assert names(folder / name) == names(template(name))
    assert skills_ref.validate(shutil.copytree(folder / "workbuddy-memory", tmp_path / "workbuddy-memory")) == []


def test_a_models_prompt_is_the_same_in_any_locale(speak):
    speak("zh")
    assert model_prompt("compact") == template("prompts/compact.md").read_text("utf-8")


def test_the_skill_is_ours_in_either_language(project, speak, capsys):
    def run(code, *words):
        speak(code)
        main([*words, "--root", str(project.root), "--json"])
        return json.loads(capsys.readouterr().out)

    Memory.init(project.root)
    before = project.files()
    run("en", "install", "codebuddy", "--no-model")
    (skill,) = project.root.rglob("SKILL.md")
    assert ["还没触发过" in check["detail"] for check in run("zh", "doctor")["checks"] if check["name"] == "hooks"] == [
        True
    ]
    assert [change["path"] for change in run("zh", "install", "codebuddy", "--no-model")["changes"]] == [str(skill)]
    assert "# 记忆" in skill.read_text("utf-8")
    State().put("installs", {"": None})  # so that only its content shows whose it is
    run("en", "uninstall", "codebuddy")
    assert not skill.exists()
    assert before.items() <= project.files().items()


def test_a_problem_is_told_in_the_language_of_whoever_checks(project, speak):
    project.write("2026-02-30.md", "- A note\n")
    project.write("config.yaml", "budget: lots\n")
    for code in ("en", "zh", "en"):
        speak(code)
        with project.open() as memory:
            assert [problem.message.isascii() for problem in memory.check().problems] == [code == "en"] * 2


def test_a_message_can_be_given_in_another_language_than_the_users(speak):
    speak("zh")
    assert [messages.tr("by {}", "Ann", language=code) for code in ("en", "zh", "de")] == [
        "by Ann",
        "Ann 所记",
        "by Ann",
    ]
