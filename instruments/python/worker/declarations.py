"""Lists what a file declares and how much each body does, so that a stub or a lost function shows."""

import ast
from collections.abc import Iterator

from source import dotted, string

Record = dict[str, object]
Function = ast.FunctionDef | ast.AsyncFunctionDef

GRADES = ["stub", "constant", "working"]
EXITS = {"exit", "quit", "sys.exit", "os._exit", "os.abort"}
PRINTS = {"print", "sys.stdout.write", "sys.stderr.write"}
LOGGERS = {"logging", "logger", "log", "self.logger", "warnings"}
LEVELS = {"debug", "info", "warn", "warning", "error", "exception", "critical"}
# What a script wraps around the call of its own main function.
LAUNCHERS = EXITS | {"print", "asyncio.run"}
LITERALS = (ast.Constant, ast.Tuple, ast.List, ast.Set, ast.Dict, ast.UnaryOp, ast.BinOp, ast.JoinedStr)
LITERAL_PARTS = (*LITERALS, ast.expr_context, ast.unaryop, ast.operator)


def declarations(tree: ast.Module) -> list[Record]:
    """Gives each name once, in file order."""
    found: dict[str, Record] = {}
    _declare(tree.body, "", found)
    own = {name for name, record in found.items() if record["kind"] in {"function", "type"}}
    working = [statement for statement, _ in _flatten(tree.body) if _does_something(statement, own)]
    if working:
        found[""] = {"name": "", "kind": "statements", "line": working[0].lineno}
    return sorted(found.values(), key=lambda record: int(str(record["line"])))


def _flatten(body: list[ast.stmt]) -> Iterator[tuple[ast.stmt, bool]]:
    """Opens if and try blocks, and says of each statement whether it was inside one."""
    pending = [(statement, False) for statement in reversed(body)]
    while pending:
        statement, nested = pending.pop()
        yield statement, nested
        inner: list[ast.stmt] = []
        if isinstance(statement, ast.If):
            inner = statement.body + statement.orelse
        elif isinstance(statement, ast.Try | ast.TryStar):
            handled = [line for handler in statement.handlers for line in handler.body]
            inner = statement.body + handled + statement.orelse + statement.finalbody
        pending += [(line, True) for line in reversed(inner)]


def _declare(body: list[ast.stmt], owner: str, found: dict[str, Record]) -> None:
    def add(name: str, kind: str, line: int, grade: str = "") -> None:
        found[owner + name] = {"name": owner + name, "kind": kind, "line": line, "body": grade}

    callable_kind = "method" if owner else "function"
    for statement, nested in _flatten(body):
        if isinstance(statement, Function):
            grade = _grade(statement.body)
            # A later definition replaces an earlier one, unless it is an alternative or extends it (@x.setter).
            earlier = str(found.get(owner + statement.name, {}).get("body") or "stub")
            extends = any(dotted(item).startswith(statement.name + ".") for item in statement.decorator_list)
            if not (nested or extends) or GRADES.index(grade) >= GRADES.index(earlier):
                add(statement.name, callable_kind, statement.lineno, grade)
            # A factory's routes are the program, though no other code can name them.
            for inner in statement.body:
                if isinstance(inner, Function) and any(map(_registers, inner.decorator_list)):
                    add(f"{statement.name}.{inner.name}", "function", inner.lineno, _grade(inner.body))
        elif isinstance(statement, ast.ClassDef):
            add(statement.name, "type", statement.lineno)
            _declare(statement.body, f"{owner}{statement.name}.", found)
        elif isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            for name in _targets(statement):
                if isinstance(statement.value, ast.Lambda):
                    add(name, callable_kind, statement.lineno, _grade([ast.Return(statement.value.body)]))
                elif not owner and (name not in found or (found[name]["kind"] != "value" and _fixed(statement.value))):
                    add(name, "value", statement.lineno)


def _registers(decorator: ast.expr) -> bool:
    """Says whether a decorator is like @app.route("/path")."""
    if not (isinstance(decorator, ast.Call) and isinstance(decorator.func, ast.Attribute) and decorator.args):
        return False
    return (string(decorator.args[0]) or "").startswith("/")


def _targets(statement: ast.Assign | ast.AnnAssign) -> list[str]:
    targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
    nodes = (node for target in targets for node in ast.walk(target))
    return [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]


def _grade(body: list[ast.stmt]) -> str:
    if _never_finished(body):
        return "stub"
    grade = "stub"
    shared = {name for line in body if isinstance(line, ast.Global | ast.Nonlocal) for name in line.names}
    known: dict[str, ast.expr] = {}
    for statement in body:
        if _fails(statement):
            # Printing a message and exiting is all that a usage() is for.
            return grade if _fixed_call(statement, EXITS) else "stub"
        if isinstance(statement, ast.Assign) and _fixed(statement.value):
            names = [target.id for target in statement.targets if isinstance(target, ast.Name)]
            if len(names) == len(statement.targets) and shared.isdisjoint(names):
                known.update(dict.fromkeys(names, statement.value))
                continue
        if isinstance(statement, ast.Return):
            value = statement.value and known.get(dotted(statement.value), statement.value)
            nothing = isinstance(value, ast.Constant) and value.value in (None, ...)
            if not value or nothing or dotted(value) == "NotImplemented":
                return grade
            return "constant" if _fixed(value) else "working"
        if _prints_fixed(statement):
            grade = "constant"
        elif not _inert(statement):
            return "working"
    return grade


def _never_finished(body: list[ast.stmt]) -> bool:
    """Says whether every call ends in NotImplementedError, whatever is logged or checked first."""
    raised = body[-1].exc if isinstance(body[-1], ast.Raise) else None
    if not raised or dotted(raised.func if isinstance(raised, ast.Call) else raised) != "NotImplementedError":
        return False
    return not any(isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) for line in body for node in ast.walk(line))


def _fixed(value: ast.expr) -> bool:
    return all(isinstance(node, LITERAL_PARTS) for node in ast.walk(value))


def _inert(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Name) or _fixed(statement.value)
    return isinstance(statement, ast.Pass | ast.Import | ast.ImportFrom | ast.Global | ast.Nonlocal)


def _fixed_call(statement: ast.stmt, names: set[str]) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(call, ast.Call) and dotted(call.func) in names and all(map(_fixed, call.args))


def _prints_fixed(statement: ast.stmt) -> bool:
    call = statement.value if isinstance(statement, ast.Expr) else None
    name = dotted(call.func) if isinstance(call, ast.Call) else ""
    owner, _, method = name.rpartition(".")
    return _fixed_call(statement, {name} if owner in LOGGERS and method in LEVELS else PRINTS)


def _fails(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assert):
        return isinstance(statement.test, ast.Constant) and not statement.test.value
    return isinstance(statement, ast.Raise) or _fixed_call(statement, EXITS)


def _does_something(statement: ast.stmt, own: set[str]) -> bool:
    """Says whether top-level code works, beyond declaring names and starting the file's own functions."""
    if isinstance(statement, ast.If | ast.Assign | ast.AnnAssign):
        value = statement.test if isinstance(statement, ast.If) else statement.value
        if value is None or isinstance(value, ast.Lambda) or _starts_own(value, own):
            return False
        return any(isinstance(node, ast.Call) for node in ast.walk(value))
    if isinstance(statement, Function | ast.ClassDef | ast.Try | ast.TryStar):
        return False
    if isinstance(statement, ast.Expr) and _starts_own(statement.value, own):
        return False
    return not (_inert(statement) or _fails(statement))


def _starts_own(value: ast.expr, own: set[str]) -> bool:
    if not isinstance(value, ast.Call):
        return False
    name = dotted(value.func)
    return name in own or (name in LAUNCHERS and len(value.args) == 1 and _starts_own(value.args[0], own))
