"""Relations between entries."""

import pytest

from memory_skill import InvalidInput, NotFound
from memory_skill.core.vocabulary import RELATIONS
from support.project import TODAY, id_of


@pytest.fixture
def cycle(memory):
    a, b, c = (memory.store(text).id for text in ("Alpha", "Beta", 'Gamma "quoted" --> x'))
    memory.connect(a, b, "causes"), memory.connect(b, c, "supports", 0.4), memory.connect(c, a, "follows", 0.3)
    return a, b, c


def test_every_relation_is_kept_in_the_markdown(project, memory):
    a, b = memory.store("Alpha").id, memory.store("Beta").id
    for relation in RELATIONS:
        memory.connect(a, b, relation, 0.5)
    memory.update(a, "Alpha, reworded")
    memory.index(rebuild=True)
    assert len(memory.fetch(a).relations) == len(RELATIONS) == 24
    assert f"causes:{b}@0.5" in project.read(f"{TODAY}.md")


def test_explore_goes_both_ways_through_cycles_within_its_filters(cycle, memory):
    def reached(**options):
        return {node["id"] for node in memory.explore(cycle[1], **options).nodes}

    assert reached(max_depth=1) == reached(max_depth=10) == set(cycle)
    assert reached(min_strength=0.5) == reached(relationship_types=["causes"]) == set(cycle[:2])


def test_explore_prints_a_tree_or_mermaid(cycle, project):
    assert f"causes → (0.8) {cycle[1]} Beta" in project.run("explore", cycle[0]).stdout
    chart = project.run("explore", cycle[0], "--mermaid").stdout
    assert chart.startswith("flowchart")
    assert (chart.count("-->"), chart.count('"')) == (3, 6)


def test_a_missing_edge_is_an_error(cycle, memory):
    memory.disconnect(*cycle[:2])
    with pytest.raises(NotFound, match="No relation"):
        memory.disconnect(*cycle[:2])


def test_bad_input_lists_what_is_valid_and_writes_nothing(cycle, project, memory):
    before = project.files()
    with pytest.raises(InvalidInput, match="depends_on"):
        memory.connect(*cycle[:2], "likes")
    with pytest.raises(InvalidInput, match="0 to 1"):
        memory.connect(*cycle[:2], "causes", 3)
    with pytest.raises(InvalidInput, match="1 to 10"):
        memory.explore(cycle[0], max_depth=11)
    assert project.files() == before


def test_wikilinks_are_references_and_check_names_dangling_ones(project, memory):
    project.write("Release steps.md", "- Tag, then push\n")
    project.write("MEMORY.md", "- See [[release-steps]]\n- And [[nowhere]]\n- Not `[[code]]`\n")
    (edge,) = memory.fetch(id_of(memory, "See")).relations
    assert (edge["type"], edge["to"]) == ("references", id_of(memory, "Tag"))
    assert [problem["line"] for problem in memory.check().problems] == [2]


@pytest.mark.parametrize(
    ("query", "found_by_words", "found_by_graph", "relation"),
    [
        ("checkout hangs", "Checkout hangs at noon", "Raised the pool to 50", "responds_to"),
        ("why is the ledger append-only", "The ledger is append-only", "Auditors asked for it in March", "causes"),
        ("报表金额不对", "月度报表金额偏小", "汇率任务在周末停跑", "causes"),
        ("release the app", "Release the app with fastlane", "Renew the signing certificate", "prerequisite_for"),
    ],
)
def test_the_graph_finds_what_words_miss(memory, query, found_by_words, found_by_graph, relation):
    memory.store("The logo is teal")
    memory.connect(memory.store(found_by_graph).id, memory.store(found_by_words).id, relation)
    assert [hit.content for hit in memory.recall(query, enable_graph_expansion=False)] == [found_by_words]
    assert [hit.content for hit in memory.recall(query)] == [found_by_words, found_by_graph]
