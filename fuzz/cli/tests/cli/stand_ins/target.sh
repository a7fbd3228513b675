#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# SPDX-FileCopyrightText: Copyright The Lance Authors
#
# The end of a built stand-in: the real target, as a build of `commit` with the bug `sabotage`.

[[ -z ${sabotage:-} ]] || export LANCE_FUZZ_SABOTAGE=$sabotage

# Workers only repeat their corpus, so that chance finds none of Lance's real bugs. The canary's
# have a focus, and are left alone.
if [[ ${LANCE_FUZZ_WORKER:-} == *'"focus":null'*'"guided"'* ]]; then
  LANCE_FUZZ_WORKER=$(jq --compact-output '.task = "repeat"' <<<"$LANCE_FUZZ_WORKER")
fi
[[ ${LANCE_FUZZ_SERVE:-} ]] || exec "${real:?}" "$@"

exec "$real" "$@" > >(
  read -r ready
  jq --compact-output --arg commit "${commit:?}" --arg fuzzer "${fuzzer:?}" \
    --arg missing "${missing:-}" --arg sanitizer "${sanitizer:-}" '.ready += {
      lance_commit: $commit, fuzzer: $fuzzer, sabotage: null,
      sanitizer: ($sanitizer | if . == "" then null else . end),
      missing_areas: ($missing | split(" ") | map({name: ., error: "error[E0063]: missing field"}))
    }' <<<"$ready"
  exec cat
)
