#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# SPDX-FileCopyrightText: Copyright The Lance Authors
#
# The one test command: builds the target, runs every test, then the gate over the crash suite.
# Arguments go to `cargo test`.
set -euo pipefail

# shellcheck source-path=SCRIPTDIR source=scripts/setup.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/scripts/setup.sh"

unset LANCE_FUZZ_SABOTAGE
prepare_cargo
# With a target named, this only fetches the LLVM tools, which tests would otherwise race to do.
LANCE_FUZZ_COVERAGE_TARGET=none "$fuzz_dir/scripts/build-coverage" >/dev/null
wants_all_areas=true provide_target
LANCE_FUZZ_WEED=$("$fuzz_dir/scripts/install-s3")
export LANCE_FUZZ_TARGET=$target LANCE_FUZZ_WEED

cargo_in_fuzz test --no-fail-fast -p lance-fuzz-protocol -p lance-fuzz-planted \
  -p lance-fuzz-model -p lance-fuzz-export -p lance-fuzz-cli -p lance-fuzz-tests "$@"
"$fuzz_dir/lance-fuzz" replay
