"""Finds the imports that ask the standard library for something that it does not have."""

import ast
import re
import sys

import standard
from source import Source

# Under these, code may be trying another version or platform, or catching the failure.
CONDITIONS = ast.If | ast.Match | ast.Try | ast.TryStar | ast.With
# What this Python lacks and correct code may import: names of other platforms, or of a user's own secrets.py.
ELSEWHERE = r"""(?x)
    (errno|fcntl|os|secrets|select|signal|socket|subprocess|time)\.[A-Z][A-Z0-9_]+
    | asyncio\.(Windows\w+|ProactorEventLoop) | ctypes\.\w+ | os\.(add_dll_directory|startfile)
    | select\.(epoll|kevent|kqueue) | sys\.getwindowsversion
"""


def absent_imports(source: Source) -> list[dict[str, object]]:
    """Gives one error for each, as the Python that runs this worker sees it."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    return [
        {
            "line": alias.lineno,
            "column": alias.col_offset + 1,
            "message": f"the standard library of Python {version} has no {name}",
            "instrument": "python",
        }
        for node in source.nodes
        if isinstance(node, ast.Import | ast.ImportFrom) and not _conditional(node, source)
        for alias in node.names
        if (name := _absent(node, alias.name)) and not re.fullmatch(ELSEWHERE, name)
    ]


def _conditional(node: ast.AST, source: Source) -> bool:
    while node in source.parents and not isinstance(node, CONDITIONS):
        node = source.parents[node]
    return node is not source.tree


def _absent(statement: ast.Import | ast.ImportFrom, name: str) -> str:
    if isinstance(statement, ast.Import):
        return _absent_module(name)
    if statement.level or not statement.module:
        return ""
    if name != "*" and standard.lacks_name(statement.module, name):
        return f"{statement.module}.{name}"
    return _absent_module(statement.module)


def _absent_module(path: str) -> str:
    parent, *rest = path.split(".")
    for name in rest:
        if parent not in standard.MODULES:
            break
        if standard.lacks_module(parent, name):
            return f"{parent}.{name}"
        parent += "." + name
    return ""
