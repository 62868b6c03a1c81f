"""YAML from files that nobody vouches for."""

import yaml

from ..core import limits
from ..messages import tr


class BadYaml(Exception):
    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


def load_mapping(text: str) -> dict[str, object]:
    """A mapping whose scalars all stay strings, so that `1.10` and `no` mean what they say."""
    if len(text.encode("utf-8", "replace")) > limits.FRONTMATTER_BYTES:
        raise BadYaml(tr("it is larger than 64 KB"))
    try:
        value = yaml.load(text, Loader=yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        raise BadYaml(str(error.problem), error.problem_mark.line + 1 if error.problem_mark else 1) from None
    except (yaml.YAMLError, RecursionError, ValueError):
        raise BadYaml(tr("it is not valid YAML")) from None
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise BadYaml(tr("it is not a list of `key: value` lines"))
    _refuse_expansion(value)
    return value


def _refuse_expansion(value: object) -> None:
    """Aliases share nodes, so a few lines can stand for gigabytes."""
    room, pending = limits.FRONTMATTER_BYTES, [value]
    while pending:
        node = pending.pop()
        room -= len(node) if isinstance(node, str | list | dict) else 1
        if room < 0:
            raise BadYaml(tr("its aliases expand beyond 64 KB"))
        if isinstance(node, dict):
            pending += [*node, *node.values()]
        elif isinstance(node, list):
            pending += node
