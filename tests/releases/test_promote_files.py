"""`promote` changes the baseline's path and nothing else, and only with what was verified."""

import signal
import stat
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.tools import gates

promoting = import_module("pytest_modelgate.releases.baselines")

NEW = "id,y_true,y_pred\n1,1,1\n2,0,0\n"
OLD = "id,y_true,y_pred\n1,1,0\n2,0,0\n"
BAD = "id,y_true,y_pred\n1,1,0\n2,0,1\n"
BASELINE = Path("b.csv")


@pytest.fixture
def passed(run):
    def passed(files, **top):
        file = gates("metric: accuracy, max_regression: 0", baseline="b.csv", **top)
        assert run(file, {"p.csv": NEW} | files).record["verdict"] == "passed"

    return passed


def scratch_files():
    return list(Path().glob(".*b.csv"))


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_is_replaced_and_not_written_through(passed, cli, write, link):
    write({"store/v1.csv": OLD})
    link(BASELINE, "store/v1.csv")
    passed({}, sets="{launch: store/v1.csv}")
    assert cli("promote").success
    assert (BASELINE.read_text(), Path("store/v1.csv").read_text()) == (NEW, OLD)


def test_a_source_that_is_read_through_the_baseline_is_protected(passed, cli, write):
    write({"store/v1.csv": OLD})
    BASELINE.symlink_to("store/v1.csv")
    Path("launch.csv").symlink_to(BASELINE)
    passed({}, sets="{launch: launch.csv}")
    assert "also another source" in cli("promote").refusal


@pytest.mark.parametrize("mode", [0o600, 0o444, 0o664], ids=oct)
def test_the_mode_is_kept_and_the_rows_are_private_meanwhile(passed, cli, monkeypatch, mode):
    passed({"b.csv": OLD})
    BASELINE.chmod(mode)
    write_table, modes = promoting.write_table, []

    def watched(table, scratch, source):
        write_table(table, scratch, source)
        modes.append(stat.S_IMODE(scratch.stat().st_mode))

    monkeypatch.setattr(promoting, "write_table", watched)
    assert cli("promote").success
    assert (modes, stat.S_IMODE(BASELINE.stat().st_mode)) == ([0o600], mode)


@pytest.mark.parametrize(("number", "left"), [(signal.SIGTERM, 0), (signal.SIGKILL, 1)])
def test_no_scratch_file_outlasts_a_signal_and_the_next_promotion(passed, cli, number, left):
    passed({"b.csv": OLD})
    script = (
        "import signal, pytest_modelgate.cli as cli, pytest_modelgate.releases.baselines as promote\n"
        f"promote._check_same_model = lambda *_: signal.raise_signal({number:d})\n"
        "cli.main(['promote', 'record.json'])"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode != 0
    assert (BASELINE.read_text(), len(scratch_files())) == (OLD, left)
    assert cli("promote").success
    assert not scratch_files()


@pytest.mark.parametrize("is_put_back", [False, True])
def test_predictions_replaced_after_they_were_verified_are_refused(
    passed, cli, write, monkeypatch, is_put_back
):
    passed({"b.csv": OLD})
    load = promoting.load

    def swapped(*arguments):
        write({"p.csv": BAD})
        dataset = load(*arguments)
        write({"p.csv": NEW if is_put_back else BAD})
        return dataset

    monkeypatch.setattr(promoting, "load", swapped)
    assert "p.csv (predictions) changed" in cli("promote").refusal
    assert (BASELINE.read_text(), scratch_files()) == (OLD, [])
