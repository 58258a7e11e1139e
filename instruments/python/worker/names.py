"""Finds, with pyflakes, the names whose use would raise NameError."""

import ast
import functools
import importlib
import sys
from typing import Any

import standard
from source import Source, dotted

# pyflakes takes several frames for each level of a tree, and a long elif chain is a deep tree.
DEEP_STACK = 20_000
# An ordinary run has these, and a worker, which starts without the site module, does not.
SITE_BUILTINS = ("copyright", "credits", "exit", "help", "license", "quit")


def _checker(base: Any) -> Any:
    class Checker(base):  # type: ignore[misc]
        def report(self, kind: type, *details: object) -> None:
            if kind.__name__ in {"UndefinedName", "UndefinedLocal"} and not self._in_postponed_annotation:
                super().report(kind, *details)

        def IMPORTFROM(self, node: ast.ImportFrom) -> None:
            # After a star import pyflakes calls every name doubtful. Names.undefined resolves it instead.
            if node.names[0].name != "*":
                super().IMPORTFROM(node)

    return Checker


class Undecided(Exception):
    """The code keeps a tool from judging it. The text says why, and what to do."""


class Names:
    """The pyflakes checker, narrowed to failures at run time."""

    def __init__(self) -> None:
        """Raises if pyflakes is missing."""
        self.version: str = importlib.import_module("pyflakes").__version__
        self.checker = _checker(importlib.import_module("pyflakes.checker").Checker)

    def check(self, source: Source) -> list[dict[str, object]]:
        """Gives one error for each use of an undefined name. Raises Undecided if there are only doubtful uses."""
        failing, doubtful = self.undefined(source)
        if doubtful and not failing:
            use = doubtful[0]
            raise Undecided(f"only a star import could define {use.id} at line {use.lineno}: import it by name")
        return [{"line": node.lineno, "column": node.col_offset + 1, "message": message} for node, message in failing]

    def undefined(self, source: Source) -> tuple[list[tuple[ast.expr, str]], list[ast.Name]]:
        """Lists each failing use with its message, then the uses that only an unknown star import could serve."""
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(DEEP_STACK)
        try:
            messages = self.checker(source.tree, builtins=SITE_BUILTINS, withDoctest=False).messages
        finally:
            sys.setrecursionlimit(limit)
        if not messages:
            return [], []
        stars = [standard.exports(module) for module in star_imports(source)]
        uses = {(node.lineno, node.col_offset): node for node in source.nodes if isinstance(node, ast.Name)}
        excuses = Excuses(source)
        found: list[tuple[ast.expr, str]] = []
        doubtful: list[ast.Name] = []
        for message in sorted(messages, key=lambda item: (item.lineno, item.col)):
            node = uses.get((message.lineno, message.col))
            if node is None:
                continue  # It is inside a string that spells a type.
            sources = stars if type(message).__name__ == "UndefinedName" else []
            if any(names and node.id in names for names in sources) or excuses.cover(node):
                continue
            if None in sources:
                doubtful.append(node)
            else:
                found.append((node, message.message % message.message_args))
        return found, doubtful


def star_imports(source: Source) -> set[str]:
    """Names the modules after "from ... import *"."""
    return {
        "." * node.level + (node.module or "")
        for node in source.nodes
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*"
    }


class Excuses:
    """Recognises uses that pyflakes reports although they need not fail."""

    def __init__(self, source: Source) -> None:
        """Looks at one file."""
        self.parents = source.parents
        self.stored = functools.cache(_stored)
        # pyflakes reads function bodies last, after a closing "del helper" that their callers came before.
        deletions = (line for line in source.tree.body if isinstance(line, ast.Delete))
        self.tidied = {dotted(target) for line in deletions for target in line.targets}

    def cover(self, use: ast.Name) -> bool:
        """Says whether a use is never evaluated, or may see a value from an earlier turn of its loop."""
        child: ast.AST = use
        guarded = annotation = False
        while parent := self.parents.get(child):
            if isinstance(parent, ast.AnnAssign) and child is parent.annotation:
                annotation = True
            elif isinstance(parent, ast.If | ast.IfExp) and child is not parent.test:
                if dotted(parent.test).endswith("TYPE_CHECKING") and not parent.orelse:
                    return True
                guarded = True
            elif isinstance(parent, ast.BoolOp) and child is not parent.values[0]:
                guarded = True
            elif isinstance(parent, ast.For | ast.AsyncFor | ast.While) and guarded:
                updates_itself = isinstance(self.parents[use], ast.AugAssign) and isinstance(use.ctx, ast.Store)
                if not updates_itself and use.id in self.stored(parent):
                    return True
            elif isinstance(parent, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                # Python never evaluates the annotation of a local variable.
                return (annotation or use.id in self.tidied) and not isinstance(parent, ast.ClassDef)
            child = parent
        return False


def _stored(loop: ast.AST) -> set[str]:
    """Gives the names that a loop sets without reading them first."""
    names: set[str] = set()
    for node in ast.walk(loop):
        if isinstance(node, ast.Assign):
            inside = [name for name in ast.walk(node) if isinstance(name, ast.Name)]
            read = {name.id for name in inside if isinstance(name.ctx, ast.Load)}
            names |= {name.id for name in inside} - read
    return names
