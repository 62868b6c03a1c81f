"""The share of secrets that are caught, and of harmless texts that are wrongly redacted.

The corpus is model-written and model-labelled, and every value in it is made up. A row is {"text", "secret", "kind"},
with a null secret for harmless text. So that no scanner trips on the repository, a slot such as {alnum:32} stands for
random characters, the same in a row's text and in its secret.
"""

import argparse
import json
import random
import re
import string
from collections.abc import Iterator
from pathlib import Path

from memory_skill.text.secrets import find_secrets, masked

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "hex": "0123456789abcdef",
    "digits": string.digits,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "alpha": string.ascii_letters,
    "b64": ALNUM + "+/",
    "url": ALNUM + "-_",
}
SLOT = re.compile(rf"\{{({'|'.join(ALPHABETS)}):(\d+)\}}")


def fill(text: str, seed: object) -> str:
    return SLOT.sub(
        lambda slot: "".join(random.Random(f"{seed}{slot[0]}").choices(ALPHABETS[slot[1]], k=int(slot[2]))), text
    )


def rows(path: Path, seed: int = 0) -> Iterator[tuple[str, str | None, str]]:
    for number, row in enumerate(map(json.loads, path.read_text("utf-8").splitlines())):
        yield fill(row["text"], (seed, number)), row["secret"] and fill(row["secret"], (seed, number)), row["kind"]


def is_right(text: str, secret: str | None) -> bool:
    """A secret is caught when no character of it is left in the place where it stood. Other text must not change."""
    if not secret:
        return masked(text) == text
    if secret not in text:
        raise ValueError(f"{secret!r} is not in {text!r}")
    spans = find_secrets(text)
    places = (place.span() for place in re.finditer(re.escape(secret), text))
    return secret not in masked(text) and any(a <= start and end <= b for start, end in places for a, b, _ in spans)


def score(path: Path, show_errors: bool, seed: int) -> None:
    secret_rows, harmless_rows = [], []
    for text, secret, kind in rows(path, seed):
        right = is_right(text, secret)
        (secret_rows if secret else harmless_rows).append(right)
        if show_errors and not right:
            print(f"  {'missed' if secret else 'redacted'} {kind}: {text!r} -> {masked(text)!r}")
    caught, wrongly = sum(secret_rows), harmless_rows.count(False)
    print(
        f"{path.stem}: caught {caught / max(1, len(secret_rows)):.3f} ({caught}/{len(secret_rows)}),"
        f" wrongly redacted {wrongly / max(1, len(harmless_rows)):.3f} ({wrongly}/{len(harmless_rows)})"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    corpora = sorted(Path(__file__).with_name("data").glob("secrets-*.jsonl"))
    parser.add_argument("files", nargs="*", type=Path, default=corpora)
    parser.add_argument("--errors", action="store_true", help="print the misjudged rows")
    parser.add_argument("--seed", type=int, default=0, help="fill the slots with other characters")
    arguments = parser.parse_args()
    for file in arguments.files:
        score(file, arguments.errors, arguments.seed)
