name: Fuzzer tests

# The fuzzer's own tests and lints, which a change to Lance alone never has to pass.

on:
  pull_request:
    branches: [main, "release/**"]
    paths: [fuzz/**, .github/workflows/fuzz-*.yml]
  push:
    branches: [main]
    paths: [fuzz/**, .github/workflows/fuzz-*.yml]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        script: [test.sh, scripts/lint]
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    env:
      SCRIPT: ${{ matrix.script }}
    steps:
      - uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
        with: { persist-credentials: false }
      - uses: ./fuzz/ci/actions/prepare
      - name: Run the script
        run: '"fuzz/$SCRIPT"'
