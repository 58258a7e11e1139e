"""Shows each node of a file to bandit's checks.

Bandit's own driver obeys comments, swallows a check's exception and takes quadratic time, so it is not used.
"""

import ast
import copy
import functools
import io
import re
from collections.abc import Iterator
from typing import Any

from imports import Imports
from plugins import Plugins
from refine import MESSAGES, Refiner
from source import Source, keyword, string

Facts = dict[str, Any]

# The check of the whole file decodes and splits it again, and must find no coding declaration or false line break.
NOT_FOR_FILE_CHECK = re.compile("[#\v\f\x1c-\x1e\x85\u2028\u2029]")
LINK = "_bandit_parent"


class Scanner:
    """Bandit, loaded once."""

    def __init__(self) -> None:
        """Raises if bandit is missing."""
        self.plugins = Plugins()
        self.version: str = self.plugins.bandit.__version__

    def check(self, source: Source) -> list[dict[str, object]]:
        """Gives the findings in file order. Raises if any check does."""
        imports = Imports(source)
        refiner = Refiner(source, imports)
        shared = {
            "imports": imports.modules,
            "imported_like": functools.cache(lambda part: any(part in module for module in imports.modules)),
            "import_aliases": {name: min(meanings) for name, meanings in imports.meanings.items()},
            "filename": "source.py",
        }
        found: dict[tuple[int, int, str], dict[str, object]] = {}
        for kind, node, facts in _subjects(source, imports):
            context = self.plugins.context({"node": node, **shared, **facts})
            for rule, check in self.plugins.checks[kind]:
                try:
                    issue = check(context)
                except Exception as error:
                    error.add_note(f"in rule {rule} at line {getattr(node, 'lineno', 0)}: write that line another way")
                    raise
                if issue is None:
                    continue
                name = refiner.rule(issue.test_id or rule, node, facts.get("qualname", ""), issue.text)
                line, column = _place(node, issue.lineno, issue.col_offset)
                found[line, column, name] = {
                    "rule": name,
                    "cwe": issue.cwe.id,
                    "severity": issue.severity.lower(),
                    "line": line,
                    "column": column,
                    "message": MESSAGES.get(name, issue.text),
                }
        return [found[place] for place in sorted(found)]


def _place(node: ast.AST, line: int | None, column: int) -> tuple[int, int]:
    """Counts from 1. Bandit pairs the line of an argument with the column of its call."""
    if not isinstance(node, ast.expr | ast.stmt | ast.excepthandler):
        return line or 0, column
    if isinstance(node, ast.Call) and line and line != node.lineno:
        return line, next((item.value.col_offset + 1 for item in node.keywords if item.value.lineno == line), 1)
    return node.lineno, node.col_offset + 1


def _subjects(source: Source, imports: Imports) -> Iterator[tuple[str, ast.AST, Facts]]:
    """Yields what to check: bandit's name for the kind, the node, and what bandit expects to know of it."""
    for child, parent in source.parents.items():
        setattr(child, LINK, parent)
    for node in source.nodes:
        if isinstance(node, ast.Constant):
            if isinstance(node.value, str) and not isinstance(source.parents[node], ast.Expr):
                yield "Str", node, {"str": node.value}
                if isinstance(source.parents[node], ast.Attribute):
                    yield "Query", node, {}
        elif isinstance(node, ast.Call):
            call = _positional(node)
            for name in imports.resolve(node.func):
                yield "Call", call, {"call": call, "qualname": name, "name": name.rpartition(".")[2]}
        else:
            yield from _other_subjects(node, source)
    text = NOT_FOR_FILE_CHECK.sub(" ", source.text)
    yield "File", source.tree, {"file_data": io.BytesIO(text.encode())}


def _other_subjects(node: ast.AST, source: Source) -> Iterator[tuple[str, ast.AST, Facts]]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        # Bandit reports one module of a statement, so an advisory could hide a finding.
        for alias in node.names:
            single = copy.copy(node)
            single.names = [alias]
            yield type(node).__name__, single, {}
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        yield "FunctionDef", node, {}
    elif isinstance(node, ast.Assert | ast.ExceptHandler):
        yield type(node).__name__, node, {}
    elif isinstance(node, ast.Dict):
        # Bandit searches a string's whole dictionary for it, so each entry gets a dictionary of its own.
        for key, value in zip(node.keys, node.values, strict=True):
            entry = ast.Dict([key], [value])
            for part in (key, value):
                if isinstance(part, ast.Constant):
                    setattr(part, LINK, entry)
    elif isinstance(node, ast.JoinedStr | ast.BinOp) and not (
        isinstance(node, ast.BinOp) and isinstance(source.parents[node], ast.BinOp)
    ):
        yield from _whole_text(node)


def _whole_text(node: ast.JoinedStr | ast.BinOp) -> Iterator[tuple[str, ast.AST, Facts]]:
    """Joins the literals of a concatenation or f-string once for B608, which would join them for each piece."""
    pieces: list[str] = []
    pending: list[ast.expr] = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, ast.BinOp):
            pending += [part.right, part.left]
        elif isinstance(part, ast.JoinedStr):
            pending += reversed(part.values)
        elif (literal := string(part)) is not None:
            pieces.append(literal)
    if pieces:
        whole = ast.Constant(" ".join(pieces))
        stand_in = ast.JoinedStr([whole])
        setattr(whole, LINK, stand_in)
        setattr(stand_in, LINK, getattr(node, LINK))
        yield "Query", node, {"node": whole}


def _positional(call: ast.Call) -> ast.Call:
    """Moves a command that is passed by keyword to the front, the only place where bandit looks."""
    command = None if call.args else keyword(call, "args") or keyword(call, "command") or keyword(call, "cmd")
    if command is None:
        return call
    moved = copy.copy(call)
    moved.args = [command]
    return moved
