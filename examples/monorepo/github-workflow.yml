# Copy to .github/workflows/models.yml. OWNER/pytest-modelgate@v0.2.0 is a placeholder for your own copy.
name: Models

on:
  pull_request:
    # The last two, so that the label modelgate-allow-loosening starts a new run.
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: models-${{ github.ref }}

jobs:
  gate:
    name: Gate every model
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment, and for a queued pull request's labels
    steps:
      - uses: actions/checkout@v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7.0.0
        with:
          python-version: "3.13"
      - uses: OWNER/pytest-modelgate@v0.2.0
        with:
          comment: true

  deploy:
    name: Deploy ${{ matrix.model }}
    needs: gate
    # Also after a failed gate: verify stops the model that failed, and no other.
    if: ${{ !cancelled() && github.event_name == 'push' }}
    strategy:
      fail-fast: false
      matrix:
        model: [churn-de, churn-es, churn-fr, upsell]
    runs-on: ubuntu-latest
    environment: production
    permissions:
      contents: read
    env:
      MODEL: ${{ matrix.model }}
    steps:
      - uses: actions/checkout@v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7.0.0
        with:
          python-version: "3.13"
      - run: pip install git+https://github.com/OWNER/pytest-modelgate@v0.2.0
      - uses: actions/download-artifact@v8.0.1
        with:
          name: modelgate-record
      - run: modelgate verify record.json --only "$MODEL"
      - run: echo "Ship $MODEL here"
