#!/usr/bin/env bash
# Keeps production.csv on a branch of its own, `baseline`, with one commit for each deploy.
set -euo pipefail

latest=$(git rev-parse --quiet --verify refs/remotes/origin/baseline || true)

case "${1:-}" in
  restore)
    # Without the branch there is no file, which fails the gates unless the run is declared the first.
    if [ -n "$latest" ]; then
      git cat-file blob "$latest:production.csv" > production.csv
    fi
    ;;
  publish)
    blob=$(git hash-object -w production.csv)
    tree=$(printf '100644 blob %s\tproduction.csv\n' "$blob" | git mktree)
    commit=$(git -c user.name=modelgate -c user.email=modelgate@example.invalid \
      commit-tree ${latest:+-p "$latest"} -m "Deploy $(git rev-parse HEAD)" "$tree")
    git push origin "$commit:refs/heads/baseline"
    ;;
  *)
    echo "usage: baseline.sh restore|publish" >&2
    exit 2
    ;;
esac
