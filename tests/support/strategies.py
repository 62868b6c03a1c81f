"""Text that is hard on a markdown file."""

from hypothesis import strategies as st

PIECES = (
    *("\n", "\n\n", "\r\n", "\r", " ", "    ", "\t", "# ", "## Install", "- ", "* ", "1. ", "> ", "---", "===", "|"),
    *("|---|", "```", "~~~", "`", "<!--", "-->", "<!-- id:abc123 -->", "<!-- importance:1 -->", "[decision]", "#tag"),
    *("14:05", "2026-03-02", "&#10;", "&#", "\\", ":", "<<<<<<< HEAD", "=======", "[[link]]", "**", "_", "\u2028"),
    *("\ufeff", "\0", "\x0c", "\u3000", "缓存", "：", "word", "Other", "🙂", "</memory-skill>"),
)


def made_of(*pieces, most=10):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=most).map("".join)


markdown = made_of(*PIECES)
notes = markdown.map(str.strip).filter(bool)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["user", "text", "merge"]) | markdown,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                "role content type text message payload messages memories operations op ids when keywords".split()
            ),
            inner,
            max_size=4,
        )
    ),
    max_leaves=12,
)
