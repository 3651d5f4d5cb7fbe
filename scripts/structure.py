"""Fails if the code depends on itself in a circle, or a stage of a report on one that it may not.

Usage: structure.py [CHECKOUT]

A module is a .c file with its header, or a Python file. Every include and import counts, those
inside functions and for type checkers too. Folders are compared with those beside them, each with
all that is inside it; between a folder and its own subfolder, only circles of modules count.
"""

from __future__ import annotations

import ast
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path

# The stages of server/report/ that each may not use, directly or through other modules.
FORBIDDEN = {
    "import": {"analysis", "present"},
    "index": {"import", "analysis", "present"},
    "analysis": {"import", "present"},
    "present": {"import"},
}

Use = tuple[Path, Path]  # A file, and one that it includes or imports.
Graph = dict[Path, dict[Path, Use]]  # For each node, those that it uses, each with an example.


def includes(file: Path, root: Path) -> Iterator[Path]:
    for name in re.findall(r'(?m)^\s*#\s*include "(.+?)"', file.read_text()):
        places = (folder / name for folder in (file.parent, root / "server", root))
        yield from [place.resolve() for place in places if place.is_file()][:1]


def imports(file: Path, root: Path) -> Iterator[Path]:
    def find(level: int, name: str) -> Path | None:
        parts = [part for part in name.split(".") if part]
        if level:
            path = file.parents[level - 1].joinpath(*parts)
        elif parts[0] == "cellsight":
            path = root.joinpath("server/jupyter", *parts[1:])
        else:
            return None
        return next((p for p in (path / "__init__.py", Path(f"{path}.py")) if p.is_file()), None)

    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from filter(None, (find(0, alias.name) for alias in node.names))
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                module = node.module or ""
                if found := find(node.level, f"{module}.{alias.name}") or find(node.level, module):
                    yield found


def read_uses(root: Path) -> Iterator[Use]:
    readers = {".c": includes, ".h": includes, ".py": imports}
    for file in sorted([*root.glob("server/**/*"), *root.glob("handlers/**/*")]):
        if file.suffix in readers:
            for used in readers[file.suffix](file, root):
                yield file.relative_to(root), used.relative_to(root)


def graph_of(uses: list[Use], nodes_of: Callable[[Path, Path], tuple[Path, Path]]) -> Graph:
    graph: Graph = {}
    for use in uses:
        user, used = nodes_of(*use)
        if user != used:
            graph.setdefault(user, {}).setdefault(used, use)
    return graph


def modules_of(user: Path, used: Path) -> tuple[Path, Path]:
    return user.with_suffix(""), used.with_suffix("")


def folders_of(user: Path, used: Path) -> tuple[Path, Path]:
    """The folders at which the two paths part; the same one twice if they never do."""
    # handlers/ lies beside server/, but is one of its layers.
    chains = ([p for p in reversed(path.parents) if p != Path("server")] for path in (user, used))
    return next(((a, b) for a, b in zip(*chains) if a != b), (Path(), Path()))


def routes_from(graph: Graph, start: Path) -> dict[Path, list[Use]]:
    """The shortest chain of uses to each node that `start` reaches, which may be itself."""
    routes: dict[Path, list[Use]] = {}
    queue: deque[tuple[Path, list[Use]]] = deque([(start, [])])
    while queue:
        node, route = queue.popleft()
        for used, use in graph.get(node, {}).items():
            if used not in routes:
                routes[used] = [*route, use]
                queue.append((used, routes[used]))
    return routes


def describe(problem: str, route: list[Use]) -> str:
    return "\n".join([f"{problem}:", *(f"  {user} uses {used}" for user, used in route)])


def circles(graph: Graph, kind: str) -> set[str]:
    routes = (routes_from(graph, node).get(node) for node in graph)
    return {describe(f"A circle of {kind}", sorted(route)) for route in routes if route}


def stage_of(path: Path) -> str | None:
    inside = path.parts[:2] == ("server", "report") and len(path.parts) > 3
    return path.parts[2] if inside and path.parts[2] in FORBIDDEN else None


def wrong_directions(modules: Graph) -> Iterator[str]:
    for module in modules:
        if stage := stage_of(module):
            for used, route in routes_from(modules, module).items():
                # A chain that passes through a stage is reported from there.
                direct = not any(stage_of(user) for user, _ in route[1:])
                if direct and stage_of(used) in FORBIDDEN[stage]:
                    yield describe(f"The stage {stage} may not use {stage_of(used)}", route)


def problems(root: Path) -> list[str]:
    uses = list(read_uses(root))
    modules = graph_of(uses, modules_of)
    folders = graph_of(uses, folders_of)
    return sorted({*circles(modules, "modules"), *circles(folders, "folders")}) + sorted(
        wrong_directions(modules)
    )


if __name__ == "__main__":
    checkout = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]
    sys.exit("\n".join(problems(checkout.resolve())) or None)
