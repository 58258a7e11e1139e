"""Works out which library function a call may reach."""

import ast

from source import Source, dotted, string

# Renamings can multiply meanings, and every one is checked at every call.
MOST_MEANINGS = 256


class Imports:
    """Every meaning that a file gives a name, wherever it does so.

    Bandit keeps only the latest import above a call, so a later or a star import would hide the call.
    """

    def __init__(self, source: Source) -> None:
        """Reads the imports, and plain renamings such as run = subprocess.run."""
        self.modules: set[str] = set()
        self.meanings: dict[str, set[str]] = {}
        self.stars: set[str] = set()
        renamings = []
        for node in source.nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._record(node)
            elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Name | ast.Attribute):
                renamings.append(node)
        for node in renamings:
            root = dotted(node.value).partition(".")[0]
            if root in self.meanings or root in {"eval", "exec"}:
                meanings = self._spellings(node.value)[: MOST_MEANINGS + 1]
                for target in node.targets:
                    if isinstance(target, ast.Name) and target.id != root:
                        known = self.meanings.setdefault(target.id, set())
                        known.update(meanings if len(known) <= MOST_MEANINGS else ())

    def _record(self, node: ast.Import | ast.ImportFrom) -> None:
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) and node.module else ""
        for alias in node.names:
            self.modules.add(prefix + alias.name)
            if alias.name == "*":
                self.stars.add(prefix)
                self.modules.add(prefix.rstrip("."))
            else:
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                self.meanings.setdefault(alias.asname or name, set()).add(prefix + name)

    def resolve(self, node: ast.expr) -> list[str]:
        """Gives the full names that an expression such as sp.run may stand for."""
        names = self._spellings(node)
        if len(names) > MOST_MEANINGS:
            error = OverflowError()
            error.add_note(f"at line {node.lineno}: a name has over {MOST_MEANINGS} meanings: use distinct names")
            raise error
        return names

    def _spellings(self, node: ast.expr) -> list[str]:
        root, dot, rest = dotted(node).partition(".")
        if not root:
            return [self._imported_in_place(node) + dot + rest]
        roots = self.meanings.get(root) or {root, *(prefix + root for prefix in self.stars)}
        if root in {"eval", "exec"}:
            roots = roots | {root}  # An import in one function does not replace the built-in elsewhere.
        return sorted((name + dot + rest).removeprefix("builtins.").removeprefix("__builtins__.") for name in roots)

    def calls(self, node: ast.AST, *names: str) -> bool:
        """Says whether a node can only be a call of one of the named functions."""
        return isinstance(node, ast.Call) and all(name in names for name in self.resolve(node.func))

    @staticmethod
    def _imported_in_place(node: ast.expr) -> str:
        while isinstance(node, ast.Attribute):
            node = node.value
        if isinstance(node, ast.Call) and node.args and dotted(node.func).endswith(("__import__", "import_module")):
            return string(node.args[0]) or ""
        return ""
