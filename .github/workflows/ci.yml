name: CI

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions: {}

jobs:
  test:
    name: Python ${{ matrix.python }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.14"]
    steps:
      - uses: actions/checkout@v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.0.1
        with:
          python-version: ${{ matrix.python }}
      - run: uv run --group lint ruff check .
      - run: uv run --group lint ruff format --check .
      - run: uv run --group lint mypy
      - run: uv run --group lint mypy action
      - run: uv run --group lint lint-imports
      - run: uv run --group lint zizmor --offline --config .github/zizmor.yml .github action.yml examples/*/github-workflow.yml
      - name: See that the browser test will not be skipped
        run: chromium --version
      - run: uv run pytest -n auto

  lowest:
    name: Lowest versions
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.0.1
      - run: .ci/lowest

  mlops:
    name: MLflow and DVC
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.0.1
      - run: .ci/mlops

  spark:
    name: Spark
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.0.1
        with:
          python-version: "3.11"
      - name: Test with the runner's Java 17
        run: JAVA_HOME="${JAVA_HOME_17_X64:?}" uv run --group spark pytest tests_spark

  wheel:
    name: Wheel
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.0.1
        with:
          python-version: "3.14"
      - run: uv build --wheel
      - name: Run the example from the wheel, outside the checkout
        run: |
          cp -r examples/breast_cancer "$RUNNER_TEMP/example"
          cd "$RUNNER_TEMP/example"
          # It is meant to fail, and a record without it would be incomplete.
          rm malignant.modelgate.yaml
          uv venv
          uv pip install "$GITHUB_WORKSPACE"/dist/*.whl
          .venv/bin/pytest modelgate.yaml --modelgate-html=report.html --modelgate-json=record.json
          .venv/bin/modelgate verify record.json

  action:
    name: Action
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7.0.0
        with:
          python-version: "3.14"
      - id: gates
        uses: ./ # zizmor: ignore[self-repository] the checkout is what is under test
        with:
          gates: examples/breast_cancer/modelgate.yaml
      - name: Check the outputs
        env:
          VERDICT: ${{ steps.gates.outputs.verdict }}
          REPORT_URL: ${{ steps.gates.outputs.report-url }}
          RECORD: ${{ steps.gates.outputs.record }}
        run: |
          test "$VERDICT" = passed
          test -n "$REPORT_URL"
          modelgate verify "$RECORD"
