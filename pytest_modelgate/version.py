"""The version, which a test holds to pyproject.toml. Asking `importlib.metadata` would slow every start."""

__version__ = "0.2.0"
