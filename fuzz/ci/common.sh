#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# SPDX-FileCopyrightText: Copyright The Lance Authors
#
# Sourced by the scripts of the workflows, which run from the root of the repository.
# A report repeats the command as it was called, so they call it as fuzz/lance-fuzz.

# shellcheck source-path=SCRIPTDIR source=../scripts/setup.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../scripts/setup.sh"

# What a job works with: build.tar and, if there are any, baseline.tar, memory.json and
# corpus.tar.gz. The jobs of a night share this folder as an artifact.
work=$fuzz_dir/artifacts/ci
mkdir -p "$work"

# announce notice|warning|error MESSAGE: shows it on the run's page and in the job's summary.
announce() {
  local level=$1
  shift
  echo "::$level title=Fuzzing::$*"
  printf '**%s**\n\n' "$*" >>"$GITHUB_STEP_SUMMARY"
}

# Sets a variable here and in the job's later steps.
set_for_job() {
  export "$1=$2"
  echo "$1=$2" >>"$GITHUB_ENV"
}

# Prints what a target is made of, as JSON.
about() { LANCE_FUZZ_TARGET=$1 "$fuzz_dir/lance-fuzz" about --json; }

# Makes fuzz/lance-fuzz run the packed build, from the kept corpus.
unpack_build() {
  tar -xf "$work/build.tar" -C "$RUNNER_TEMP"
  set_for_job LANCE_FUZZ_CLI "$RUNNER_TEMP/lance-fuzz/lance-fuzz"
  set_for_job LANCE_FUZZ_TARGET "$RUNNER_TEMP/lance-fuzz/dataset_ops"
  mkdir -p "$fuzz_dir/corpus/grown"
  [[ ! -e $work/corpus.tar.gz ]] || tar -xzf "$work/corpus.tar.gz" -C "$fuzz_dir/corpus"
}

# Sets BASELINE to the folder of the unpacked baseline, or to nothing.
unpack_baseline() {
  local folder=$RUNNER_TEMP/baseline
  set_for_job BASELINE ""
  [[ -e $work/baseline.tar ]] || return 0
  mkdir -p "$folder"
  tar -xf "$work/baseline.tar" -C "$folder" --strip-components 1
  # If the command cannot read its answers, every comparison would fail, on every later night too.
  if about "$folder/dataset_ops" >/dev/null; then
    set_for_job BASELINE "$folder"
  else
    announce warning "The earlier build does not work with this fuzzer, so it is no baseline."
    rm "$work/baseline.tar"
  fi
}
