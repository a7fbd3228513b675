# SPDX-License-Identifier: Apache-2.0
# SPDX-FileCopyrightText: Copyright The Lance Authors
"""Runs an exported script step by step, and logs how each step ended.

Arguments: the script, the dataset's path, and a JSON object with `is_uri` and the
numbers of the steps that are `queries`. The log, which older.rs reads, is `steps.jsonl`.
"""

import ast
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from runner import lacks_api


class Stop(Exception):
    """A write has failed, so the later steps expect a table that is not there."""


def log(**entry: object) -> None:
    with Path("steps.jsonl").open("a") as file:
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


def ending(error: BaseException, missing: set[str]) -> str:
    if isinstance(error, AssertionError):
        return "wrong"
    if isinstance(error, NameError):
        return "lacks_api" if error.name in missing else "broken"
    return "lacks_api" if lacks_api(error) else "error"


def main(script: str, path: str, *, is_uri: bool, queries: list[int]) -> None:
    scope, missing = load(script)

    @contextmanager
    def step(number: int) -> Iterator[Callable[[Any], None]]:
        # Each line replaces the earlier ones of its step, so a death leaves this one.
        log(step=number, ending="died")
        state: dict[str, object] = {"ending": "refused"}

        def passed(ds: Any) -> None:
            if number not in queries:
                ds.validate()
            required = [not field.nullable for field in ds.schema]
            state.update(ending="passed", version=ds.version, required=required)

        try:
            yield passed
        # A Rust panic arrives as a BaseException.
        except BaseException as error:
            words = f"{type(error).__name__}: {error}".encode(errors="replace")
            log(step=number, ending=ending(error, missing), words=words.decode())
            if number not in queries:
                raise Stop from error
        else:
            log(step=number, **state)

    with suppress(Stop):
        scope["reproduce"](Path(path).as_uri() if is_uri else path, step)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], **json.loads(sys.argv[3]))
