"""Each kind of model, with what its rows mean. No module outside this package names a task."""

#: Each is a module here that defines `TASK`, a `stats.Task`. The first is the default.
TASKS = ("classification", "multilabel", "regression", "ranking", "transcription", "scored")
