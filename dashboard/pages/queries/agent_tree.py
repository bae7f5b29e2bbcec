"""Who worked under whom in a session, and who handed work to whom."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from dashboard.pages.queries.timeline import Row


@dataclass
class Node:
    """One agent in one place in the tree, however often control came to it there."""

    name: str
    depth: int
    first_step: int
    steps: int = 0
    cost_usd: float = 0.0
    handoffs: Counter[str] = field(default_factory=Counter)
    """By receiver. Returning to a caller is not one."""
    children: dict[str, "Node"] = field(default_factory=dict)

    @property
    def receivers(self) -> list[tuple[str, int]]:
        """The handoffs that the tree's shape does not already show."""
        return [(name, count) for name, count in self.handoffs.most_common() if count > 1 or name not in self.children]


def agent_tree(rows: Iterable[Row], agent: str) -> list[Node]:
    """Each node before its children. `agent` is taken to act until a step names another."""
    roots: dict[str, Node] = {}
    path: list[Node] = []

    def enter(name: str, depth: int, number: int) -> None:
        while path and path[-1].depth >= depth:
            path.pop()
        siblings = path[-1].children if path else roots
        path.append(siblings.setdefault(name, Node(name, depth, number)))

    for row in rows:
        reading = row.reading
        if reading.type == "user":
            continue
        is_handoff = reading.type == "handoff"
        actor = reading.agent or (path[-1].name if path else agent)
        # A handoff's depth is its receiver's, and a recorded run may give no other step one.
        depth = 0 if is_handoff else reading.depth
        if not path or actor != path[-1].name or depth not in (0, path[-1].depth):
            known = next((node.depth for node in reversed(path) if node.name == actor), 0)
            enter(actor, depth or known, row.number)
        path[-1].steps += 1
        path[-1].cost_usd += reading.cost_usd
        if is_handoff:
            if reading.via != "return":
                path[-1].handoffs[reading.name] += 1
            enter(reading.name, reading.depth, row.number)

    ordered, waiting = [], list(reversed(roots.values()))
    while waiting:  # not recursive: a runaway nests deeper than Python does
        ordered.append(node := waiting.pop())
        waiting.extend(reversed(node.children.values()))
    return ordered
