rules:
  unpinned-uses:
    config:
      policies:
        # Full version tags. Any other owner's action would need a commit hash.
        actions/*: ref-pin
        astral-sh/setup-uv: ref-pin
        OWNER/pytest-modelgate: ref-pin
