"""The one exception that users see."""


class ModelgateError(Exception):
    """Bad input. The message names the cause and the fix, and is shown without a traceback."""
