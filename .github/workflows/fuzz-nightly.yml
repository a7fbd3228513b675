name: Fuzz nightly

# The manual is fuzz/docs/nightly.md. Tests in fuzz/cli/tests play this workflow.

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
        default: main
      keep:
        description: Keep the baseline, the memory and the corpus, as a night does. Only for main
        type: boolean
        default: false
      file_issues:
        description: Open an issue for each new bug
        type: boolean
        default: false
      weekly:
        description: Also run AddressSanitizer, arm64, macOS, columns over 2 GiB and the planted bugs
        type: boolean
        default: false

permissions:
  actions: read
  contents: read

# Runs queue, so that each starts from what the last one kept, and no two file the same bug.
concurrency:
  group: fuzz-nightly
  cancel-in-progress: false

defaults:
  run:
    shell: bash

env:
  LANCE_REF: ${{ inputs.lance_ref || 'main' }}
  FUZZ_TIME: ${{ inputs.time || '120m' }}
  TRIAGE_TIME: 40m
  MERGE_TIME: 90m
  INDEX_TIME: 20m
  REPORT_TIME: 120m
  COVERAGE_TIME: 180m
  COSTLY_TIME: 40m
  WHEEL_TIME: 60m
  SANITIZER_TIME: 120m
  RELEASES_SAMPLE: "300"
  MAX_ISSUES: "3"
  MEMORY: fuzz/artifacts/ci/memory.json
  # Later runs read only the artifacts whose names start with fuzz-kept.
  KEEP_AS: >-
    ${{ (github.event_name == 'schedule' ||
    (inputs.keep && inputs.lance_ref == 'main' && github.ref_name == github.event.repository.default_branch))
    && 'fuzz-kept' || 'fuzz-trial' }}

jobs:
  plan:
    if: >-
      github.event_name == 'workflow_dispatch' ||
      github.repository == 'lance-format/lance' || vars.LANCE_FUZZ_NIGHTLY == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    outputs:
      shards: ${{ steps.plan.outputs.shards }}
      is_night: ${{ github.event.schedule != '47 9 * * 0' }}
      is_weekly: ${{ github.event.schedule == '47 9 * * 0' || inputs.weekly }}
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - name: Check the inputs
        id: plan
        env:
          SHARDS: ${{ inputs.shards || '4' }}
        run: fuzz/ci/plan-night "$SHARDS" "$FUZZ_TIME" >> "$GITHUB_OUTPUT"

  build:
    needs: plan
    if: needs.plan.outputs.is_night == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - name: Fetch what the last night kept
        env: { GH_TOKEN: "${{ github.token }}" }
        run: fuzz/ci/restore night
      - uses: ./fuzz/ci/actions/prepare
        with:
          lance_ref: ${{ env.LANCE_REF }}
          cache: ${{ env.KEEP_AS == 'fuzz-kept' && 'save' || 'restore' }}
      - name: Build
        run: fuzz/ci/build-night
      - uses: ./fuzz/ci/actions/upload
        with: { name: fuzz-night, path: fuzz/artifacts/ci, days: 14 }

  fuzz:
    needs: [plan, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 320
    strategy:
      fail-fast: false
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - uses: ./fuzz/ci/actions/unpack
      - name: Fuzz
        # The report job judges the summary, and triages what is left.
        run: |
          fuzz/lance-fuzz run --time "$FUZZ_TIME" --triage-time "$TRIAGE_TIME" \
            --memory "$MEMORY" ${BASELINE:+--baseline "$BASELINE"} || [[ -e fuzz/artifacts/run/summary.json ]]
      - if: always()
        uses: ./fuzz/ci/actions/upload
        with: { name: "fuzz-shard-run-${{ matrix.shard }}", path: fuzz/artifacts/run, days: 14 }
      - if: always()
        uses: ./fuzz/ci/actions/upload
        with: { name: "fuzz-shard-corpus-${{ matrix.shard }}", path: fuzz/corpus/grown, days: 3 }

  # The kinds of case that the default mix has few of, or none. Each remembers its own findings.
  costly:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        kind: [commit, damage, namespace, s3, search, size]
    env:
      KIND: ${{ matrix.kind }}
      MEMORY: fuzz/artifacts/costly/memory.json
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - uses: ./fuzz/ci/actions/unpack
      - name: Fetch what the last night kept
        env: { GH_TOKEN: "${{ github.token }}" }
        run: fuzz/ci/fetch "fuzz-kept-$KIND-memory" fuzz/artifacts/costly
      - name: Fuzz
        run: |
          kind=(--focus "$KIND")
          if [[ $KIND == s3 ]]; then
            LANCE_FUZZ_WEED=$(fuzz/scripts/install-s3) kind=(--s3)
            export LANCE_FUZZ_WEED
          fi
          fuzz/ci/judge run "${kind[@]}" --time "$COSTLY_TIME" --triage-time "$TRIAGE_TIME" --memory "$MEMORY"
      - id: report
        if: ${{ !cancelled() }}
        uses: ./fuzz/ci/actions/upload
        with: { name: "fuzz-report-${{ matrix.kind }}", path: fuzz-report }
      - if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        uses: ./fuzz/ci/actions/upload
        with: { name: "${{ env.KEEP_AS }}-${{ matrix.kind }}-memory", path: "${{ env.MEMORY }}" }

  # Whether a quiet night means anything.
  canary:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - uses: ./fuzz/ci/actions/unpack
      - name: Check that no area stopped compiling
        run: fuzz/ci/check-areas
      - name: Check that a planted bug gets through
        run: fuzz/lance-fuzz canary

  gate:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - uses: ./fuzz/ci/actions/unpack
      - name: Replay the crash suite
        # It is not compared with the baseline, so that a fixed bug that is back stays red.
        run: fuzz/lance-fuzz replay || [[ $? == 1 && ! $BASELINE ]]

  releases:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        nth: [1, 2]
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - uses: ./fuzz/ci/actions/unpack
      - name: Run a sample across the upgrade
        env:
          NTH: ${{ matrix.nth }}
        run: fuzz/ci/releases "$NTH" "$RELEASES_SAMPLE"
      - if: ${{ !cancelled() }}
        uses: ./fuzz/ci/actions/upload
        with: { name: "fuzz-report-releases-${{ matrix.nth }}", path: fuzz-report, days: 30 }

  report:
    needs: [build, fuzz, canary]
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 270
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - uses: ./fuzz/ci/actions/unpack
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with: { pattern: fuzz-shard-corpus-*, path: shard-corpora }
      - id: runs
        uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with: { pattern: fuzz-shard-run-*, path: shard-runs }
      - name: Merge and prune the corpus
        run: fuzz/lance-fuzz corpus merge shard-corpora --into fuzz/corpus/grown --out shard-runs/merge --time "$MERGE_TIME"
      - name: Index the corpus, for the aimed runs of pull requests
        run: fuzz/lance-fuzz corpus index --time "$INDEX_TIME"
      - name: Pack the corpus, of which a failed merge loses nothing
        id: corpus
        if: ${{ !cancelled() && steps.runs.outcome == 'success' }}
        run: tar -czf corpus.tar.gz -C fuzz/corpus grown
      - if: ${{ !cancelled() && steps.corpus.outcome == 'success' }}
        uses: ./fuzz/ci/actions/upload
        with: { name: "${{ env.KEEP_AS }}-corpus", path: corpus.tar.gz }
      - name: Triage across shards
        id: triage
        if: ${{ !cancelled() && steps.runs.outcome == 'success' }}
        run: fuzz/ci/judge triage shard-runs --time "$REPORT_TIME" --memory "$MEMORY"
      - id: report
        if: ${{ !cancelled() }}
        uses: ./fuzz/ci/actions/upload
        with: { name: fuzz-report, path: fuzz-report }
      - id: memory
        if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        uses: ./fuzz/ci/actions/upload
        with: { name: "${{ env.KEEP_AS }}-night-memory", path: "${{ env.MEMORY }}" }
      - name: Make tonight's build the baseline, if the night did its work
        if: >-
          !cancelled() && needs.fuzz.result == 'success' && needs.canary.result == 'success' &&
          steps.triage.outputs.is_done && steps.memory.outcome == 'success'
        uses: ./fuzz/ci/actions/upload
        with: { name: "${{ env.KEEP_AS }}-night-build", path: fuzz/artifacts/ci/build.tar }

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
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - uses: ./fuzz/ci/actions/unpack
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with: { name: fuzz-report, path: fuzz-report }
      - name: File the new bugs
        env: { GH_TOKEN: "${{ github.token }}" }
        run: |
          fuzz/lance-fuzz issues fuzz-report --repo "$GITHUB_REPOSITORY" --max "$MAX_ISSUES" \
            --run-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"

  coverage:
    needs: report
    if: ${{ !cancelled() && needs.report.result != 'skipped' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - uses: ./fuzz/ci/actions/prepare
        with: { lance_ref: "${{ env.LANCE_REF }}" }
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with: { name: "${{ env.KEEP_AS }}-corpus" }
      - name: Fetch the last night's figures, unless their format has changed
        env:
          GH_TOKEN: ${{ github.token }}
          FORMAT: ${{ hashFiles('fuzz/cli/src/commands/coverage/report.rs', 'fuzz/protocol/src/stats.rs') }}
        run: |
          fuzz/ci/fetch "fuzz-kept-coverage-$FORMAT" fuzz-coverage
          echo "FIGURES=$KEEP_AS-coverage-$FORMAT" >> "$GITHUB_ENV"
      - name: Build, and measure the seeds and the corpus
        run: |
          tar -xzf corpus.tar.gz -C fuzz/corpus
          "$FUZZ/lance-fuzz" coverage fuzz/corpus/{dataset_ops,grown} --out fuzz-coverage --time "$COVERAGE_TIME"
          cat fuzz-coverage/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: ./fuzz/ci/actions/upload
        with: { name: fuzz-coverage, path: fuzz-coverage }
      - uses: ./fuzz/ci/actions/upload
        with: { name: "${{ env.FIGURES }}", path: fuzz-coverage/coverage.json }

  # It compiles no Lance, so it goes on when the driver does not compile. It has no baseline, since
  # no change of the last day put a bug into a published wheel.
  wheel:
    needs: plan
    if: needs.plan.outputs.is_night == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - name: Fetch what the last night kept
        env: { GH_TOKEN: "${{ github.token }}" }
        run: fuzz/ci/fetch fuzz-kept-wheel-memory fuzz/artifacts/ci
      - uses: ./fuzz/ci/actions/prepare
        with: { cache: none }
      - name: Fuzz the newest wheel
        run: fuzz/ci/judge run --pylance newest --time "$WHEEL_TIME" --triage-time "$TRIAGE_TIME" --memory "$MEMORY"
      - id: report
        if: ${{ !cancelled() }}
        uses: ./fuzz/ci/actions/upload
        with: { name: fuzz-report-wheel, path: fuzz-report }
      - if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        uses: ./fuzz/ci/actions/upload
        with: { name: "${{ env.KEEP_AS }}-wheel-memory", path: "${{ env.MEMORY }}" }

  sanitizer:
    needs: plan
    if: needs.plan.outputs.is_weekly == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 355
    env:
      # The rustc wrapper keeps cargo-fuzz's AddressSanitizer on a toolchain that has it.
      RUSTUP_TOOLCHAIN: nightly-2026-07-13
      LANCE_FUZZ_DEADLINE: "120"
      LANCE_FUZZ_MEMORY: "3584"
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - name: Fetch what the last week kept
        env: { GH_TOKEN: "${{ github.token }}" }
        run: fuzz/ci/restore sanitizer
      - uses: ./fuzz/ci/actions/prepare
        with: { lance_ref: "${{ env.LANCE_REF }}", cache: none }
      - name: Build
        run: fuzz/ci/build-night
      - name: Check that the sanitizer is on, and that no area stopped compiling
        run: |
          fuzz/lance-fuzz about --json | jq --exit-status '.sanitizer == "address"'
          fuzz/ci/check-areas
      - name: Fuzz under AddressSanitizer
        id: fuzz
        run: fuzz/ci/judge run --time "$SANITIZER_TIME" --triage-time "$TRIAGE_TIME" --memory "$MEMORY"
      - id: report
        if: ${{ !cancelled() && steps.fuzz.outcome != 'skipped' }}
        uses: ./fuzz/ci/actions/upload
        with: { name: fuzz-report-sanitizer, path: fuzz-report }
      - id: memory
        if: ${{ !cancelled() && steps.report.outcome == 'success' }}
        uses: ./fuzz/ci/actions/upload
        with: { name: "${{ env.KEEP_AS }}-sanitizer-memory", path: "${{ env.MEMORY }}" }
      - if: ${{ !cancelled() && steps.fuzz.outputs.is_done && steps.memory.outcome == 'success' }}
        uses: ./fuzz/ci/actions/upload
        with: { name: "${{ env.KEEP_AS }}-sanitizer-build", path: fuzz/artifacts/ci/build.tar, days: 30 }

  platforms:
    needs: plan
    if: needs.plan.outputs.is_weekly == 'true'
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 240
    env:
      SERIES: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - name: Fetch what the last week kept
        env: { GH_TOKEN: "${{ github.token }}" }
        run: fuzz/ci/restore "$SERIES"
      - uses: ./fuzz/ci/actions/prepare
        with: { lance_ref: "${{ env.LANCE_REF }}", cache: none }
      - name: Build
        run: fuzz/ci/build-night
      - name: Replay the crash suite
        run: |
          fuzz/ci/check-areas
          fuzz/lance-fuzz replay ${BASELINE:+--baseline "$BASELINE"} || [[ $? == 1 && ! $BASELINE ]]
      - name: Make this build the baseline, unless it has a regression
        uses: ./fuzz/ci/actions/upload
        with: { name: "${{ env.KEEP_AS }}-${{ env.SERIES }}-build", path: fuzz/artifacts/ci/build.tar }

  # Arrow's 32-bit offsets end at 2 GiB.
  huge:
    needs: plan
    if: needs.plan.outputs.is_weekly == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    env:
      LANCE_FUZZ_DEADLINE: "600"
      LANCE_FUZZ_MEMORY: "13000"
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - name: Fetch what the last week kept
        env: { GH_TOKEN: "${{ github.token }}" }
        run: fuzz/ci/restore huge
      - uses: ./fuzz/ci/actions/prepare
        with: { lance_ref: "${{ env.LANCE_REF }}", cache: none }
      - name: Build
        run: fuzz/ci/build-night
      - name: Write and read columns of over 2 GiB
        run: |
          fuzz/lance-fuzz replay --jobs 1 fuzz/ci/huge/*.ron ${BASELINE:+--baseline "$BASELINE"} ||
            [[ $? == 1 && ! $BASELINE ]]
      - name: Make this build the baseline, unless it has a regression
        uses: ./fuzz/ci/actions/upload
        with: { name: "${{ env.KEEP_AS }}-huge-build", path: fuzz/artifacts/ci/build.tar, days: 30 }

  # It only reports: the figures are the fuzzer's, and say nothing about a change in Lance.
  score:
    needs: plan
    if: needs.plan.outputs.is_weekly == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - uses: ./fuzz/ci/actions/prepare
        with: { lance_ref: "${{ env.LANCE_REF }}", cache: none }
      - name: Plant bugs in Lance, and score the fuzzer against them
        run: |
          "$FUZZ/lance-fuzz" score --out fuzz-score >> "$GITHUB_STEP_SUMMARY"
      - uses: ./fuzz/ci/actions/upload
        with: { name: fuzz-score, path: fuzz-score }
