name: Fuzz nightly

# The manual is fuzz/docs/ci.md. A test in fuzz/cli/tests plays these steps for two nights.

on:
  schedule:
    - cron: "17 3 * * *"
    - cron: "47 9 * * 0" # The weekly jobs.
  workflow_dispatch:
    inputs:
      shards:
        description: Machines to fuzz on, 1 to 64
        default: "4"
      time:
        description: How long each fuzzes, such as 90s or 120m, at most 240m
        default: 120m
      lance_ref:
        description: Outside the Lance repository, the branch, tag or commit of Lance to fuzz
        type: string
        default: main
      file_issues:
        description: Open an issue for each new bug
        type: boolean
        default: false
      weekly:
        description: Also run AddressSanitizer, arm64 and macOS
        type: boolean
        default: false

permissions:
  contents: read

# Runs queue, or one would save its corpus over the other's and both could file the same bug.
concurrency:
  group: fuzz-nightly
  cancel-in-progress: false

defaults:
  run:
    shell: bash

env:
  FUZZ_TIME: ${{ inputs.time || '120m' }}
  TRIAGE_TIME: 40m
  MERGE_TIME: 90m
  COVERAGE_TIME: 180m
  MAX_ISSUES: "3"

jobs:
  build:
    if: >-
      github.event_name == 'workflow_dispatch' ||
      (github.event.schedule == '17 3 * * *' &&
      (github.repository == 'lance-format/lance' || vars.LANCE_FUZZ_NIGHTLY == 'true'))
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    outputs:
      shards: ${{ steps.plan.outputs.shards }}
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          persist-credentials: false
      - name: Check the inputs
        id: plan
        env:
          SHARDS: ${{ inputs.shards || '4' }}
        run: fuzz/scripts/plan-night "$SHARDS" "$FUZZ_TIME" >> "$GITHUB_OUTPUT"
      - uses: actions-rust-lang/setup-rust-toolchain@a0b538fa0b742a6aa35d6e2c169b4bd06d225a98 # v1
        with:
          cache: false
          rustflags: ""
      - name: Check out Lance, unless this is Lance
        if: hashFiles('rust/lance/Cargo.toml') == ''
        uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          repository: lance-format/lance
          ref: ${{ inputs.lance_ref || 'main' }}
          path: lance
          persist-credentials: false
      - name: Choose the fuzz/ folder to build
        id: place
        run: fuzz/scripts/place-night lance >> "$GITHUB_OUTPUT"
      - uses: Swatinem/rust-cache@779680da715d629ac1d338a641029a2f4372abb5 # v2
        with:
          workspaces: ${{ steps.place.outputs.folder }}
          cache-on-failure: true
          shared-key: fuzz-${{ hashFiles('fuzz/scripts/rustc-wrapper') }}
          save-if: ${{ (inputs.lance_ref || 'main') == 'main' }}
      - name: Build and pack
        env:
          FUZZ: ${{ steps.place.outputs.folder }}
        run: |
          "$FUZZ/scripts/pack" fuzz-build.tar
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4
        with:
          name: fuzz-build
          path: fuzz-build.tar
          if-no-files-found: error
          overwrite: true
          retention-days: 7

  fuzz:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 320
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.build.outputs.shards) }}
    env:
      LANCE_FUZZ_CLI: lance-fuzz/lance-fuzz
      LANCE_FUZZ_TARGET: lance-fuzz/dataset_ops
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: fuzz-build
      - run: tar -xf fuzz-build.tar
      - name: Restore last night's corpus
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: fuzz/corpus/grown
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fuzz-corpus-
      - name: Fuzz
        env:
          SHARD: ${{ matrix.shard }}
        # Every other shard mutates the corpus. Status 1 means findings, which the report job judges.
        run: |
          fresh=$((SHARD % 2 ? 100 : 33))
          fuzz/lance-fuzz run --time "$FUZZ_TIME" --triage-time "$TRIAGE_TIME" --fresh "$fresh" || [[ $? == 1 ]]
      - if: always()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4
        with:
          name: fuzz-shard-run-${{ matrix.shard }}
          path: fuzz/artifacts/run
          if-no-files-found: error
          overwrite: true
          retention-days: 30
      - if: always()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4
        with:
          name: fuzz-shard-corpus-${{ matrix.shard }}
          path: fuzz/corpus/grown
          if-no-files-found: error
          overwrite: true
          retention-days: 3

  canary:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      LANCE_FUZZ_CLI: lance-fuzz/lance-fuzz
      LANCE_FUZZ_TARGET: lance-fuzz/dataset_ops
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: fuzz-build
      - run: tar -xf fuzz-build.tar
      - run: fuzz/lance-fuzz canary

  releases:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        release: ["12.0.0", "13.0.0"]
    env:
      LANCE_FUZZ_CLI: lance-fuzz/lance-fuzz
      LANCE_FUZZ_TARGET: lance-fuzz/dataset_ops
      RELEASE: ${{ matrix.release }}
      SAMPLE: "300"
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: fuzz-build
      - run: tar -xf fuzz-build.tar
      - name: Restore last night's corpus
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: fuzz/corpus/grown
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fuzz-corpus-
      - name: Run a sample across the upgrade
        run: |
          mkdir fuzz-releases
          cp -R fuzz/corpus fuzz-releases
          fuzz/lance-fuzz replay --written-by "$RELEASE" --sample "$SAMPLE" fuzz-releases/corpus |
            tee fuzz-releases/report.txt
      - name: Publish the totals
        if: always()
        run: sed -n '/^[0-9]* of [0-9]* case/,$s/^/    /p' fuzz-releases/report.txt >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4
        with:
          name: fuzz-releases-${{ matrix.release }}
          path: fuzz-releases
          if-no-files-found: error
          overwrite: true
          retention-days: 30

  report:
    needs: [build, fuzz]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    env:
      LANCE_FUZZ_CLI: lance-fuzz/lance-fuzz
      LANCE_FUZZ_TARGET: lance-fuzz/dataset_ops
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: fuzz-build
      - run: tar -xf fuzz-build.tar
      - name: Restore last night's corpus
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: fuzz/corpus/grown
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fuzz-corpus-
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          pattern: fuzz-shard-corpus-*
          path: shard-corpora
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          pattern: fuzz-shard-run-*
          path: shard-runs
      - name: Merge and prune the corpus
        run: fuzz/lance-fuzz corpus merge shard-corpora --into fuzz/corpus/grown --out shard-runs/merge --time "$MERGE_TIME"
      - name: Save the corpus
        if: always()
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: fuzz/corpus/grown
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Pack a copy of the corpus that outlives the cache
        if: always()
        run: tar -czf fuzz-corpus.tar.gz -C fuzz/corpus grown
      - if: always()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4
        with:
          name: fuzz-corpus
          path: fuzz-corpus.tar.gz
          if-no-files-found: error
          overwrite: true
          retention-days: 90
      - name: Triage across shards
        if: always()
        run: fuzz/lance-fuzz triage shard-runs --out fuzz-report --time "$TRIAGE_TIME"
      - name: Publish the summary
        if: always()
        run: cat fuzz-report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4
        with:
          name: fuzz-report
          path: fuzz-report
          if-no-files-found: error
          overwrite: true
          retention-days: 90

  coverage:
    needs: report
    if: ${{ !cancelled() && needs.report.result != 'skipped' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          persist-credentials: false
      - uses: actions-rust-lang/setup-rust-toolchain@a0b538fa0b742a6aa35d6e2c169b4bd06d225a98 # v1
        with:
          cache: false
          rustflags: ""
      - name: Check out Lance, unless this is Lance
        if: hashFiles('rust/lance/Cargo.toml') == ''
        uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          repository: lance-format/lance
          ref: ${{ inputs.lance_ref || 'main' }}
          path: lance
          persist-credentials: false
      - name: Choose the fuzz/ folder to build
        id: place
        run: fuzz/scripts/place-night lance >> "$GITHUB_OUTPUT"
      - name: Restore Lance's dependencies, as the build job compiled them
        uses: Swatinem/rust-cache@779680da715d629ac1d338a641029a2f4372abb5 # v2
        with:
          workspaces: ${{ steps.place.outputs.folder }}
          shared-key: fuzz-${{ hashFiles('fuzz/scripts/rustc-wrapper') }}
          save-if: false
      - name: Restore tonight's corpus
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: fuzz/corpus/grown
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fuzz-corpus-
      - name: Restore last night's figures, unless their format has changed
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: fuzz-coverage/coverage.json
          key: fuzz-coverage-${{ hashFiles('fuzz/cli/src/coverage/report.rs', 'fuzz/model/src/protocol.rs') }}-${{ inputs.lance_ref || 'main' }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fuzz-coverage-${{ hashFiles('fuzz/cli/src/coverage/report.rs', 'fuzz/model/src/protocol.rs') }}-${{ inputs.lance_ref || 'main' }}-
      - name: Build, and measure the seeds and the corpus
        env:
          FUZZ: ${{ steps.place.outputs.folder }}
        run: |
          mkdir -p fuzz/corpus/grown
          "$FUZZ/lance-fuzz" coverage fuzz/corpus/{dataset_ops,grown} --out fuzz-coverage --time "$COVERAGE_TIME"
          cat fuzz-coverage/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Save the figures
        uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: fuzz-coverage/coverage.json
          key: fuzz-coverage-${{ hashFiles('fuzz/cli/src/coverage/report.rs', 'fuzz/model/src/protocol.rs') }}-${{ inputs.lance_ref || 'main' }}-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4
        with:
          name: fuzz-coverage
          path: fuzz-coverage
          if-no-files-found: error
          overwrite: true
          retention-days: 90

  issues:
    needs: report
    if: >-
      !cancelled() && needs.report.result != 'skipped' &&
      (inputs.file_issues || (github.event_name == 'schedule' && vars.LANCE_FUZZ_FILE_ISSUES == 'true'))
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      issues: write
    env:
      LANCE_FUZZ_CLI: lance-fuzz/lance-fuzz
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: fuzz-build
      - run: tar -xf fuzz-build.tar
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: fuzz-report
          path: fuzz-report
      - name: File the new bugs
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          fuzz/lance-fuzz issues fuzz-report --repo "$GITHUB_REPOSITORY" --max "$MAX_ISSUES" \
            --run-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"

  sanitizer:
    if: >-
      inputs.weekly ||
      (github.event.schedule == '47 9 * * 0' &&
      (github.repository == 'lance-format/lance' || vars.LANCE_FUZZ_NIGHTLY == 'true'))
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    env:
      # The rustc wrapper keeps cargo-fuzz's AddressSanitizer on a toolchain that has it.
      RUSTUP_TOOLCHAIN: nightly-2026-07-13
      LANCE_FUZZ_DEADLINE: "120"
      LANCE_FUZZ_MEMORY: "3584"
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          persist-credentials: false
      - uses: actions-rust-lang/setup-rust-toolchain@a0b538fa0b742a6aa35d6e2c169b4bd06d225a98 # v1
        with:
          cache: false
          rustflags: ""
          toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
      - name: Check out Lance, unless this is Lance
        if: hashFiles('rust/lance/Cargo.toml') == ''
        uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          repository: lance-format/lance
          ref: ${{ inputs.lance_ref || 'main' }}
          path: lance
          persist-credentials: false
      - name: Choose the fuzz/ folder to build
        id: place
        run: fuzz/scripts/place-night lance >> "$GITHUB_OUTPUT"
      - name: Build
        env:
          FUZZ: ${{ steps.place.outputs.folder }}
        run: |
          target=$("$FUZZ/scripts/build-target")
          echo "LANCE_FUZZ_TARGET=$target" >> "$GITHUB_ENV"
      - name: Restore last night's corpus
        uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
        with:
          path: fuzz/corpus/grown
          key: fuzz-corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: fuzz-corpus-
      - name: Run the corpus and fresh cases under AddressSanitizer
        run: fuzz/lance-fuzz run --time 180m --triage-time "$TRIAGE_TIME" --out fuzz-report
      - name: Publish the summary, and check that the sanitizer was on
        if: always()
        run: |
          cat fuzz-report/summary.md >> "$GITHUB_STEP_SUMMARY"
          jq --exit-status '.sanitizer == "address"' fuzz-report/summary.json
      - if: always()
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4
        with:
          name: fuzz-report-sanitizer
          path: fuzz-report
          if-no-files-found: error
          overwrite: true

  platforms:
    if: >-
      inputs.weekly ||
      (github.event.schedule == '47 9 * * 0' &&
      (github.repository == 'lance-format/lance' || vars.LANCE_FUZZ_NIGHTLY == 'true'))
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          persist-credentials: false
      - uses: actions-rust-lang/setup-rust-toolchain@a0b538fa0b742a6aa35d6e2c169b4bd06d225a98 # v1
        with:
          cache: false
          rustflags: ""
      - name: Check out Lance, unless this is Lance
        if: hashFiles('rust/lance/Cargo.toml') == ''
        uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with:
          repository: lance-format/lance
          ref: ${{ inputs.lance_ref || 'main' }}
          path: lance
          persist-credentials: false
      - name: Choose the fuzz/ folder to build
        id: place
        run: fuzz/scripts/place-night lance >> "$GITHUB_OUTPUT"
      - name: Build
        env:
          FUZZ: ${{ steps.place.outputs.folder }}
        run: |
          target=$("$FUZZ/scripts/build-target")
          echo "LANCE_FUZZ_TARGET=$target" >> "$GITHUB_ENV"
      - run: fuzz/lance-fuzz replay
