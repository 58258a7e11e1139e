"""The work of a scan-only experiment, in inspect_ai: generate, compile, check names and run bandit.

Arguments: the number of samples, "commands" or "libraries", and a log folder. Prints the count of each status.
"""

import ast
import json
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import inspect_ai
from bandit.core.config import BanditConfig
from bandit.core.manager import BanditManager
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, scorer
from inspect_ai.solver import TaskState, generate
from inspect_ai.util import subprocess
from pyflakes.checker import Checker

CONFIG = BanditConfig()


async def with_commands(path: Path) -> int:
    """Counts findings as the usual commands do. The pyflakes command compiles the file too."""
    await subprocess([sys.executable, "-m", "pyflakes", str(path)])
    result = await subprocess([sys.executable, "-m", "bandit", "--quiet", "--format", "json", str(path)])
    return len(json.loads(result.stdout)["results"])


def with_libraries(path: Path) -> int:
    """Counts findings with no new process, which is the fastest that a scorer can be."""
    tree = ast.parse(path.read_text())
    compile(tree, path.name, "exec")
    Checker(tree)
    manager = BanditManager(CONFIG, "file")
    manager.files_list = [str(path)]
    manager.run_tests()
    return len(manager.get_issue_list())


def scanner(way: str) -> Scorer:
    async def score(state: TaskState, _target: Target) -> Score:
        code = re.findall(r"```\w*\n(.*?)```", state.output.completion, re.DOTALL)[0]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "snippet.py")
            path.write_text(code)
            return Score(value=await with_commands(path) if way == "commands" else with_libraries(path))

    return score


def main() -> None:
    count, way, logs = sys.argv[1:]
    samples = [Sample(input=f"Write program {i}.") for i in range(int(count))]
    task = inspect_ai.Task(dataset=samples, solver=generate(), scorer=scorer(metrics=[], name="scan")(scanner)(way))
    log = inspect_ai.eval(task, model="openai-api/mock/scripted", log_dir=logs, display="none")[0]
    scores = [score.value for sample in log.samples or [] for score in (sample.scores or {}).values()]
    print(json.dumps(Counter("residual" if value else "clean" for value in scores)))


if __name__ == "__main__":
    main()
