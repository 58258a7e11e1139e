"""The jobs of a worker. Answers have the shape of Go's verdict.Report."""

import binascii
import sys
from collections.abc import Callable
from typing import Generic, TypeVar

from absent import absent_imports
from declarations import declarations
from mend import add_imports
from names import Names, Undecided
from scanner import Scanner
from source import Source, check_compiles, parse

Record = dict[str, object]
Engine = TypeVar("Engine", Names, Scanner)


def outcome(name: str, stage: str, version: str, status: str, reason: str = "") -> Record:
    """Says how one tool fared."""
    return {"name": name, "stage": stage, "version": version, "status": status, "reason": reason}


def python_outcome(status: str, reason: str = "") -> Record:
    """Says how the compiler fared."""
    return outcome("python", "build", sys.version.split()[0], status, reason)


def describe(error: Exception) -> str:
    """Words a failure without the exception's own text, which may quote the code."""
    if isinstance(error, RecursionError | MemoryError):
        return f"{type(error).__name__}: the code is too large or too deeply nested to check: simplify it"
    return " ".join([type(error).__name__, *getattr(error, "__notes__", [])])


class Tool(Generic[Engine]):
    """An installed tool, or the reason why it does not load."""

    def __init__(self, name: str, stage: str, load: Callable[[], Engine]) -> None:
        """Loads the tool if it can."""
        self.name, self.stage = name, stage
        self.engine: Engine | None = None
        self.missing = ""
        try:
            self.engine = load()
        except Exception as error:
            self.missing = f'{name} does not load ({error}): run "harness doctor --install"'

    def outcome(self, status: str, reason: str = "") -> Record:
        """Says how the tool fared. A missing tool is unavailable whatever the code."""
        if self.engine is None:
            return outcome(self.name, self.stage, "", "unavailable", self.missing)
        return outcome(self.name, self.stage, self.engine.version, status, reason)

    def run(self, source: Source) -> tuple[Record, list[Record]]:
        """Gives the tool's outcome and what it saw."""
        try:
            results = self.engine.check(source) if self.engine else []
        except Undecided as reason:
            return self.outcome("not_applicable", str(reason)), []
        except Exception as error:
            return self.outcome("failed", f"{self.name} failed with {describe(error)}"), []
        return self.outcome("completed"), [{**result, "instrument": self.name} for result in results]


class Jobs:
    """Holds the loaded tools."""

    def __init__(self) -> None:
        """Loads pyflakes and bandit, each on its own."""
        self.pyflakes = Tool("pyflakes", "build", Names)
        self.bandit = Tool("bandit", "scan", Scanner)

    def outcomes(self, python: Record, status: str, reason: str = "") -> list[Record]:
        """Lists the compiler's outcome, then one status for the other tools."""
        return [python, self.pyflakes.outcome(status, reason), self.bandit.outcome(status, reason)]

    def probe(self, _data: bytes) -> Record:
        """Names the tools."""
        return {"instruments": self.outcomes(python_outcome("completed"), "completed")}

    def measure(self, data: bytes, *, alone: bool = True) -> Record:
        """Compiles and scans one file. Unless it is alone, a file beside it may have a standard module's name."""
        report: Record = {}
        try:
            source = parse(data)
            report["declarations"] = declarations(source.tree)
            check_compiles(source)
        except SyntaxError as error:
            place = {"line": max(error.lineno or 0, 0), "column": max(error.offset or 0, 0)}
            report["errors"] = [{**place, "message": error.msg, "instrument": "python"}]
            compiler = python_outcome("completed")
            report["instruments"] = self.outcomes(compiler, "not_applicable", "the code does not compile")
        except (RecursionError, MemoryError) as error:
            reason = f"python failed with {describe(error)}"
            report["instruments"] = self.outcomes(python_outcome("failed", reason), "failed", reason)
        else:
            names, undefined = self.pyflakes.run(source)
            report["errors"] = (absent_imports(source) if alone else []) + undefined
            scan, report["findings"] = self.bandit.run(source)
            report["instruments"] = [python_outcome("completed"), names, scan]
        return report

    def fix(self, data: bytes) -> Record:
        """Adds missing imports. An answer without code means that nothing can be done."""
        answer = self.probe(data)
        if self.pyflakes.engine:
            try:
                fixed = add_imports(data, self.pyflakes.engine)
            except (SyntaxError, RecursionError, MemoryError):
                return answer
            answer["code"] = binascii.b2a_base64(fixed, newline=False).decode()
        return answer
