# SPDX-License-Identifier: Apache-2.0
# SPDX-FileCopyrightText: Copyright The Lance Authors
"""Runs an exported script, and logs how each of its steps ended in `steps.jsonl`.

The first argument is the script. With no other, it is a reproducer, which counts as one
step. Otherwise it defines steps, and the second argument is a JSON object with the
dataset's `path`, `is_uri`, and the numbers of the steps that are `queries`.
"""

import ast
import json
import runpy
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

LOG = Path("steps.jsonl").absolute()


class Stop(Exception):
    """A write has failed, so the later steps expect a table that is not there."""


def log(
    step: int,
    ending: str,
    error: BaseException | None = None,
    version: int = 0,
    required: Sequence[bool] = (),
) -> None:
    """A line replaces the earlier ones of its step, so a step starts as `died`."""
    message = f"{type(error).__name__}: {error}" if error is not None else ""
    entry = {
        "step": step,
        "ending": ending,
        "message": message.encode(errors="replace").decode(),
        "version": version,
        "required": required,
    }
    with LOG.open("a") as file:
        print(json.dumps(entry), file=file)


def load(script: str) -> tuple[dict[str, Any], set[str]]:
    """The script's globals, and the names that this release could not import."""
    scope: dict[str, Any] = {}
    missing: set[str] = set()
    for statement in ast.parse(Path(script).read_bytes()).body:
        try:
            exec(compile(ast.Module([statement], []), script, "exec"), scope)
        except ImportError:
            if not isinstance(statement, ast.ImportFrom):
                raise
            missing.update(alias.name for alias in statement.names)
    return scope, missing


def lacks_api(error: BaseException) -> bool:
    message = str(error)
    if "storage version" in message.lower() and "unknown" in message.lower():
        return True
    # An error from Lance's Rust code names its source file, except for a missing index.
    is_from_python = ".rs:" not in message and not message.endswith("not found'")
    kinds = (AttributeError, ImportError, KeyError, NotImplementedError, TypeError)
    return is_from_python and isinstance(error, kinds)


def ending(error: BaseException, missing: set[str]) -> str:
    if isinstance(error, AssertionError):
        return "wrong"
    if isinstance(error, NameError):
        return "lacks_api" if error.name in missing else "broken"
    return "lacks_api" if lacks_api(error) else "error"


def run_reproducer(script: str) -> None:
    log(0, "died")
    try:
        runpy.run_path(script, run_name="__main__")
    # A Rust panic arrives as a BaseException.
    except BaseException as error:
        log(0, ending(error, set()), error)
    else:
        log(0, "passed")


def run_steps(script: str, *, path: str, is_uri: bool, queries: list[int]) -> None:
    scope, missing = load(script)

    @contextmanager
    def step(number: int) -> Iterator[Callable[[Any], None]]:
        log(number, "died")
        state: dict[str, Any] = {"ending": "refused"}

        def passed(ds: Any) -> None:
            if number not in queries:
                ds.validate()
            required = [not field.nullable for field in ds.schema]
            state.update(ending="passed", version=ds.version, required=required)

        try:
            yield passed
        except BaseException as error:
            log(number, ending(error, missing), error)
            if number not in queries:
                raise Stop from error
        else:
            log(number, **state)

    with suppress(Stop):
        scope["reproduce"](Path(path).as_uri() if is_uri else path, step)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        run_steps(sys.argv[1], **json.loads(sys.argv[2]))
    else:
        run_reproducer(sys.argv[1])
