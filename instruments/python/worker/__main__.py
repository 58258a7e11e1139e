"""Answers one JSON request a line until its input ends. The only argument is the tools' folder."""

import binascii
import fcntl
import gc
import json
import os
import sys
import warnings
from collections.abc import Callable

if sys.hexversion < 0x030B0000:
    sys.exit(f"this is Python {sys.version.split()[0]}")

from jobs import Jobs

LIFELINE = 3


def die_with_parent() -> None:
    """Has the kernel send SIGIO when the parent's end of the lifeline closes, so busy C code ends too."""
    fcntl.fcntl(LIFELINE, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(LIFELINE, fcntl.F_SETFL, os.O_ASYNC)


def main() -> None:
    """Serves requests."""
    die_with_parent()
    warnings.simplefilter("ignore")
    # The program's folder is about to be removed, and someone else could then take its name.
    del sys.path[0]
    if sys.argv[1]:
        sys.path.append(sys.argv[1])
    # Collecting only between requests spares large trees many fruitless passes.
    gc.disable()
    jobs = Jobs()
    gc.freeze()
    handlers: dict[str, Callable[[bytes], object]] = {
        "probe": jobs.probe,
        "measure": jobs.measure,
        "measure-part": lambda data: jobs.measure(data, alone=False),
        "fix": jobs.fix,
    }
    for line in sys.stdin.buffer:
        request, loaded = json.loads(line), len(sys.modules)
        answer = handlers[request["job"]](binascii.a2b_base64(request.get("code", "")))
        sys.stdout.buffer.write(json.dumps(answer).encode() + b"\n")
        sys.stdout.buffer.flush()
        gc.collect()
        if len(sys.modules) > loaded:
            gc.freeze()


main()
