"""Tells a fixed program with arguments, which is safe, from a command that input controls."""

import ast
import itertools
import re

from source import keyword, string
from values import Values

Words = list[str | None]
"""A command line. None stands for what input may reach."""

# More alternatives, or more values to follow, than this counts as unknown.
MOST_FORMS = 256
MOST_STEPS = 128
# A word that is fixed, but whose text is not worked out, is taken for the worst.
UNSPELT = "sh"

INTERPRETER = re.compile(r"(a|ba|c|da|fi|k|tc|z)?sh|(python|pypy|perl|ruby|php|lua)[\d.]*|node(js)?|g?awk|osascript")
CODE_FLAG = re.compile(r"-[a-z]{0,4}c|-[a-z]{0,2}e|-r|--(command|eval)")
# These join their arguments and hand the result to a shell.
JOINERS = {"cmd", "powershell", "pwsh", "watch", "su"}
# These run the program that follows their own options.
LAUNCHERS = {"busybox", "doas", "env", "nice", "nohup", "setsid", "stdbuf", "sudo", "time", "timeout", "xargs"}
LAUNCHER_VALUE = re.compile(r"-[ugknsIP]|--(user|group|signal)")
SSH_VALUE = re.compile(r"-[BbcDEeFIiJLlmOoPpQRSWw]")


def danger(call: ast.Call, function: str, values: Values) -> str:
    """Gives "shell" if input reaches an interpreter, "program" if it names the program, else ""."""
    reader = Reader(values)
    forms = reader.forms(_command(call, function))
    if executable := keyword(call, "executable"):
        forms = _join(reader.word(executable), [form[1:] for form in forms])
    fed = any(given and not values.fixed(given) for given in (keyword(call, "input"), keyword(call, "stdin")))
    return max(_judge(form, fed=fed) for form in forms)


def _command(call: ast.Call, function: str) -> ast.expr:
    """Rewrites each function's way of taking a command as one list."""
    name = function.rpartition(".")[2]
    arguments = call.args[1:] if name.startswith("spawn") else call.args
    if not arguments:
        return call
    if function.startswith("subprocess."):
        return arguments[0]
    if name.startswith(("execv", "spawnv")) and len(arguments) > 1:
        vector = arguments[1]
        rest = vector.elts[1:] if isinstance(vector, ast.List | ast.Tuple) else [ast.Starred(vector)]
        return ast.List([arguments[0], *rest])
    if name.startswith(("execl", "spawnl")):
        return ast.List([arguments[0], *arguments[2:]])
    return ast.List(arguments)


def _join(heads: list[Words], tails: list[Words]) -> list[Words]:
    if len(heads) * len(tails) > MOST_FORMS:
        return [[*head, None] for head in heads]
    if len(tails) > 1:
        return [head + tail for head in heads for tail in tails]
    for head in heads:
        head.extend(tails[0])
    return heads


class Reader:
    """Works out one command line. Its budget ends cycles, and keeps each call's cost from growing with the file."""

    def __init__(self, values: Values) -> None:
        """Starts with a full budget."""
        self.values = values
        self.budget = MOST_STEPS

    def _afford(self, parts: list[ast.expr] | None) -> list[ast.expr]:
        if not parts or len(parts) > self.budget:
            return []
        self.budget -= len(parts)
        return parts

    def forms(self, node: ast.expr) -> list[Words]:
        """Gives each command line that a list may hold."""
        if isinstance(node, ast.List | ast.Tuple):
            forms: list[Words] = [[]]
            for item in node.elts:
                forms = _join(forms, self.forms(item.value) if isinstance(item, ast.Starred) else self.word(item))
            return forms
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) and not self.values.prefix(node):
            return _join(self.forms(node.left), self.forms(node.right))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "split":
            shlex = node.args and self.values.imports.calls(node, "shlex.split")
            return [self._split(node.args[0] if shlex else node.func.value)]
        if choices := self._afford(self.values.choices(node)):
            forms = [form for choice in choices for form in self.forms(choice)]
            return _join(forms, self._tails(node)) if len(forms) <= MOST_FORMS else [[None]]
        return self.word(node)

    def _tails(self, node: ast.expr) -> list[Words]:
        """Gives what may follow a list that grows. Any addition may be skipped, so each is also tried alone."""
        appended = self.values.variable(node).appended if isinstance(node, ast.Name) else []
        if not appended:
            return [[]]
        parts = [self.forms(part) for part in sorted(self._afford(appended), key=lambda part: part.lineno)]
        whole: list[Words] = [[]]
        for part in parts:
            whole = _join(whole, part)
        return whole + [form for part in parts for form in part] if parts else [[None]]

    def _split(self, text: ast.expr) -> Words:
        start = re.sub("[\"']", "", self.values.prefix(text))
        if string(text) is not None:
            return [*start.split()]
        # The last word is unfinished, so what follows may extend it.
        return [*(start + "?").split()[:-1], UNSPELT if self.values.fixed(text) else None]

    def word(self, node: ast.expr) -> list[Words]:
        """Gives each text that one argument may hold."""
        values = self.values
        if (literal := string(node)) is not None:
            return [[literal]]
        if isinstance(node, ast.Attribute) and values.imports.resolve(node) == ["sys.executable"]:
            return [["python"]]
        if isinstance(node, ast.Call) and node.args and values.imports.calls(node, "shutil.which"):
            return self.word(node.args[0])
        extended = isinstance(node, ast.Name) and values.variable(node).appended
        if not extended and (choices := values.choices(node)):
            return [word for choice in self._afford(choices) for word in self.word(choice)] or [[None]]
        return [[(values.prefix(node) or UNSPELT) if values.fixed(node) else None]]


def _program(word: str | None) -> str:
    return re.split(r"[/\\]", word or "")[-1].lower().removesuffix(".exe")


def _operands(words: Words, takes_value: re.Pattern[str] | None = None) -> Words:
    """Drops the leading options, settings and numbers."""
    at = 0
    while at < len(words) and (word := words[at]) and (word[0] in "-0123456789" or "=" in word):
        at += 2 if takes_value and takes_value.fullmatch(word) else 1
    return words[at:]


def _judge(words: Words, *, fed: bool) -> str:
    while words and _program(words[0]) in LAUNCHERS and len(words) > 1:
        words = _operands(words[1:], LAUNCHER_VALUE) or [UNSPELT]
    if not words or words[0] is None:
        return "program"
    program, arguments = _program(words[0]), words[1:]
    if program == "ssh":
        return "shell" if None in arguments[-1:] + _operands(arguments, SSH_VALUE)[1:] else ""
    if program in JOINERS:
        return "shell" if None in arguments or fed else ""
    if INTERPRETER.fullmatch(program):
        script = _operands(arguments)[:1]
        if script == [None] or (not script and fed):
            return "shell"
    return "shell" if _passes_code(words) else ""


def _passes_code(words: Words) -> bool:
    """Finds "sh ... -c INPUT" anywhere, as in "docker exec box sh -c INPUT"."""
    interpreter = expects_code = False
    for before, word in itertools.pairwise(["", *words]):
        if word is None:
            if expects_code:
                return True
        elif word.startswith("-"):
            expects_code |= interpreter and bool(CODE_FLAG.fullmatch(word))
        else:
            expects_code = False
            # After a script or module, as opposed to an option's value, options are no longer the interpreter's.
            option_value = before != "-m" and (before or "").startswith("-")
            interpreter = (interpreter and option_value) or bool(INTERPRETER.fullmatch(_program(word)))
    return False
