name: Unpack tonight's build
description: Makes fuzz/lance-fuzz run what the build job made, and sets BASELINE.

runs:
  using: composite
  steps:
    - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
      with:
        name: fuzz-night
        path: fuzz/artifacts/ci
    - shell: bash
      run: fuzz/ci/unpack
