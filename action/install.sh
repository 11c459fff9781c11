#!/usr/bin/env bash
# Into the job's own Python, so that the project's conftest.py finds its packages.
set -euo pipefail

if python -m pip --version >/dev/null 2>&1; then
  python -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
else
  # An environment that uv made has no pip.
  uv pip install --quiet --python "$(command -v python)" "$GITHUB_ACTION_PATH"
fi
