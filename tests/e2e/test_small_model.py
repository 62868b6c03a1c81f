"""A real, poor model as the gate: no crash, no lost turn, no invented entry.

It needs `transformers` on the PATH: `pip install torch "transformers[serving]" requests pillow`, elsewhere.
"""

import subprocess

import pytest

from memory_skill.files.errorlog import log_path
from memory_skill.text.terms import key_terms
from support.project import contents, eventually, said
from support.server import is_listening

pytestmark = pytest.mark.e2e

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LASTING = ["From now on use poetry, not pip", "以后提交信息都用中文写", "Remember this: staging listens on port 5433"]
PASSING = ["thanks!", "What time is it?"]


@pytest.fixture
def url(program, port):
    command = [program("transformers"), "serve", MODEL, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command) as process:
        try:
            eventually(lambda: is_listening(port), seconds=300)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def test_nothing_is_lost_or_invented(url, project):
    memory = project.open(settings={"llm_model": MODEL, "llm_base_url": url, "llm_timeout": 60})
    for text in LASTING + PASSING:
        print(text, [(outcome.status, outcome.reason) for outcome in memory.capture(said(text), flush=True)])
    assert memory.stats().queued == 0
    assert all(memory.recall(text) for text in LASTING)
    spoken = key_terms(" ".join(LASTING + PASSING) + " the user prefers")
    assert all(key_terms(content) <= spoken for content in contents(memory))
    assert "model's" in log_path().read_text("utf-8"), "the model never answered"
