"""Runs pytest in the sandbox, and reports each test on descriptor 3."""

import ast
import contextlib
import json
import os
import site
import sys
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

# Plug-ins that no test needs, and that take time to load or print what varies between runs.
UNUSED = "cacheprovider doctest junitxml pastebin faulthandler setuponly setupplan unraisableexception threadexception"


def declared_tests(path: Path) -> Iterator[str]:
    """Names the tests in a file without running it, so before the code can remove any."""
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        return  # pytest words the error.
    for node in tree.body:
        in_class = isinstance(node, ast.ClassDef) and node.name.startswith("Test")
        for member in node.body if isinstance(node, ast.ClassDef) and in_class else [node]:
            if (
                isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef)
                and member.name.startswith("test")
                and not any("fixture" in ast.unparse(decorator).split("(")[0] for decorator in member.decorator_list)
            ):
                yield member.name


class Reporter:
    """A pytest plug-in that announces the tests, and then says how each one ended."""

    def __init__(self, token: str, code: Path, tests: list[Path]) -> None:
        self.token, self.code, self.pid = token, code, os.getpid()
        self.declared = {(path, name) for path in tests for name in declared_tests(path)}
        self.called: set[str] = set()
        # The copy is not inherited by programs that the tests start.
        self.channel = os.fdopen(os.dup(3), "w")
        os.close(3)

    def send(self, kind: str, name: str = "", message: str = "") -> None:
        if os.getpid() == self.pid:
            event = {"token": self.token, "kind": kind, "name": name, "message": message[:100_000]}
            print("\n" + json.dumps(event), file=self.channel, flush=True)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            problems = [line[1:].strip() for line in report.longreprtext.splitlines() if line.startswith("E ")]
            self.send("error", message=f"{report.nodeid} does not load: {problems[-1] if problems else report.outcome}")

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
        # "from solution import *" brings in the code's own tests.
        items[:] = [item for item in items if Path(item.reportinfo()[0]) != self.code]
        collected = {(item.path, getattr(item, "originalname", item.name)) for item in items}
        for _, name in sorted(self.declared - collected):
            self.send("error", message=f"the test {name} was replaced or cannot be collected")
        yield
        for item in items:
            self.send("expect", item.nodeid)
        if not items:
            self.send("error", message="there are no tests: write def test_name()")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.skipped or hasattr(report, "wasxfail"):
            self.send("skip", report.nodeid, "skipped or expected to fail, which is not a pass")
        elif report.failed:
            self.send("fail", report.nodeid, report.longreprtext)
        elif report.when == "call":
            self.called.add(report.nodeid)
        elif report.when == "teardown" and report.nodeid in self.called:
            self.send("pass", report.nodeid)


def main() -> int:
    job_file = Path(__file__).with_name("job.json")
    job = json.loads(job_file.read_bytes())
    job_file.unlink()
    folder = Path(job["folder"])
    code, tests = folder / job["code"], [folder / name for name in job["tests"]]
    sys.path.insert(0, str(code.parent))
    site.setquit()  # exit() and quit(), which -S leaves out
    # pytest shortens and compares paths in ways that cannot be tidied afterwards, so temporary names must repeat.
    tempfile._get_candidate_names().rng.seed(0)  # type: ignore[attr-defined]
    arguments = [
        *(f"-pno:{name}" for name in UNUSED.split()),
        # Twice quiet drops the time taken. The assertions keep their usual detail.
        *("-qq", "-o", "verbosity_assertions=0", "-rN", "--tb=short", "--disable-warnings", "--color=no"),
        *("--basetemp=/tmp/pytest", f"--rootdir={folder}", "-m", job["markers"], "-k", job["keywords"]),
        *map(str, tests),
    ]
    return pytest.main(arguments, plugins=[Reporter(job["token"], code, tests)])


if __name__ == "__main__":
    status = main()
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()
    # A thread that the code left running must not hold up the result.
    os._exit(status)
