name: Fuzz replay

# The manual is fuzz/docs/pull-requests.md. Tests in fuzz/cli/tests play this workflow.

on:
  pull_request:
    branches: [main, "release/**"]
    paths: [fuzz/**, rust/**, protos/**, .cargo/**, Cargo.toml, Cargo.lock, rust-toolchain.toml, .github/workflows/fuzz-replay.yml]
  push:
    branches: [main, "release/**"]
    paths: [fuzz/**, rust/**, protos/**, .cargo/**, Cargo.toml, Cargo.lock, rust-toolchain.toml, .github/workflows/fuzz-replay.yml]

permissions:
  actions: read
  contents: read

# No push cancels another, since each build may be some pull request's baseline.
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  FUZZ_TIME: 3m
  TRIAGE_TIME: 10m

jobs:
  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false, fetch-depth: 2 }
      - uses: ./fuzz/ci/actions/prepare
      - name: Build, and fetch the base's build
        id: build
        env:
          GH_TOKEN: ${{ github.token }}
        run: fuzz/ci/build-change
      - name: Check that no area stopped compiling
        if: steps.build.outputs.is_built
        run: fuzz/ci/check-areas
      - name: Replay the crash suite
        if: ${{ !cancelled() && steps.build.outputs.is_built }}
        run: fuzz/lance-fuzz replay ${BASELINE:+--baseline "$BASELINE"}
      - name: Fuzz
        if: ${{ !cancelled() && steps.build.outputs.is_built }}
        run: fuzz/ci/judge run --changed HEAD^1 --time "$FUZZ_TIME" --triage-time "$TRIAGE_TIME"
      - if: ${{ !cancelled() && steps.build.outputs.is_built }}
        continue-on-error: true
        uses: ./fuzz/ci/actions/upload
        with: { name: fuzz-report, path: fuzz-report, days: 14 }

  baseline:
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - uses: ./fuzz/ci/actions/prepare
        with:
          cache: ${{ github.ref == 'refs/heads/main' && 'save' || 'restore' }}
      - name: Build
        id: build
        run: |
          fuzz/scripts/pack build.tar
          name=$(fuzz/ci/build-name HEAD)
          echo "name=$name" >> "$GITHUB_OUTPUT"
      - uses: ./fuzz/ci/actions/upload
        with: { name: "${{ steps.build.outputs.name }}", path: build.tar, days: 30 }
