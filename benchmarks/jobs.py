"""Each benchmark: its input files, our gate file, and a pandas + scikit-learn script for the same values."""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow.parquet
import yaml

from . import inputs, ranking, speech

Gates = list[dict[str, object]]
SIX = ["recall", "precision", "f1", "accuracy", "roc_auc", "log_loss"]
TEN = [*SIX, "mcc", "jaccard", "average_precision", "brier"]
_FUNCTIONS = {
    "log_loss": "log_loss",
    "mcc": "matthews_corrcoef",
    "brier": "brier_score_loss",
    "mae": "mean_absolute_error",
    "rmse": "root_mean_squared_error",
    "mape": "mean_absolute_percentage_error",
    "median_ae": "median_absolute_error",
    "max_error": "max_error",
}
_OF_SCORES = ("roc_auc", "log_loss", "average_precision", "brier")
_READERS = {
    ".parquet": "pd.read_parquet({})",
    ".arrow": "pd.read_feather({})",
    ".json": "pd.read_json({})",
    ".jsonl": "pd.read_json({}, lines=True)",
    ".npz": "pd.DataFrame(dict(np.load({})))",
    ".xlsx": "pd.read_excel({})",
}


_MODELGATE = str(Path(sys.executable).with_name("modelgate"))
#: The three ways to run gate files, as what follows `python`.
DOORS = {
    "pytest": ("-m", "pytest", "-q", "modelgate.yaml", "--modelgate-html=report.html"),
    "check": (_MODELGATE, "check", "--html=report.html"),
    "run": ("-c", "import pytest_modelgate; pytest_modelgate.run().write_html('report.html')"),
}


@dataclass
class Job:
    #: By file name, what makes the frame. The first is the predictions.
    files: dict[str, Callable[[], pl.DataFrame]]
    gates: Gates
    #: Lines that follow the reading of the predictions into `df`. Empty where there is no peer.
    script: str
    keys: dict[str, object] = field(default_factory=dict)
    #: What follows `python`.
    command: tuple[str, ...] = DOORS["pytest"]
    test: str = ""

    def write(self, folder: Path) -> None:
        for name, make in self.files.items():
            inputs.save(make(), folder / name)
        first = next(iter(self.files))
        (folder / "modelgate.yaml").write_text(
            yaml.safe_dump({"predictions": first, **self.keys, "gates": self.gates})
        )
        reader = _READERS.get(Path(first).suffix, "pd.read_csv({})").format(repr(first))
        imports = "import numpy as np\nimport pandas as pd\n"
        imports += "from sklearn import metrics as m\n" * bool(re.search(r"\bm\.", self.script))
        (folder / "script.py").write_text(f"{imports}df = {reader}\n{self.script}\n")
        (folder / "test_model.py").write_text(self.test)


def _gates(metrics: list[str], **keys: object) -> Gates:
    lower = ("log_loss", "brier", "mae", "rmse", "mape", "median_ae", "max_error")
    limits = (
        {"max": 0.9 if name in (*lower[:2], "mape") else 100} if name in lower else {"min": 0.05}
        for name in metrics
    )
    return [{"metric": name, **limit, **keys} for name, limit in zip(metrics, limits, strict=True)]


def _values(metrics: list[str], rows: str = "df", suffix: str = "", more: str = "") -> str:
    calls = (
        f"m.{_FUNCTIONS.get(name, name + '_score')}({rows}.y_true, "
        f"{rows}.{'y_score' if name in _OF_SCORES else 'y_pred'}{suffix}{more})"
        for name in metrics
    )
    return f"print({', '.join(calls)})"


def reference(rows: int, extension: str, change: Callable[[pl.DataFrame], pl.DataFrame] = lambda f: f) -> Job:
    return Job({f"p.{extension}": lambda: change(inputs.reference(rows))}, _gates(SIX), _values(SIX))


def varied(job: Job, **changes: object) -> Job:
    return Job(**{**vars(job), **changes})


def with_baseline(rows: int, regions: int, text_ids: bool = False) -> Job:
    def frame() -> pl.DataFrame:
        made = inputs.reference(rows, regions=regions)
        return inputs.with_text_ids(made) if text_ids else made

    metrics = TEN if regions > 1 else SIX
    script = (
        "df = df.merge(pd.read_csv('b.csv'), on='id', suffixes=('', '_old'), validate='1:1')\n"
        f"for _, rows in df.groupby('region'):\n    {_values(metrics, 'rows')}\n    {_values(metrics, 'rows', '_old')}"
    )
    by = {"by": "region"} if regions > 1 else {}
    gates = [{"metric": name, "max_regression": 0.05, "judge": "best_case", **by} for name in metrics]
    files = {"p.csv": frame, "b.csv": lambda: inputs.shuffled_baseline(frame())}
    return Job(files, gates, script, {"baseline": "b.csv"})


def scored(rows: int) -> Job:
    gates: Gates = [
        {
            "metric": "mean",
            "column": "passed",
            "better": "higher",
            "max_regression": 0.01,
            "judge": "best_case",
        },
        {"metric": "quantile", "column": "seconds", "at": 0.95, "max": 9},
    ]
    script = (
        "df = df.merge(pd.read_json('b.jsonl', lines=True), on='id', suffixes=('', '_old'), validate='1:1')\n"
        "print(df.passed.mean(), df.passed_old.mean(), df.seconds.quantile(0.95))"
    )
    files = {
        "p.jsonl": lambda: inputs.scored(rows, 0),
        "b.jsonl": lambda: inputs.scored(rows, 1).sample(fraction=1, shuffle=True, seed=1),
    }
    return Job(files, gates, script, {"task": "scored", "baseline": "b.jsonl"})


def slices(rows: int, count: int) -> Job:
    metrics = ["accuracy", "recall"]
    script = f"for _, rows in df.groupby('region'):\n    {_values(metrics, 'rows')}"
    return Job({"p.csv": lambda: inputs.reference(rows, regions=count)}, _gates(metrics, by="region"), script)


def many_gates(rows: int, count: int) -> Job:
    cutoffs = [0.1 + 0.5 * k / count for k in range(count)]
    script = f"for cut in {cutoffs}:\n    print(m.recall_score(df.y_true, df.y_score >= cut))"
    gates: Gates = [{"metric": "recall", "threshold": cut, "min": 0.3} for cut in cutoffs]
    return Job({"p.csv": lambda: inputs.reference(rows)}, gates, script)


def many_classes(rows: int, classes: int) -> Job:
    gates: Gates = [
        *_gates(["f1", "roc_auc"], average="macro"),
        {"metric": "recall", "per_class": True, "min": 0.01},
        {"metric": "top_k_accuracy", "k": 5, "min": 0.3},
        {"metric": "log_loss", "max": 9},
    ]
    script = (
        "y, s = df.y_true, np.stack(df.y_score)\n"
        "print(m.f1_score(y, s.argmax(1), average='macro'), m.recall_score(y, s.argmax(1), average=None))\n"
        "print(m.roc_auc_score(y, s, multi_class='ovr'), m.top_k_accuracy_score(y, s, k=5), m.log_loss(y, s))"
    )
    return Job({"p.parquet": lambda: inputs.many_classes(rows, classes)}, gates, script)


def weighted(rows: int) -> Job:
    job = reference(rows, "csv", lambda frame: frame.with_columns(w=(pl.col("id").hash() % 1000 + 1) / 100))
    return varied(job, keys={"columns": {"weight": "w"}}, script=_values(SIX, more=", sample_weight=df.w"))


def grouped(rows: int) -> Job:
    job = reference(rows, "csv", lambda frame: frame.with_columns(patient=pl.col("id").hash() % (rows // 5)))
    return varied(job, keys={"columns": {"group": "patient"}})


def analysis(rows: int, with_report: bool) -> Job:
    job = reference(rows, "parquet", lambda frame: inputs.with_features(frame, 10))
    if with_report:
        return varied(job, keys={"features": [f"f{k}" for k in range(10)]})
    return varied(job, command=job.command[:-1])


def multilabel(rows: int) -> Job:
    columns = {role: {f"l{k}": f"{role[0]}{k}" for k in range(20)} for role in ("truth", "predicted")}
    gates: Gates = [
        *({"metric": "f1", "average": average, "min": 0.5} for average in ("micro", "macro")),
        {"metric": "recall", "per_class": True, "min": 0.5},
        {"metric": "exact_match", "min": 0.5},
        {"metric": "hamming_loss", "max": 0.5},
    ]
    script = (
        "y, p = df.filter(regex='^t').to_numpy(), df.filter(regex='^p').to_numpy()\n"
        "print(m.f1_score(y, p, average='micro'), m.f1_score(y, p, average='macro'))\n"
        "print(m.recall_score(y, p, average=None), m.accuracy_score(y, p), m.hamming_loss(y, p))"
    )
    return Job(
        {"p.csv": lambda: inputs.multilabel(rows, 20)},
        gates,
        script,
        {"task": "multilabel", "columns": columns},
    )


def regression(rows: int) -> Job:
    metrics = ["mae", "rmse", "r2", "mape", "median_ae", "max_error"]
    return Job(
        {"p.csv": lambda: inputs.regression(rows)}, _gates(metrics), _values(metrics), {"task": "regression"}
    )


def transcription(rows: int) -> Job:
    script = (
        "import jiwer\ntexts = df.y_true.tolist(), df.y_pred.fillna('').tolist()\n"
        "print(jiwer.wer(*texts), jiwer.cer(*texts))"
    )
    gates: Gates = [{"metric": name, "max": 0.2} for name in ("wer", "cer")]
    return Job({"p.csv": lambda: speech.transcripts(rows)}, gates, script, {"task": "transcription"})


def fixture(rows: int) -> Job:
    job = reference(rows, "csv")
    checks = "".join(f"    modelgate.check(predictions, **{gate})\n" for gate in job.gates)
    command = tuple(part.replace("modelgate.yaml", "test_model.py") for part in job.command)
    test = f"def test_model(modelgate):\n    predictions = modelgate.load('p.csv')\n{checks}"
    return varied(job, command=command, test=test)


def with_options(job: Job, *options: str) -> Job:
    return varied(job, command=(*job.command, *options))


def command(rows: int, *arguments: str) -> Job:
    return varied(reference(rows, "csv"), command=(_MODELGATE, *arguments))


def many_models(count: int) -> Job:
    files = {f"p{k}.csv": partial(inputs.reference, 10_000, k) for k in range(count)}
    script = f"for k in range({count}):\n    df = pd.read_csv(f'p{{k}}.csv')\n    {_values(TEN)}"
    keys = {"for_each": {"k": list(range(count))}, "name": "model-$k", "predictions": "p$k.csv"}
    return Job(files, _gates(TEN), script, keys)


def rolling(rows: int) -> Job:
    """A twentieth of the baseline's rows have gone, and as many are new."""
    job, turnover = with_baseline(rows, 1), rows // 20
    files = {
        "p.csv": lambda: inputs.reference(rows + turnover).tail(rows),
        "b.csv": lambda: inputs.shuffled_baseline(inputs.reference(rows + turnover).head(rows)),
    }
    return varied(job, files=files, keys=job.keys | {"test_set": {"max_added": 0.1, "max_removed": 0.1}})


class Streamed(Job):
    """The reference job on more rows than the script could hold."""

    def write(self, folder: Path) -> None:
        super().write(folder)
        parts = (inputs.reference(10**7, seed, first_id=seed * 10**7).to_arrow() for seed in range(10))
        with pyarrow.parquet.ParquetWriter(
            folder / "p.parquet", inputs.reference(1).to_arrow().schema
        ) as writer:
            for part in parts:
                writer.write_table(part)


@dataclass
class TrecRun(Job):
    queries: int = 1

    def write(self, folder: Path) -> None:
        ranking.write_files(folder, self.queries)
        (folder / "modelgate.yaml").write_text(yaml.safe_dump({**self.keys, "gates": self.gates}))
        (folder / "script.py").write_text(self.script)


def trec_run(queries: int) -> Job:
    keys: dict[str, object] = {"task": "ranking", "predictions": "p.trec", "truth": "t.qrels"}
    return TrecRun({}, ranking.GATES, ranking.SCRIPT, keys, queries=queries)


class Loosened(Job):
    """Every limit is looser than at the git revision HEAD, so every gate is judged twice."""

    def write(self, folder: Path) -> None:
        stricter = [gate | ({"min": 0.06} if "min" in gate else {"max": 0.8}) for gate in self.gates]
        varied(self, gates=stricter).write(folder)
        git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
        for step in ("init -q", "add modelgate.yaml", "commit -qm base"):
            subprocess.run([*git, *step.split()], cwd=folder, check=True)
        super().write(folder)


@dataclass
class Released(Job):
    """One real promotion, whose line of the log is then repeated."""

    releases: int = 1

    def write(self, folder: Path) -> None:
        super().write(folder)
        first = ("check", "--no-baseline", "--json=record.json"), ("promote", "record.json")
        for arguments in (*first, ("check", "--json=record.json"), first[1]):
            subprocess.run([_MODELGATE, *arguments], cwd=folder, check=True, capture_output=True)
        log = folder / "releases.jsonl"
        release = json.loads(log.read_text().splitlines()[-1])
        log.write_text("".join(json.dumps(release | {"release": k + 1}) + "\n" for k in range(self.releases)))


def released(count: int) -> Job:
    job = with_baseline(10_000, 1)
    gates = [*_gates(["accuracy"]), *(gate | {"max_decline": 0.1} for gate in job.gates)]
    files = {"p.csv": job.files["p.csv"]}
    return Released(files, gates, job.script, job.keys | {"releases": "releases.jsonl"}, releases=count)


K, M = 1_000, 1_000_000
GROUPS: dict[str, dict[str, Job]] = {
    "reference": {
        "10,000 rows, CSV": reference(10 * K, "csv"),
        "1M rows, CSV": reference(M, "csv"),
        "10M rows, Parquet": reference(10 * M, "parquet"),
        "10M rows, CSV": reference(10 * M, "csv"),
    },
    "scale": {"100M rows, Parquet": Streamed(**vars(varied(reference(1, "parquet"), script="")))},
    "formats": {
        f"{rows:,} rows, {extension}": reference(rows, extension)
        for extension in ("csv.gz", "parquet", "arrow", "json", "jsonl", "npz", "xlsx")
        for rows in [100 * K if extension == "xlsx" else M]
    },
    "features": {
        "shuffled baseline, 10 gates, 100 slices, 100,000 rows": with_baseline(100 * K, 100),
        "shuffled baseline, 10 gates, 100 slices, 1M rows": with_baseline(M, 100),
        "text ids and a shuffled baseline, 500,000 rows": with_baseline(500 * K, 1, text_ids=True),
        "text ids and a shuffled baseline, 5M rows": with_baseline(5 * M, 1, text_ids=True),
        "1,000 slices, 100,000 rows": slices(100 * K, K),
        "10,000 slices, 1M rows": slices(M, 10 * K),
        "100,000 slices, 10M rows": varied(slices(10 * M, 100 * K), script=""),
        "50 gates, 100,000 rows": many_gates(100 * K, 50),
        "500 gates, 100,000 rows": many_gates(100 * K, 500),
        "100 classes with scores, 50,000 rows": many_classes(50 * K, 100),
        "1,000 classes with scores, 50,000 rows": many_classes(50 * K, K),
        "300 unused columns, 10,000 rows": reference(
            10 * K, "csv", lambda frame: inputs.with_features(frame, 300)
        ),
        "300 unused columns, 100,000 rows": reference(
            100 * K, "csv", lambda frame: inputs.with_features(frame, 300)
        ),
        "weights, 1M rows": weighted(M),
        "weights, 10M rows": weighted(10 * M),
        "group, 1M rows": grouped(M),
        "group, 10M rows": grouped(10 * M),
        "10 features, no report, 1M rows": analysis(M, with_report=False),
        "10 features, whole analysis, 1M rows": analysis(M, with_report=True),
    },
    "policy": {
        **{
            f"every limit loosened since the base, {rows:,} rows": Loosened(
                **vars(with_options(reference(rows, "csv"), "--modelgate-base=HEAD"))
            )
            for rows in (10 * K, M)
        },
        "20 models of 10 gates, 10,000 rows each": many_models(20),
        "200 models of 10 gates, 10,000 rows each": many_models(200),
        "100 releases, 10,000 rows": released(100),
        "1,000 releases, 10,000 rows": released(K),
        "a rolling test set, 1M rows": rolling(M),
        "a rolling test set, 10M rows": rolling(10 * M),
    },
    "tasks": {
        "20 labels, 10,000 rows": multilabel(10 * K),
        "20 labels, 1M rows": multilabel(M),
        "transcription, 2,000 utterances, against jiwer": transcription(2 * K),
        "transcription, 200,000 utterances, against jiwer": transcription(200 * K),
        "regression, 10,000 rows": regression(10 * K),
        "regression, 1M rows": regression(M),
        "regression, 10M rows": regression(10 * M),
        "ranking, a TREC run of 70,000 lines and 70 queries, against pytrec_eval": trec_run(70),
        "ranking, a TREC run of 7M lines and 7,000 queries, against pytrec_eval": trec_run(7 * K),
        "scored, two JSON Lines files with an unused text, 10,000 rows": scored(10 * K),
        "scored, two JSON Lines files with an unused text, 1M rows": scored(M),
    },
    "interfaces": {
        f"{title}, {rows:,} rows": job
        for rows in (10 * K, M)
        for title, job in {
            "the fixture": fixture(rows),
            "with the record": with_options(reference(rows, "csv"), "--modelgate-json=record.json"),
            "xdist, 2 workers": with_options(reference(rows, "csv"), "-n2"),
            "modelgate check": command(rows, "check"),
            "modelgate check, with the report": varied(reference(rows, "csv"), command=DOORS["check"]),
            "run, with the report": varied(reference(rows, "csv"), command=DOORS["run"]),
            "modelgate init": command(rows, "init", "p.csv", "--force"),
            "modelgate report": command(rows, "report", "p.csv"),
        }.items()
    },
}
