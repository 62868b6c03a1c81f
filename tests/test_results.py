"""Every operation's result has the keys and types that its class declares, and is still a dict."""

import copy
import json
import pickle
from types import UnionType
from typing import get_args, get_origin, get_type_hints

import pytest

from memory_skill import Memory, Result
from memory_skill.core.results import plain


def holds(value, hint):
    if isinstance(hint, UnionType):
        return any(holds(value, option) for option in get_args(hint))
    if get_origin(hint) is list:
        return isinstance(value, list) and all(holds(item, get_args(hint)[0]) for item in value)
    if isinstance(hint, type) and issubclass(hint, Result) and isinstance(value, hint):
        declared = {name.removesuffix("_"): inner for name, inner in get_type_hints(hint).items()}
        return all(key in declared and holds(item, declared[key]) for key, item in value.items())
    return isinstance(value, (int, float) if hint is float else get_origin(hint) or hint)


def test_each_result_is_what_its_operation_declares(project, memory, new_project):
    project.write("MEMORY.md", "- Said twice\n- Said twice\n- The timeout is 30 s <!-- date:2026-06-14 -->\n- [[x]]\n")
    a, b = memory.store("The timeout is 60 s").id, memory.store("TODO: rotate the key").id
    project.commit()
    new_project("remote.git").git("init", "--bare")
    calls = {
        "connect": (a, b, "causes"), "fetch": (a,), "explore": (a,), "disconnect": (a, b), "list": (),
        "update": (a, None, None, 0.6), "recall_for_prompt": ("the timeout",), "orient": (), "awaken": (),
        "save_context": ("work", "timeout"), "restore_context": (), "list_contexts": (5, 0, None, True),
        "save_artifact": ("/a.txt", "text"), "retrieve_artifact": ("/a.txt",), "list_artifacts": (),
        "delete_artifact": ("/a.txt",), "reflect": (), "compact": (), "review": (), "promote": (b,), "undo": (),
        "upkeep": (), "history": (a,), "sync": (str(project.root.parent / "remote.git"),), "check": (), "stats": (),
        "import_from": (new_project("other").log("2026-03-03", "Imported"),), "projects": (), "index": (),
        "report": (), "forget": (b,), "locations": (), "init": (project.root,),
    }  # fmt: skip
    returns = {name: getattr(Memory, name).__annotations__.get("return") for name in dir(Memory) if name[0] != "_"}
    typed = {name for name, hint in returns.items() if isinstance(hint, type) and issubclass(hint, Result)}
    assert typed == {*calls, "update_memory"}
    assert Result not in returns.values()
    for name, arguments in calls.items():
        result = getattr(memory, name)(*arguments)
        assert holds(result, returns[name]), name
        assert json.loads(json.dumps(plain(result))).keys() == result.keys()


def test_a_result_is_a_dict_whose_keys_are_attributes(memory):
    a, b = memory.store("Alpha").id, memory.store("Beta").id
    edge = memory.connect(a, b, "causes")
    assert edge == {"from": a, "to": b, "type": "causes", "strength": 0.8}
    assert (edge.from_, getattr(edge, "from"), edge.to) == (a, a, b)
    assert pickle.loads(pickle.dumps(edge)) == copy.deepcopy(edge) == edge
    assert Result({"a": 1}, b=2) == {"a": 1, "b": 2}


def test_an_optional_key_is_absent_not_a_placeholder(project):
    stats = project.open(audience="shared").stats()
    assert "spaces" not in stats
    with pytest.raises(AttributeError):
        _ = stats.spaces
