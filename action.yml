name: Metric contracts
description: Shows what a pull request does to each metric, and fails until its owner approves.
branding:
  icon: check-circle
  color: green
inputs:
  project:
    description: The project's folder.
    default: "."
  against:
    description: A git ref, or a folder with production's dbt artifacts. By default the pull request's base.
    default: ""
  fail-on:
    description: The lowest level that fails the job, `warn` or `fail`.
    default: warn
  dialect:
    description: The warehouse's SQL dialect, where there is neither a profile nor a manifest to tell it.
    default: ""
  values:
    description: Compute each changed metric before and after. This needs the warehouse.
    default: "false"
  compile:
    description: Run the dbt on the PATH to compile both sides. This needs a profile.
    default: "false"
  target:
    description: The dbt target.
    default: ""
  extras:
    description: The extras to install, such as `postgres`.
    default: ""
  token:
    description: The token that writes the comment. Leave it empty for no comment.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/metric-contracts"
        "$RUNNER_TEMP/metric-contracts/bin/pip" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
    - name: Compare
      shell: bash
      env:
        INPUT_PROJECT: ${{ inputs.project }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_COMPILE: ${{ inputs.compile }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_TOKEN: ${{ inputs.token }}
        SEMANTIC_DIALECT: ${{ inputs.dialect || env.SEMANTIC_DIALECT }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
      # On a pull request HEAD is the merge commit, and its first parent is the base.
      # With -I, no file of the pull request is imported in place of ours.
      run: |
        if [ -z "$INPUT_AGAINST" ] && ! git -C "$INPUT_PROJECT" rev-parse --verify --quiet 'HEAD^1' >/dev/null; then
          git -C "$INPUT_PROJECT" fetch --quiet --depth=2 origin "$(git -C "$INPUT_PROJECT" rev-parse HEAD)"
        fi
        "$RUNNER_TEMP/metric-contracts/bin/python" -I -m semantic.cli.action
