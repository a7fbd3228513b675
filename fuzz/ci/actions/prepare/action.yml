name: Prepare to build the fuzzer
description: Installs Lance's toolchain, restores its compiled dependencies, and sets FUZZ to the folder to build.

inputs:
  lance_ref:
    description: Outside the Lance repository, the ref of Lance to build in. Without one, the published crates are used.
    default: ""
  cache:
    description: What to do with the build cache, one of save, restore and none
    default: restore

runs:
  using: composite
  steps:
    - if: inputs.lance_ref != '' && hashFiles('rust/lance/Cargo.toml') == ''
      uses: actions/checkout@34e114876b0b11c390a56381ad16ebd13914f8d5 # v4
      with:
        repository: lance-format/lance
        ref: ${{ inputs.lance_ref }}
        path: lance
        persist-credentials: false
    - id: toolchain
      uses: actions-rust-lang/setup-rust-toolchain@a0b538fa0b742a6aa35d6e2c169b4bd06d225a98 # v1
      with:
        cache: false
        rustflags: ""
        toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
        rust-src-dir: ${{ hashFiles('lance/Cargo.toml') != '' && 'lance' || '.' }}
    - name: Choose the folder to build
      shell: bash
      run: fuzz/ci/place lance
    - if: inputs.cache != 'none'
      uses: Swatinem/rust-cache@6323deb102c322ba6fcbdcafc7e3dddab59af2b6 # v2.9.2
      with:
        workspaces: ${{ env.FUZZ }}
        shared-key: fuzz-${{ steps.toolchain.outputs.cachekey }}-${{ hashFiles('fuzz/scripts/rustc-wrapper') }}
        cache-on-failure: true
        save-if: ${{ inputs.cache == 'save' }}
