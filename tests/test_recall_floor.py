"""A floor under recall on the project's own set."""

import re
import shutil
from hashlib import shake_128
from pathlib import Path
from statistics import mean

import numpy as np
import pytest
import yaml

from support.project import contents

DATA = Path(__file__).parent / "data" / "recall"
QUESTIONS = yaml.safe_load((DATA / "questions.yaml").read_text("utf-8"))
FLOOR = 0.74  # mean reciprocal rank
TOP = 5


class FakeEmbedder:
    """An axis for each line of meanings.txt, and noise, since a real model gives unrelated texts small cosines too."""

    name, remote = "meanings", False

    def __init__(self):
        lines = (DATA / "meanings.txt").read_text("utf-8").splitlines()
        self.meanings = [re.compile(f"(?i)(?<![a-z])(?:{'|'.join(line.split())})") for line in lines]

    def embed(self, texts):
        return np.array([self.vector(text) for text in texts], dtype=np.float32)

    def vector(self, text):
        bits = np.unpackbits(np.frombuffer(shake_128(text.encode()).digest(128), dtype=np.uint8))
        noise = (2.0 * bits - 1) / len(bits) ** 0.5
        return [*(bool(meaning.search(text)) for meaning in self.meanings), *noise]


@pytest.fixture
def shop(project, home):
    shutil.copytree(DATA / "project", project.folder)
    shutil.copytree(DATA / "global", home / ".workbuddy")
    return project


def reciprocal_rank(hits, needs):
    # A weight of 0 still lists the entries that it would have scored.
    hits = [hit for hit in hits if hit.score > 0]
    if needs is None:
        return float(not hits)
    return next((1 / rank for rank, hit in enumerate(hits, 1) if needs in hit.content), 0.0)


def scores(shop):
    """Each question's score."""
    with shop.open() as by_words, shop.open(embedder=FakeEmbedder()) as with_vectors:
        return {
            question["ask"]: reciprocal_rank(
                (with_vectors if question.get("vectors") else by_words).recall(question["ask"], TOP), question["needs"]
            )
            for question in QUESTIONS
        }


def test_recall_is_above_the_floor(shop):
    found = scores(shop)
    assert mean(found.values()) >= FLOOR, {ask: score for ask, score in found.items() if score < 1}


def test_each_question_needs_one_entry(shop):
    with shop.open() as memory:
        texts = contents(memory)
    needed = [question["needs"] for question in QUESTIONS if question["needs"]]
    assert [needs for needs in needed if sum(needs in text for text in texts) != 1] == []
