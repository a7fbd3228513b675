# SPDX-License-Identifier: Apache-2.0
# SPDX-FileCopyrightText: Copyright The Lance Authors
"""Runs the pieces of code that interpreter.rs sends, and says how each ended.

The argument is a file of imports and helpers. Each line of stdin is a piece of code as
JSON, or `null` at the end of a case, and gets one line in reply. Nothing is judged here.
"""

import ast
import dis
import json
import os
import resource
import sys
import threading
import time
import traceback
from collections import Counter
from pathlib import Path
from types import TracebackType
from typing import Any

from runner import ending, load

MAX_CHARS = 2000


def printable(value: object) -> str:
    return str(value).encode(errors="replace").decode()


def items(value: object) -> list[str]:
    if isinstance(value, Counter):
        value = list(value.elements())
    elif isinstance(value, dict):
        value = sorted(value.items())
    elif isinstance(value, set):
        value = sorted(value)
    return [printable(item) for item in (value if isinstance(value, list) else [value])]


def failed_part(source: str, place: TracebackType) -> dict[str, object]:
    """Evaluates the assertion again, to find the comparison that does not hold."""
    names = {**place.tb_frame.f_globals, **place.tb_frame.f_locals}

    def value(node: ast.expr) -> object:
        return eval(ast.unparse(node), names)

    asserts = (
        node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Assert)
    )
    earlier = (node for node in asserts if node.lineno <= place.tb_lineno)
    test = max(earlier, key=lambda node: node.lineno).test
    if isinstance(test, ast.BoolOp):
        test = next((part for part in test.values if not value(part)), test)
    operands = []
    if isinstance(test, ast.Compare):
        sides = [test.left, *test.comparators]
        links = [
            ast.Compare(a, [op], [b]) for a, op, b in zip(sides, test.ops, sides[1:])
        ]
        test = next((link for link in links if not value(link)), test)
        operands = [test.left, test.comparators[0]]
    elif isinstance(test, ast.UnaryOp):
        operands = [test.operand]
    return {
        "test": ast.unparse(test),
        "operands": [items(value(node)) for node in operands],
    }


def is_pyarrows_own(frames: traceback.StackSummary, line: str) -> bool:
    """Whether pyarrow could not make a request's data, as opposed to reading an answer."""
    is_in_lance = any("/site-packages/lance/" in frame.filename for frame in frames)
    reads = any(call in line for call in ("read_all(", "validate(", "(parts)"))
    return frames[-1].filename.startswith("pyarrow/") and not is_in_lance and not reads


def failure(
    error: BaseException, sources: dict[str, str], missing: set[str]
) -> dict[str, object]:
    place = error.__traceback__
    assert place is not None
    while place.tb_next is not None:
        place = place.tb_next
    code = place.tb_frame.f_code
    is_ours = code.co_filename in sources
    is_raise = dis.opname[code.co_code[place.tb_lasti]] == "RAISE_VARARGS"
    message, kind = printable(error), ending(error, missing)
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if frame.filename in sources]
    line = (
        sources[ours[-1].filename].split("\n")[(ours[-1].lineno or 1) - 1].strip()
        if ours
        else ""
    )
    details: dict[str, object] = {}
    if is_ours and kind == "wrong":
        details = failed_part(sources[code.co_filename], place)
        message = message[:MAX_CHARS]
    elif is_ours and isinstance(error, LookupError) or isinstance(error, SyntaxError):
        kind = "broken"
    elif kind != "lacks_api" and is_raise and error.__context__ is None:
        kind = "rejected"
    elif kind == "wrong":
        kind = "error"
    elif is_pyarrows_own(frames, line):
        kind = "lacks_api"
    return {
        "ending": kind,
        "class": type(error).__name__,
        "message": message,
        "line": line,
        **details,
    }


def exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def main(prelude: str) -> None:
    threading.Thread(target=exit_with, args=[os.getppid()], daemon=True).start()
    # Whatever a library prints must not pass for a reply.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    scope, missing = load(prelude)
    helpers, sources = dict(scope), {prelude: Path(prelude).read_text()}
    for line in sys.stdin.buffer:
        source = json.loads(line)
        reply: dict[str, Any] = {}
        if source is None:
            # The helpers look their names up in this very dictionary.
            scope.clear()
            scope.update(helpers)
            sources = {prelude: sources[prelude]}
        else:
            name = f"<code {len(sources)}>"
            sources[name] = source
            try:
                exec(compile(source, name, "exec"), scope)
            # A Rust panic arrives as a BaseException.
            except BaseException as error:
                reply["failure"] = failure(error, sources, missing)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        reply["peak_mib"] = peak >> (20 if sys.platform == "darwin" else 10)
        reply["cpu_seconds"] = time.process_time()
        reply["answer"] = scope.pop("answer", None)
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
