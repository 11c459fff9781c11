# Copy to .github/workflows/model.yml. OWNER/pytest-modelgate@v0.2.0 is a placeholder for your own copy.
name: Model

on:
  pull_request:
    # The last two, so that the label modelgate-allow-loosening starts a new run.
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group: # without it, a required check never reports in a merge queue
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      first-run:
        description: There is no baseline or release log yet
        type: boolean
        default: false

permissions: {}

# One run at a time on main, so that each is compared with the model that it would replace.
concurrency:
  group: model-${{ github.ref }}

jobs:
  gate:
    name: Train and gate
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment, and for a queued pull request's labels
    steps:
      - uses: actions/checkout@v7.0.1
        with:
          fetch-depth: 0 # brings the baseline branch
          persist-credentials: false
      - uses: actions/setup-python@v7.0.0
        with:
          python-version: "3.13"
      - run: pip install -r requirements.txt
      - run: python train.py
      - run: python predict.py
      - run: ./baseline.sh restore
      - uses: OWNER/pytest-modelgate@v0.2.0
        with:
          no-baseline: ${{ inputs.first-run }}
          comment: true
      - uses: actions/upload-artifact@v7.0.0
        with:
          name: build
          path: build

  deploy:
    name: Verify, deploy and promote
    needs: gate
    if: github.event_name != 'pull_request' && github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    environment: production
    permissions:
      contents: write # to push the baseline branch
    steps:
      - uses: actions/checkout@v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: true
      - uses: actions/setup-python@v7.0.0
        with:
          python-version: "3.13"
      - run: pip install -r requirements.txt
      - uses: actions/download-artifact@v8.0.1
        with:
          name: build
          path: build
      - uses: actions/download-artifact@v8.0.1
        with:
          name: modelgate-record
      # Today's baseline, so that an old run cannot be deployed over a newer model.
      - run: ./baseline.sh restore
      - run: modelgate verify record.json
      # Written before the deploy and published after it: a refusal deploys nothing,
      # and a failed deploy moves no baseline.
      - run: modelgate promote record.json
      - run: ./deploy.sh
      - run: ./baseline.sh publish
