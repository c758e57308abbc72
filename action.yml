name: kg review
description: Say what a pull request broke, as annotations and in the job's summary.
inputs:
  base:
    description: The commit or branch that the change left. The checkout must hold it (fetch-depth 0).
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || 'HEAD~1' }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install kg
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/kg"
        "$RUNNER_TEMP/kg/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Review
      shell: bash
      env:
        BASE: ${{ inputs.base }}
      run: |
        "$RUNNER_TEMP/kg/bin/kg" review --format markdown -- "$BASE..." >> "$GITHUB_STEP_SUMMARY" || true
        "$RUNNER_TEMP/kg/bin/kg" review --format github -- "$BASE..."
