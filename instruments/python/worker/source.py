"""Turns a file's bytes into the tree that Python would run, without running it."""

import ast
import io
import tokenize
from dataclasses import dataclass

# The parser reuses one object for each operator and context, so these have no one parent.
SHARED_NODES = {"ctx", "op", "ops"}


@dataclass(frozen=True)
class Source:
    """A parsed file."""

    text: str
    tree: ast.Module
    nodes: list[ast.AST]
    """Every node, parents first."""
    parents: dict[ast.AST, ast.AST]


def refusal(message: str, line: int) -> SyntaxError:
    """Makes the error for a fault that the parser does not place."""
    return SyntaxError(message, ("", line, 1, ""))


def decode(data: bytes) -> str:
    """Reads bytes as Python reads a saved file, coding declaration included."""
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    try:
        text = data.decode(encoding)
        # In utf-7 and the like a comment can spell a line break, and so hold code that no reader sees.
        same_lines = encoding.startswith("utf-8") or (
            "\r" not in text and text.split("\n") == [line.decode(encoding) for line in data.split(b"\n")]
        )
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise refusal(f"the file is not valid {encoding}: save it as UTF-8", line) from error
    except (LookupError, UnicodeError) as error:
        raise refusal(f"source cannot be read as {encoding}: remove the coding declaration", 1) from error
    if not same_lines:
        raise refusal(f"the coding declaration {encoding} hides line breaks: remove it", 1)
    if "\0" in text:
        raise refusal("source code cannot contain NUL bytes", text.count("\n", 0, text.index("\0")) + 1)
    return text


def parse(data: bytes) -> Source:
    """Raises SyntaxError unless the file parses."""
    text = decode(data)
    try:
        tree = ast.parse(text, "<source>")
    except UnicodeError as error:
        raise refusal("the coding declaration gives invalid text: remove it", 1) from error
    nodes: list[ast.AST] = [tree]
    parents: dict[ast.AST, ast.AST] = {}
    for node in nodes:
        for field in node._fields:
            value = getattr(node, field, None)
            for child in value if isinstance(value, list) else (value,):
                if isinstance(child, ast.AST) and field not in SHARED_NODES:
                    parents[child] = node
                    nodes.append(child)
    return Source(text, tree, nodes, parents)


def check_compiles(source: Source) -> None:
    """Raises SyntaxError for what parses but does not compile, such as a return outside a function."""
    compile(source.text, "<source>", "exec", dont_inherit=True, optimize=0)


def string(node: ast.AST | None) -> str | None:
    """Gives the value of a string literal."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def dotted(node: ast.AST) -> str:
    """Spells a name such as os.path.join. A root that is not a name is left empty."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    parts.append(node.id if isinstance(node, ast.Name) else "")
    return ".".join(reversed(parts))


def keyword(call: ast.Call, name: str) -> ast.expr | None:
    """Gives a call's keyword argument."""
    return next((item.value for item in call.keywords if item.arg == name), None)
