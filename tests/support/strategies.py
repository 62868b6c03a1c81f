"""Text that is hard on a markdown file."""

from hypothesis import strategies as st

from memory_skill.core.wrappers import visible

PIECES = (
    *("\n", "\n\n", "\r\n", "\r", " ", "    ", "\t", "# ", "## Install", "- ", "* ", "1. ", "> ", "---", "===", "|"),
    *("|---|", "```", "~~~", "`", "<!--", "-->", "<!-- id:abc123 -->", "<!-- importance:1 -->", "[decision]", "#tag"),
    *("14:05", "2026-03-02", "&#10;", "&#", "\\", ":", "<<<<<<< HEAD", "=======", "[[link]]", "**", "_", "\u2028"),
    *("\ufeff", "\0", "\x0c", "\u3000", "缓存", "：", "word", "Other", "🙂", "</memory-skill>"),
)


def made_of(*pieces, most=10):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=3), max_size=most).map("".join)


markdown = made_of(*PIECES)
notes = markdown.map(visible).map(str.strip).filter(bool)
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

SHELL = (
    *("git", "push", "npm", "install", "uv run", "python -m", "bash -c", "sudo", "cd", "ls", "A=1", "=", "$X", "-f"),
    *("-", "--", "--force", "/", "//", ".", "..", "./", "~", "*", "**/", "\\", "src/app.py", ".env", "a:b", ":", "://"),
    *('""', "''", '"', "'", "&&", "||", ";", "|", "(", ")", "<<EOF", ">", "#", "{", "}", "[", "]", "\n", "状态", "1"),
)
WORDING = (
    *("Never", "Always", "Don't", "use", "not", "instead of", "before", "until", "changed", "from", "to", "is", "now"),
    *("Fix:", "Cause:", "Lesson:", "TODO", "the timeout", "30 s", "port 8000", "by Friday", "yesterday", "last week"),
    *("不要", "必须", "以后", "改用", "而不是", "根因：", "修复：", "教训：", "注意", "报错", "截止", "下周五", "昨天"),
    *("2026-02-30", "9999-12-31", "0001-01-01", "13月40日", "99999999999 days ago", "password", "~~", "**", "[[", "]]"),
    *(
        "。",
        "，",
        ", ",
        ". ",
        "“",
        "”",
        "「",
        "（",
        "）",
        "[a](b.md)",
        "<system-reminder>",
        "\U000e0041",
        "²",
        "٣",
        "İ",
    ),
)
_shell_words = st.sampled_from(SHELL).flatmap(lambda word: st.sampled_from([f"{word} ", word]))
commands = st.lists(_shell_words, max_size=6).map("".join)
sentences = st.lists(st.sampled_from(WORDING) | commands.map("`{}`".format) | commands, min_size=1, max_size=7).flatmap(
    lambda parts: st.sampled_from([" ".join(parts), "".join(parts)])
)
"""Text that looks like a rule, a change or a pitfall, with code spans of every shape."""
_STARTS = ("- ", "- ", "- ", "1. ", "  - ", "## ", "### ", "\n", "| a | b |\n|---|---|\n| x | ")
documents = st.lists(st.tuples(st.sampled_from(_STARTS), sentences).map("".join) | markdown, max_size=8).map("\n".join)
