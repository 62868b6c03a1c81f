"""Every operation's result has the keys and types that its class declares, and is still a dict."""

import copy
import json
import pickle
from types import UnionType
from typing import get_args, get_origin, get_type_hints

import pytest

from memory_skill import Memory, Result
from memory_skill.results import plain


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
        "update": (a, None, None, 0.6), "recall_for_prompt": ("the timeout", "one"), "orient": (), "awaken": (),
        "recall_for_call": (["a.py"],), "recall_for_error": ("Timed out",), "standing_rules": (), "injections": (),
        "save_context": ("work", "timeout"), "restore_context": (), "list_contexts": (5, 0, None, True),
        "save_artifact": ("/a.txt", "text"), "retrieve_artifact": ("/a.txt",), "list_artifacts": (),
        "delete_artifact": ("/a.txt",), "reflect": (), "compact": (), "review": (), "promote": (b,), "undo": (),
        "upkeep": (), "history": (a,), "sync": (str(project.root.parent / "remote.git"),), "check": (), "stats": (),
        "import_from": (new_project("other").log("2026-03-03", "Imported"),), "projects": (), "index": (),
        "report": (), "forget": (b,), "locations": (), "drafts": (), "study": (True,), "init": (project.root,),
            "guards": (), "hold": ("Bash", {"command": "ls"}, "one"),
    }  # fmt: skip
    returns = {name: getattr(Memory, name).__annotations__.get("return") for name in dir(Memory) if name[0] != "_"}
    typed = {name for name, hint in returns.items() if isinstance(hint, type) and issubclass(hint, Result)}
    assert typed == {*calls, "update_memory", "restore"}  # test_vanished.py has what `restore` needs
    assert Result not in returns.values()
    expected = {
        "connect": {"from": a, "to": b}, "fetch": {"content": "The timeout is 60 s"}, "explore": {"start": a},
        "disconnect": {"removed": ["causes"]}, "list": {"total": 6}, "update": {"id": a, "importance": 0.6},
        "awaken": {"files": []}, "save_context": {"name": "work", "replaced": False},
        "restore_context": {"description": "timeout"}, "list_contexts": {"total": 1}, "save_artifact": {"size": 4},
        "retrieve_artifact": {"content": "text"}, "list_artifacts": {"total": 1}, "delete_artifact": {"deleted": True},
        "reflect": {"total": 3}, "compact": {"applied": False}, "review": {"action": "list"},
        "promote": {"applied": True}, "undo": {"action": "promote"}, "upkeep": {"ran": True, "waiting": 1},
        "history": {"id": a, "status": "active"}, "sync": {"pulled": [], "conflicts": []}, "check": {"entries": 6},
        "stats": {"types": {"fact": 5, "task": 1}}, "import_from": {"imported": 1}, "index": {"entries": 7},
        "drafts": {"waiting": 0}, "study": {"studied": 0, "judge": False},
        "report": {"entries": 7}, "forget": {"id": b, "purged": False}, "init": {"folder": str(project.folder)},
    }  # fmt: skip
    results = {}
    for name, arguments in calls.items():
        result = results[name] = getattr(memory, name)(*arguments)
        assert holds(result, returns[name]), name
        assert json.loads(json.dumps(plain(result))).keys() == result.keys()
    assert {name: {key: results[name][key] for key in values} for name, values in expected.items()} == expected
    assert results["recall_for_prompt"].hits[0].id == results["injections"].injections[0].id == a
    assert "The timeout is 60 s" in results["orient"].text
    assert [known["path"] for known in results["projects"].projects] == [str(project.root)]
    assert results["locations"].folders[0] == str(project.folder)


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
