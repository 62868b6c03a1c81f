"""A walk of the graph as a tree or a Mermaid flowchart."""

from ..messages import tr
from ..results import Walk
from .terminal import style


def tree(walk: Walk) -> str:
    nodes = {node.id: node for node in walk.nodes}
    unused = list(walk.edges)
    lines = [f"{style(walk.start, 'cyan')} {nodes[walk.start].preview}"]
    drawn = {walk.start}

    def branch(node_id: str, indent: str) -> None:
        edges = [edge for edge in unused if node_id in (edge.from_, edge.to)]
        for edge in edges:
            unused.remove(edge)
        for edge in edges:
            outgoing = edge.from_ == node_id
            other = edge.to if outgoing else edge.from_
            last, is_child = edge is edges[-1], other not in drawn and nodes[other].depth > nodes[node_id].depth
            arrow = f"{edge.type} →" if outgoing else f"← {edge.type}"
            lines.append(
                f"{indent}{'└─' if last else '├─'} {arrow} ({edge.strength:g}) {style(other, 'cyan')}"
                f" {nodes[other].preview if is_child else '↺'}"
            )
            if is_child:
                drawn.add(other)
                branch(other, indent + ("   " if last else "│  "))

    branch(walk.start, "")
    return "\n".join([*lines, tr("… more; lower --max-depth or filter the relations.")] if walk.truncated else lines)


def mermaid(walk: Walk) -> str:
    def label(text: str) -> str:
        return "".join(c if c.isalnum() or c in " .,…" else f"#{ord(c)};" for c in text)

    names = {node.id: f"n{number}" for number, node in enumerate(walk.nodes)}
    nodes = [f'  {names[node.id]}["{label(node.id)}: {label(node.preview)}"]' for node in walk.nodes]
    edges = [f"  {names[edge.from_]} -->|{edge.type}| {names[edge.to]}" for edge in walk.edges]
    return "\n".join(["flowchart LR", *nodes, *edges])
