"""Whether a short turn only asks to resume, or only takes leave."""

from . import lexicon
from .patterns import simplified
from .prose import has_cue

_LONGEST = 120


def says_only(text: str, *kinds: str) -> bool:
    """It has a word of the first of these lists in RESUME, and no word that is in none of them, but for fillers."""
    if len(text) > _LONGEST or not has_cue(text, "RESUME", kinds[0]):
        return False
    rest = f" {'  '.join(''.join(c if c.isalnum() else ' ' for c in simplified(text).lower()).split())} "
    words = [word for kind in (*kinds, "filler") for word in lexicon.words_of("RESUME", kind)]
    for word in sorted(words, key=len, reverse=True):
        rest = rest.replace(f" {word.replace('_', '  ')} " if word.isascii() else word, "  ")
    return not rest.strip()
