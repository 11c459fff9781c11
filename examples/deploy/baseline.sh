#!/usr/bin/env bash
# Keeps the baseline and the release log on a branch of their own, `baseline`, with one commit for each deploy.
set -euo pipefail

latest=$(git rev-parse --quiet --verify refs/remotes/origin/baseline || true)

case "${1:-}" in
  restore)
    # Without the branch there are no files, which fails the gates unless the run is declared the first.
    if [ -n "$latest" ]; then
      git archive "$latest" | tar -x
    fi
    ;;
  publish)
    # In one commit, so that the log never lacks the baseline's release.
    baseline=$(git hash-object -w production.csv)
    log=$(git hash-object -w releases.jsonl)
    tree=$(printf '100644 blob %s\t%s\n' "$baseline" production.csv "$log" releases.jsonl | git mktree)
    commit=$(git -c user.name=modelgate -c user.email=modelgate@example.invalid \
      commit-tree ${latest:+-p "$latest"} -m "Deploy $(git rev-parse HEAD)" "$tree")
    git push origin "$commit:refs/heads/baseline"
    ;;
  *)
    echo "usage: baseline.sh restore|publish" >&2
    exit 2
    ;;
esac
