name: Fuzz replay

# The manual is fuzz/docs/ci.md.

on:
  pull_request:
    branches: [main, "release/**"]
    paths:
      - fuzz/**
      - rust/**
      - protos/**
      - .cargo/**
      - Cargo.toml
      - Cargo.lock
      - rust-toolchain.toml
      - .github/workflows/fuzz-*.yml
  push:
    branches: [main, "release/**"]
    paths:
      - fuzz/**
      - rust/**
      - protos/**
      - .cargo/**
      - Cargo.toml
      - Cargo.lock
      - rust-toolchain.toml
      - .github/workflows/fuzz-*.yml

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          persist-credentials: false
      - uses: actions-rust-lang/setup-rust-toolchain@a0b538fa0b742a6aa35d6e2c169b4bd06d225a98 # v1
        with:
          cache: false
          rustflags: ""
      - name: Follow Lance's lock file, which the cache is keyed on
        run: fuzz/scripts/seed-lock
      - uses: Swatinem/rust-cache@779680da715d629ac1d338a641029a2f4372abb5 # v2
        with:
          workspaces: fuzz
          cache-on-failure: true
          shared-key: fuzz-${{ hashFiles('fuzz/scripts/rustc-wrapper') }}
          save-if: ${{ github.ref == 'refs/heads/main' }}
      - name: Build
        run: fuzz/scripts/build-target
      - name: Replay the crash suite
        run: fuzz/lance-fuzz replay
      - name: Restore last night's corpus
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: fuzz/corpus/grown
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fuzz-corpus-
      - name: Fuzz briefly, without blocking
        id: fuzz
        continue-on-error: true
        run: fuzz/lance-fuzz run --time 3m --out fuzz-report
      - name: Publish the summary
        continue-on-error: true
        env:
          OUTCOME: ${{ steps.fuzz.outcome }}
        run: |
          if [[ $OUTCOME != success ]]; then
            echo "::warning title=Fuzzing::The short pass was not clean, perhaps not because of this change. See the summary."
          fi
          cat fuzz-report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4
        continue-on-error: true
        with:
          name: fuzz-report
          path: fuzz-report
          if-no-files-found: error
          overwrite: true
          retention-days: 14
      - name: Test the fuzzer
        run: fuzz/test.sh

  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          persist-credentials: false
      - uses: actions-rust-lang/setup-rust-toolchain@a0b538fa0b742a6aa35d6e2c169b4bd06d225a98 # v1
        with:
          cache: false
          rustflags: ""
          components: rustfmt, clippy
      - name: Follow Lance's lock file, which the cache is keyed on
        run: fuzz/scripts/seed-lock
      - uses: Swatinem/rust-cache@779680da715d629ac1d338a641029a2f4372abb5 # v2
        with:
          workspaces: fuzz
          cache-on-failure: true
          save-if: ${{ github.ref == 'refs/heads/main' }}
      - run: fuzz/scripts/lint
