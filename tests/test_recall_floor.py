"""A floor under recall on the project's own set, and proof that each signal of the ranking holds it up."""

import re
import shutil
from hashlib import shake_128
from pathlib import Path
from statistics import mean

import numpy as np
import pytest
import yaml

from memory_skill.search import tuning
from support.project import contents

DATA = Path(__file__).parent / "data" / "recall"
QUESTIONS = yaml.safe_load((DATA / "questions.yaml").read_text("utf-8"))
# Mean reciprocal rank is 0.756 today. When it rises, raise the floor, or losing a signal may stay above it.
FLOOR = 0.7555
TOP = 5

# Each signal, and the value that switches it off.
SIGNALS = {
    **dict.fromkeys(
        """SATURATION LENGTH_NORMALISATION CHARACTER BIGRAM DATE_WORD QUERY_REPEAT CONCEPT_NAMED CONCEPT_TOUCHED TYPO
        COMPLETION LONGER_FORM PREVIOUS PREVIOUS_QUESTION NEXT SECOND_NEIGHBOUR GROUP GROUP_SATURATION
        GROUP_LENGTH_NORMALISATION PERIOD PERIOD_FLOOR SPEAKER TELLS_TIME ASKS SHORT_TURN IMPORTANCE FRESHNESS
        WORD_FEEDBACK VECTOR_FEEDBACK VECTOR_SCALE VECTOR_FLOOR LONG_ENTRY NAMED_DAY CURATED FRAGMENT""".split(),
        0,
    ),
    **dict.fromkeys(["FRAMING_WORD", "GLOBAL_SCOPE", "HISTORY", "UNTRUSTED"], 1),
    "WEAK_WORDS": 1e-9,  # a divisor
}
NOT_SIGNALS = {
    "COMMON_CHARACTER": "a count that bounds the work in a large memory",
    "MOST_TERMS": "a count that bounds the work for a long prompt",
    "PERIOD_DAYS_AFTER": "a time scale of PERIOD",
    "PERIOD_DAYS_BEFORE": "a time scale of PERIOD",
    "FRESHNESS_DAYS": "the time scale of FRESHNESS",
    "FEEDBACK_HITS": "how many hits WORD_FEEDBACK and VECTOR_FEEDBACK read",
    "FEEDBACK_TERMS": "how many terms WORD_FEEDBACK adds",
    "LONG_PROMPT": "the count of words at which WORD_FEEDBACK starts",
}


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


def scores(shop, questions=QUESTIONS):
    """Each question's score. Term scores are cached, so each call opens the memory anew."""
    with shop.open() as by_words, shop.open(embedder=FakeEmbedder()) as with_vectors:
        return {
            question["ask"]: reciprocal_rank(
                (with_vectors if question.get("vectors") else by_words).recall(question["ask"], TOP), question["needs"]
            )
            for question in questions
        }


def test_recall_is_above_the_floor(shop):
    found = scores(shop)
    assert mean(found.values()) >= FLOOR, {ask: score for ask, score in found.items() if score < 1}


@pytest.mark.parametrize("signal", SIGNALS)
def test_recall_falls_under_the_floor_without_a_signal(shop, monkeypatch, signal):
    before = scores(shop, [question for question in QUESTIONS if question.get("leans_on") == signal])
    monkeypatch.setattr(tuning, signal, SIGNALS[signal])
    after = scores(shop)
    assert mean(after.values()) < FLOOR
    assert [ask for ask in before if after[ask] >= before[ask]] == []


def test_every_constant_is_a_signal_or_has_a_reason_not_to_be():
    assert sorted(name for name in vars(tuning) if name.isupper()) == sorted([*SIGNALS, *NOT_SIGNALS])


def test_every_signal_has_a_question():
    assert {question["leans_on"] for question in QUESTIONS if "leans_on" in question} == set(SIGNALS)


def test_each_question_needs_one_entry(shop):
    with shop.open() as memory:
        texts = contents(memory)
    needed = [question["needs"] for question in QUESTIONS if question["needs"]]
    assert [needs for needs in needed if sum(needs in text for text in texts) != 1] == []
