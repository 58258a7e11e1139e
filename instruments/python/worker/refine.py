"""Splits a bandit rule where one exact form is safer, or worse, than the rest. The catalogue judges each name."""

import ast
import functools
import re

import commands
from imports import Imports
from source import Source, dotted, keyword, string
from values import Values

FIXED_HOST = re.compile(r"https?://[^/?#\\]+[/?]")
SECRET = "Possible hardcoded password."
NO_SECRET = "A name like a password's holds no secret."
SECRET_NAME = re.compile(r"pas+|pwd|token|secret", re.IGNORECASE)
# A name that ends like this says something about a secret, and is not one.
ABOUT_SECRET = re.compile(
    r"_(subject|body|status|type|ur[il]|endpoint|field|label|message|prompt|header|path|file)$", re.IGNORECASE
)
# Words of events and kinds of token. SECRET_KEY = "secret_key" has none, and is a weak secret.
MARKER = {"reset", "change", "changed", "forgot", "invalid", "expired", "missing", "access", "refresh", "csrf"}
REQUEST_DATA = {"args", "form", "json", "get_json", "files", "cookies", "headers", "data", "GET", "POST"}
ACCESS = re.compile(r"auth|admin|staff|permi|allowed|role|owner|passw|token|signature|verif", re.IGNORECASE)

# Bandit's wording is replaced where it quotes the code, suggests silencing the rule, or misses the point.
MESSAGES = {
    "B103": "A file is made writable or executable for other users.",
    "B105": SECRET,
    "B105/no-secret": NO_SECRET,
    "B106": SECRET,
    "B106/no-secret": NO_SECRET,
    "B107": SECRET,
    "B107/no-secret": NO_SECRET,
    "B202": "An archive is extracted without a filter, so its members can be written outside the folder.",
    "B324": "Use of a weak hash function.",
    "B603/program": "The program to run is not fixed, so input may choose it.",
    "B603/shell": "A value that is not fixed is run as code by a shell or an interpreter.",
}
MESSAGES["B606/program"], MESSAGES["B606/shell"] = MESSAGES["B603/program"], MESSAGES["B603/shell"]


class Refiner:
    """Names the form of each finding in one file."""

    def __init__(self, source: Source, imports: Imports) -> None:
        """Defers all work: most files need none."""
        self.source, self.imports = source, imports
        self.input_readers: dict[ast.expr, bool] = {}

    @functools.cached_property
    def values(self) -> Values:
        """The file's variables."""
        return Values(self.source, self.imports)

    @functools.cached_property
    def defused(self) -> bool:
        """Whether the file patches xmlrpc as it loads."""
        calls = (line.value for line in self.source.tree.body if isinstance(line, ast.Expr))
        return any(self.imports.calls(call, "defusedxml.xmlrpc.monkey_patch") for call in calls)

    def rule(self, rule: str, node: ast.AST, function: str, message: str) -> str:
        """Gives the rule's name, with a suffix if the finding has a known form."""
        form = ""
        if rule in {"B106", "B107"}:
            form = "no-secret" if all(_harmless(name, text) for name, text in _secret_arguments(node)) else ""
        elif isinstance(node, ast.Assert):
            form = "" if self._guards(node.test) else "invariant"
        elif isinstance(node, ast.Call):
            form = self._call(rule, node, function)
        elif rule == "B608" and self._fixed_query(node):
            form = "placeholders"
        elif rule == "B105" and self._no_secret(node, message):
            form = "no-secret"
        elif rule == "B411" and self.defused:
            form = "defused"
        return f"{rule}/{form}" if form else rule

    def _call(self, rule: str, call: ast.Call, function: str) -> str:
        first = call.args[0] if call.args else None
        form = ""
        if rule in {"B603", "B606"}:
            form = commands.danger(call, function, self.values)
        elif rule == "B601" and first and self.values.fixed(first, quoted=True):
            form = "quoted"
        elif rule == "B308" and first and self.values.fixed(first):
            form = "literal"
        elif rule == "B310" and first and self._fixed_host(first):
            form = "fixed-host"
        elif rule == "B113" and isinstance(keyword(call, "timeout"), ast.BinOp | ast.Call | ast.Subscript):
            form = "computed"
        elif rule == "B702" and isinstance(filters := keyword(call, "default_filters"), ast.List):
            text = first or keyword(call, "text") or keyword(call, "filename")
            if "h" in map(string, filters.elts) and text and self.values.fixed(text):
                form = "escaped"
        return form

    def _fixed_host(self, url: ast.expr) -> bool:
        if isinstance(url, ast.Name) and len(only := self.values.choices(url) or []) == 1:
            url = only[0] if isinstance(only[0], ast.Call) else url
        if isinstance(url, ast.Call) and url.args and self.imports.calls(url, "urllib.request.Request"):
            url = url.args[0]
        start = self.values.prefix(url)
        return bool(FIXED_HOST.match(start + "/" if self.values.fixed(url) else start))

    def _fixed_query(self, node: ast.AST) -> bool:
        """Judges the whole expression that a piece of SQL is part of, and the variable that receives it."""
        parent = self.source.parents[node]
        while isinstance(parent, ast.BinOp | ast.JoinedStr | ast.FormattedValue | ast.Attribute | ast.IfExp) or (
            isinstance(parent, ast.Call) and parent.func is node
        ):
            node, parent = parent, self.source.parents[parent]
        parts = [node]
        if isinstance(parent, ast.Assign):
            parts += parent.targets
        elif isinstance(parent, ast.AnnAssign | ast.AugAssign):
            parts.append(parent.target)
        return all(isinstance(part, ast.expr) and self.values.fixed(part) for part in parts)

    def _no_secret(self, node: ast.AST, message: str) -> bool:
        quoted = message.partition(": ")[2]
        # Only in a dictionary does bandit report values that are not strings.
        flag = isinstance(self.source.parents[node], ast.Dict) and quoted in {"'None'", "'True'", "'False'"}
        return flag or _harmless(self._holder(node), quoted[1:-1])

    def _holder(self, node: ast.AST) -> str:
        """Gives the name or key under which a literal is assigned, where there is only one."""
        parent = self.source.parents[node]
        if isinstance(parent, ast.Subscript) or (isinstance(parent, ast.Dict) and node in parent.keys):
            return string(node) or ""
        if isinstance(parent, ast.Assign) and len(parent.targets) == 1:
            return dotted(parent.targets[0])
        return ""

    def _guards(self, test: ast.expr) -> bool:
        """Tells an assert that checks access or input from one that states what the author believes."""
        parts = list(ast.walk(test))
        words = [part.id for part in parts if isinstance(part, ast.Name)]
        words += [part.attr for part in parts if isinstance(part, ast.Attribute)]
        if any(ACCESS.search(word) and not word.isupper() for word in words):
            return True
        names = [part for part in parts if isinstance(part, ast.Name)]
        return any(self._reads_input(value) for value in [test, *filter(None, map(self._origin, names))])

    def _origin(self, name: ast.Name) -> ast.expr | None:
        return next(iter(self.values.variable(name).values), None)

    def _reads_input(self, value: ast.expr) -> bool:
        if value not in self.input_readers:
            self.input_readers[value] = any(
                (isinstance(part, ast.Name) and part.id == "input")
                or (isinstance(part, ast.Attribute) and part.attr in REQUEST_DATA and dotted(part.value) == "request")
                for part in ast.walk(value)
            )
        return self.input_readers[value]


def _harmless(name: str, text: str) -> bool:
    masked = not any(map(str.isalnum, text))
    return masked or text.lower() == "bearer" or bool(ABOUT_SECRET.search(name)) or _marker(name, text)


def _marker(name: str, text: str) -> bool:
    """Tells a constant that spells its own name, or an error's sentence. A bare PASSWORD = "password" is neither."""
    words = re.findall(r"[a-z0-9]+", name.rpartition(".")[2].lower())
    if " " in text and not {"err", "error", "msg", "invalid"}.isdisjoint(words):
        return True
    return bool(MARKER.intersection(words)) and words == re.findall(r"[a-z0-9]+", text.lower())


def _secret_arguments(node: ast.AST) -> list[tuple[str, str]]:
    """Gives every literal under a name like a secret's. Bandit reports only the first of a call or a definition."""
    pairs: list[tuple[str | None, ast.expr]] = []
    if isinstance(node, ast.Call):
        pairs = [(item.arg, item.value) for item in node.keywords]
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        names = [argument.arg for argument in node.args.posonlyargs + node.args.args]
        pairs = list(zip(reversed(names), reversed(node.args.defaults), strict=False))
    return [(name, string(value) or "") for name, value in pairs if name and SECRET_NAME.search(name)]
