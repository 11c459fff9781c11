#!/usr/bin/env bash
# Stands in for whatever ships your model.
set -euo pipefail

mkdir -p deployed
cp build/model.pkl deployed/
