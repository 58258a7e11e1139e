"""Follows variables within one file, to tell text that the author fixed from text that input can reach."""

import ast
from dataclasses import dataclass, field

from imports import Imports
from source import Source, dotted, string

Scope = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef | ast.Module
Container = ast.List | ast.Dict | ast.Set | ast.ListComp

# Methods that add to a container's end, and methods that change it in any other way.
APPENDS = {"append", "extend"}
CHANGES = {"insert", "pop", "remove", "clear", "reverse", "sort", "update", "setdefault", "add", "__setitem__"}
# Methods whose result holds only what their receiver and arguments held.
COMBINES = {"join", "format", "replace", "strip", "lstrip", "rstrip", "lower", "upper", "split", "copy"}


@dataclass(eq=False)
class Variable:
    """All that a file does to one name in one scope, in any order."""

    values: list[ast.expr] = field(default_factory=list)
    appended: list[ast.expr] = field(default_factory=list)
    unknown: bool = False
    shared: bool = False
    """Another name, or a function of this file, may reach the same object."""

    def known(self) -> bool:
        """Says whether values and appended tell the whole story."""
        may_change = self.shared and any(isinstance(value, Container) for value in self.values)
        return bool(self.values) and not self.unknown and not may_change


class Values:
    """Answers questions about expressions. When in doubt, a value is not fixed."""

    def __init__(self, source: Source, imports: Imports) -> None:
        """Records every binding and change of a name."""
        self.parents, self.imports = source.parents, imports
        self.scopes: dict[ast.AST, ast.AST] = {}
        self.variables: dict[tuple[ast.AST, str], Variable] = {}
        self.rebound_elsewhere: set[str] = set()
        self.functions: set[str] = set()
        self.verdicts: dict[tuple[Variable, bool], bool] = {}
        for node in source.nodes[1:]:
            parent = self.parents[node]
            self.scopes[node] = parent if isinstance(parent, Scope) else self.scopes[parent]
            self._bind(node, parent)
        for node in source.nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                self._use(node)

    def _bind(self, node: ast.AST, parent: ast.AST) -> None:
        if isinstance(node, ast.Global | ast.Nonlocal):
            self.rebound_elsewhere.update(node.names)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            variable = self.variables.setdefault((self.scopes[node], node.id), Variable())
            if addition := _addition(node, parent):
                variable.appended.append(addition)
            elif isinstance(parent, ast.Assign | ast.AnnAssign):
                variable.values += [parent.value] if parent.value else []
                variable.shared |= len(getattr(parent, "targets", ())) > 1
            else:
                variable.unknown = True
        elif not isinstance(node, ast.keyword):
            # Parameters, definitions, imports, handlers and patterns bind a name that is not a Name node.
            for attribute in ("arg", "asname", "name", "rest"):
                if isinstance(name := getattr(node, attribute, None), str):
                    self.variables.setdefault((self.scopes[node], name), Variable()).unknown = True
                    if isinstance(node, Scope):
                        self.functions.add(name)

    def _use(self, node: ast.Name) -> None:
        variable, parent = self.variable(node), self.parents[node]
        above = self.parents.get(parent)
        if isinstance(parent, ast.Attribute):
            if parent.attr in APPENDS and isinstance(above, ast.Call) and above.func is parent:
                variable.appended += above.args
            elif parent.attr in APPENDS | CHANGES:
                variable.unknown = True
        elif isinstance(parent, ast.Subscript):
            variable.unknown |= parent.value is node and not isinstance(parent.ctx, ast.Load)
        elif isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr):
            variable.shared = True
        elif isinstance(call := above if isinstance(parent, ast.keyword) else parent, ast.Call):
            path = dotted(call.func).split(".")
            variable.shared |= path[-1] in self.functions and path[0] not in self.imports.meanings

    def variable(self, node: ast.Name) -> Variable:
        """Finds the variable that a name means."""
        scope = start = self.scopes.get(node)
        while scope and node.id not in self.rebound_elsewhere:
            visible = scope is start or not isinstance(scope, ast.ClassDef)
            if visible and (found := self.variables.get((scope, node.id))):
                return found
            scope = self.scopes.get(scope)
        return Variable(unknown=True)

    def choices(self, node: ast.expr) -> list[ast.expr] | None:
        """Gives the expressions that a variable, a conditional or a look-up in a table chooses between."""
        if isinstance(node, ast.Name):
            variable = self.variable(node)
            return variable.values if variable.known() else None
        if isinstance(node, ast.IfExp):
            return [node.body, node.orelse]
        if isinstance(node, ast.BoolOp):
            return node.values
        if isinstance(node, ast.Subscript):
            return self._entries(node.value)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "get":
            entries = self._entries(node.func.value)
            return entries and entries + node.args[1:]
        return None

    def _entries(self, table: ast.expr) -> list[ast.expr] | None:
        if isinstance(table, ast.Name):
            variable = self.variable(table)
            if not variable.known() or variable.appended or len(variable.values) > 1:
                return None
            table = variable.values[0]
        return table.values if isinstance(table, ast.Dict) and None not in table.keys else None

    def fixed(self, node: ast.expr, *, quoted: bool = False) -> bool:
        """Says whether only the file's own literals reach a value. With quoted, shlex.quote counts as one."""
        if isinstance(node, ast.Name):
            variable = self.variable(node)
            if (variable, quoted) not in self.verdicts:
                self.verdicts[variable, quoted] = False  # A value that depends on itself is not followed.
                self.verdicts[variable, quoted] = variable.known() and all(
                    self.fixed(part, quoted=quoted) for part in variable.values + variable.appended
                )
            return self.verdicts[variable, quoted]
        if isinstance(node, ast.Constant) or (quoted and self.imports.calls(node, "shlex.quote", "shlex.join")):
            return True
        parts = self.choices(node) or _ingredients(node)
        return parts is not None and all(self.fixed(part, quoted=quoted) for part in parts)

    def prefix(self, node: ast.expr) -> str:
        """Gives the text that a string certainly starts with."""
        text = ""
        pending, steps = [node], 32  # The limit ends cycles.
        while pending:
            part = pending.pop()
            if (literal := string(part)) is not None:
                text += literal
            elif isinstance(part, ast.JoinedStr):
                pending += reversed(part.values)
            elif isinstance(part, ast.FormattedValue) and part.conversion < 0 and not part.format_spec:
                pending.append(part.value)
            elif isinstance(part, ast.BinOp) and isinstance(part.op, ast.Add):
                pending += [part.right, part.left]
            elif isinstance(part, ast.Name) and steps and len(only := self.choices(part) or []) == 1:
                steps -= 1
                pending = only[:] if self.variable(part).appended else pending + only
            else:
                break
        return text


def _addition(target: ast.Name, statement: ast.AST) -> ast.expr | None:
    """Gives the y of "x += y" or "x = x + y"."""
    match statement:
        case ast.AugAssign(_, ast.Add(), value):
            return value
        case ast.Assign([_], ast.BinOp(ast.Name(name), ast.Add(), value)) if name == target.id:
            return value
    return None


def _ingredients(node: ast.expr) -> list[ast.expr] | None:
    """Gives the expressions whose text can end up in a value, or None if that is not known."""
    match node:
        case ast.BinOp(left, ast.Mult(), right):
            # How often "?" or ["?"] repeats adds no text.
            repeated = [side for side in (left, right) if isinstance(side, ast.List) or string(side) is not None]
            return repeated or [left, right]
        case ast.BinOp(left, _, right):
            return [left, right]
        case ast.JoinedStr(parts) | ast.List(parts) | ast.Tuple(parts):
            return parts
        case ast.FormattedValue(value, _, spec):
            return [value, spec] if spec else [value]
        case ast.ListComp(element) | ast.GeneratorExp(element) | ast.Starred(element):
            return [element]
        case ast.Call(ast.Attribute(receiver, method), arguments, keywords) if method in COMBINES:
            return [receiver, *arguments, *(item.value for item in keywords)]
    return None
