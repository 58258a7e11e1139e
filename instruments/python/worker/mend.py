"""Imports the standard modules that a file uses but never defines."""

import ast
import codecs

import standard
from names import Names
from source import Source, check_compiles, dotted, parse


def add_imports(data: bytes, names: Names) -> bytes:
    """Gives the file with its missing imports. Raises SyntaxError unless the result compiles."""
    source = parse(data)
    modules = _missing(source, names)
    if not modules:
        return data
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    lines = data.removeprefix(mark).splitlines(keepends=True)
    newline = b"\r\n" if lines[0].endswith(b"\r\n") else b"\n"
    at = _first_code_line(source.tree) - 1
    lines[at:at] = [f"import {module}".encode() + newline for module in modules]
    fixed = mark + b"".join(lines)
    result = parse(fixed)
    check_compiles(result)
    # The imports can land inside a docstring that shares its last line with code.
    return fixed if len(result.tree.body) == len(source.tree.body) + len(modules) else data


def _missing(source: Source, names: Names) -> list[str]:
    providers: dict[str, set[str | None]] = {}
    failing, _ = names.undefined(source)
    for use, _ in failing:
        whole: ast.AST = use
        while isinstance(source.parents[whole], ast.Attribute):
            whole = source.parents[whole]
        providers.setdefault(dotted(use), set()).add(standard.provider(dotted(whole)))
    # One use that the module cannot serve, as in queue.append(x), shows a forgotten variable: an import would hide it.
    assigned = {node.id for node in source.nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    served = [modules for name, modules in providers.items() if None not in modules and name not in assigned]
    return sorted(module for modules in served for module in modules if module)


def _first_code_line(tree: ast.Module) -> int:
    """Finds the line after the docstring and the __future__ imports, which must stay first."""
    for statement in tree.body[ast.get_docstring(tree) is not None :]:
        if not (isinstance(statement, ast.ImportFrom) and statement.module == "__future__"):
            return min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
    return 1
