name: Model gates
description: Run pytest-modelgate's gates, upload the report and the record, and fail unless the verdict is passed.
branding:
  icon: shield
  color: green

inputs:
  gates:
    description: Gate files, test files or folders, one a line. By default, every gate that pytest finds.
    default: ""
  working-directory:
    description: Where pytest starts.
    default: .
  no-baseline:
    description: If true, a baseline that does not exist yet skips limits on the change instead of failing them.
    default: "false"
  base:
    description: The git revision whose gates must hold too, or false. By default, the base of the pull request or merge group.
    default: ""
  loosening-label:
    description: The pull request's label that lets it pass on its own gates alone. If empty, no label does.
    default: modelgate-allow-loosening
  pytest-args:
    description: More arguments for pytest, quoted as in a shell. Nothing in them is expanded.
    default: ""
  name:
    description: Names the artifacts and the comment. Each use in one workflow run needs its own.
    default: modelgate
  upload:
    description: If false, nothing is uploaded. GitHub Enterprise Server lacks the artifact service that uploads use.
    default: "true"
  comment:
    description: "If true, keep one comment on the pull request up to date. Needs pull-requests: write."
    default: "false"
  github-token:
    description: The token that fetches the base, reads a queued pull request's labels and writes the comment.
    default: ${{ github.token }}

outputs:
  verdict:
    description: passed, failed or incomplete.
    value: ${{ steps.gates.outputs.verdict }}
  report-url:
    description: Where a signed-in user can open the HTML report, if it was uploaded.
    value: ${{ steps.report.outputs.artifact-url }}
  report:
    description: The path of the HTML report, for later steps of the same job.
    value: ${{ steps.gates.outputs.report }}
  record:
    description: The path of the record, for modelgate verify later in the same job.
    value: ${{ steps.gates.outputs.record }}

runs:
  using: composite
  steps:
    - name: Install pytest-modelgate
      shell: bash
      run: python "$GITHUB_ACTION_PATH/action/install.py"

    # A step of its own, so that the token is not in the environment of the project's code.
    - name: Fetch the base
      id: base
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MODELGATE_BASE: ${{ inputs.base }}
        MODELGATE_LOOSENING_LABEL: ${{ inputs.loosening-label }}
        MODELGATE_TOKEN: ${{ inputs.github-token }}
      run: python "$GITHUB_ACTION_PATH/action/fetch_base.py"

    - name: Run the gates
      id: gates
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MODELGATE_GATES: ${{ inputs.gates }}
        MODELGATE_NO_BASELINE: ${{ inputs.no-baseline }}
        MODELGATE_BASE: ${{ steps.base.outputs.commit }}
        MODELGATE_ALLOW_LOOSENING: ${{ steps.base.outputs.allow-loosening }}
        MODELGATE_UPLOAD: ${{ inputs.upload }}
        MODELGATE_PYTEST_ARGS: ${{ inputs.pytest-args }}
        MODELGATE_NAME: ${{ inputs.name }}
      run: python "$GITHUB_ACTION_PATH/action/run_gates.py"

    - name: Upload the report
      id: report
      if: ${{ !cancelled() && inputs.upload != 'false' && steps.gates.outputs.report }}
      uses: actions/upload-artifact@v7.0.0
      with:
        path: ${{ steps.gates.outputs.report }}
        archive: false

    - name: Upload the record
      if: ${{ !cancelled() && inputs.upload != 'false' && steps.gates.outputs.record }}
      uses: actions/upload-artifact@v7.0.0
      with:
        name: ${{ inputs.name }}-record
        path: ${{ steps.gates.outputs.record }}

    - name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' }}
      shell: bash
      env:
        MODELGATE_NAME: ${{ inputs.name }}
        MODELGATE_SUMMARY: ${{ steps.gates.outputs.summary }}
        MODELGATE_REPORT_URL: ${{ steps.report.outputs.artifact-url }}
        MODELGATE_TOKEN: ${{ inputs.github-token }}
      run: python "$GITHUB_ACTION_PATH/action/comment.py"
