name: Upload an artifact
description: Fails if there is nothing to upload, and replaces what an earlier attempt at the run uploaded.

inputs:
  name:
    description: The artifact's name
    required: true
  path:
    description: A file or a folder
    required: true
  days:
    description: How long to keep it
    default: "90"

runs:
  using: composite
  steps:
    - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4
      with:
        name: ${{ inputs.name }}
        path: ${{ inputs.path }}
        retention-days: ${{ inputs.days }}
        if-no-files-found: error
        include-hidden-files: true
        overwrite: true
