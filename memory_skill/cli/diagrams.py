"""A walk of the graph as a tree or a Mermaid flowchart."""

from __future__ import annotations

from ..core.results import Json
from .terminal import style


def tree(result: Json) -> str:
    nodes = {node["id"]: node for node in result["nodes"]}
    unused = list(result["edges"])
    lines = [f"{style(result['start'], 'cyan')} {nodes[result['start']]['preview']}"]
    drawn = {result["start"]}

    def branch(node_id: str, indent: str) -> None:
        edges = [edge for edge in unused if node_id in (edge["from"], edge["to"])]
        for edge in edges:
            unused.remove(edge)
        for edge in edges:
            outgoing = edge["from"] == node_id
            other = edge["to"] if outgoing else edge["from"]
            last, is_child = edge is edges[-1], other not in drawn and nodes[other]["depth"] > nodes[node_id]["depth"]
            arrow = f"{edge['type']} →" if outgoing else f"← {edge['type']}"
            lines.append(
                f"{indent}{'└─' if last else '├─'} {arrow} ({edge['strength']:g}) {style(other, 'cyan')}"
                f" {nodes[other]['preview'] if is_child else '↺'}"
            )
            if is_child:
                drawn.add(other)
                branch(other, indent + ("   " if last else "│  "))

    branch(result["start"], "")
    return "\n".join(lines + ["… more; lower --max-depth or filter the relations."] * result["truncated"])


def mermaid(result: Json) -> str:
    def label(text: str) -> str:
        return "".join(c if c.isalnum() or c in " .,…" else f"#{ord(c)};" for c in text)

    names = {node["id"]: f"n{number}" for number, node in enumerate(result["nodes"])}
    nodes = [f'  {names[node["id"]]}["{label(node["id"])}: {label(node["preview"])}"]' for node in result["nodes"]]
    return "\n".join(
        [
            "flowchart LR",
            *nodes,
            *(f"  {names[edge['from']]} -->|{edge['type']}| {names[edge['to']]}" for edge in result["edges"]),
        ]
    )
