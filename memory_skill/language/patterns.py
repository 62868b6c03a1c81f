"""Regular expressions compiled on first use, because compiling them all would double a hook's start-up time."""

from __future__ import annotations

import re

TYPE_CHECKING = False

# Pieces that the languages' patterns share.
HAN = "\u3400-\u9fff"
YEAR = r"(?:19|20)\d\d"
PHRASE = r"[^,;。]{1,50}?"
CLAUSE_START = r"(?:^|[.;:!,—] |[。；：，！]|\*\*)"
IDENTIFIER = r"`?[A-Za-z][A-Za-z0-9]{0,30}(?:[_.-][A-Za-z0-9]{1,30}){1,5}`?"

if TYPE_CHECKING:

    def lazy(pattern: str, flags: int = 0) -> re.Pattern[str]: ...

else:

    class lazy:
        def __init__(self, pattern: str, flags: int = 0) -> None:
            self._source = (pattern, flags)

        def __getattr__(self, name: str) -> object:
            method = getattr(re.compile(*self._source), name)
            setattr(self, name, method)
            return method
