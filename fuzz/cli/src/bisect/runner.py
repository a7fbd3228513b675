# SPDX-License-Identifier: Apache-2.0
# SPDX-FileCopyrightText: Copyright The Lance Authors
"""Runs an exported script, and says by exit status how it ended.

The script holds no harness code, so a release that lacks one of its calls is told
apart here. The statuses are those that trial.rs reads.
"""

import runpy
import sys

WRONG_ANSWER = 10
MISSING_API = 11
ERROR = 12


def lacks_api(error: BaseException) -> bool:
    message = str(error)
    if "storage version" in message.lower() and "unknown" in message.lower():
        return True
    # An error from Lance's Rust code names its source file, but for a missing index.
    is_from_python = ".rs:" not in message and not message.endswith("not found'")
    kinds = (AttributeError, ImportError, KeyError, NotImplementedError, TypeError)
    return is_from_python and isinstance(error, kinds)


def main(script: str) -> int:
    try:
        runpy.run_path(script, run_name="__main__")
    except KeyboardInterrupt:
        raise
    # A Rust panic arrives as a BaseException.
    except BaseException as error:
        print(f"{type(error).__name__}: {error}")
        if isinstance(error, AssertionError):
            return WRONG_ANSWER
        return MISSING_API if lacks_api(error) else ERROR
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
