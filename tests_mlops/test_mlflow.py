import shutil
import sqlite3
from contextlib import closing

from tests.commands import EXAMPLES, follow_readme


def test_only_the_better_version_becomes_the_champion(tmp_path):
    folder = shutil.copytree(EXAMPLES / "mlflow", tmp_path / "example")
    settings = {"HOME": str(tmp_path), "MLFLOW_DISABLE_TELEMETRY": "true"}
    # The README exports it, which does not outlast one command here.
    settings["MLFLOW_TRACKING_URI"] = "sqlite:///mlflow.db"
    follow_readme(folder, **settings)
    assert (folder / "report.html").exists()
    with closing(sqlite3.connect(folder / "mlflow.db")) as store:
        assert store.execute("select alias, version from registered_model_aliases").fetchall() == [
            ("champion", 3)
        ]
