"""Records like those the engine writes, from small to absurd."""

import math
from datetime import UTC, date, datetime, timedelta

from msgspec.structs import replace

from pytest_modelgate.record import (
    Check,
    Fingerprint,
    Loosening,
    Model,
    Provenance,
    Record,
    RecordedInputs,
    Waiver,
)
from pytest_modelgate.record import analysis as parts
from pytest_modelgate.record import studies as kinds
from pytest_modelgate.record.analysis import Score
from pytest_modelgate.record.models import Base, NotRun, PastRelease, Turnover

AWKWARD = (
    '<script>alert(1)</script><img src="x.png"> [a](b) @octocat #12 :smile: $x$ `|\\| \x1b[31m\n::error::x'
)
WAIVER = Waiver(date(2027, 3, 1), "new labels arrive in February")
REGIONS = ["north", "east", "south", "west", "overseas", "centre", "islands", "coast"]


def check(gate="recall[1]", status="failed", value=0.862, **fields):
    word = "meets" if status == "passed" else "below"
    defaults = {
        "file": "modelgate.yaml",
        "line": 7,
        "message": f"recall of class 1 is {value}, {word} the minimum 0.9",
        "subject": "recall of class 1",
        "direction": "higher",
        "of": "predictions",
        "limits": {"min": 0.9},
        "interval": None if value is None else (value - 0.11, min(1, value + 0.065)),
        "confidence": 0.95,
        "rows": 2000,
    }
    return Check(gate=gate, status=status, value=value, **defaults | fields)


def compared(gate="f1[1]", change=-0.05, **fields):
    defaults = {
        "message": f"f1 of class 1 went from 0.93 to {0.93 + change:.3g}; it may fall by 0.01",
        "subject": "f1 of class 1",
        "limits": {"max_regression": 0.01},
        "interval": (0.9 + change, 0.955 + change),
        "against": "baseline",
        "reference": 0.93,
        "change": change,
        "change_interval": (change - 0.028, change + 0.026),
        "change_limit": -0.01,
    }
    return check(gate, "failed" if change < -0.01 else "passed", 0.93 + change, **defaults | fields)


def error(gate="recall[1]", message="cannot read predictions.csv: no such file", **fields):
    return check(gate, "error", None, message=message, **fields)


def sliced(count, name=str):
    values = [round(0.99 - 0.4 * index / count, 6) for index in range(count)]
    return [
        check("recall[1]-by-shop", "failed" if value < 0.9 else "passed", value, slice={"shop": name(index)})
        for index, value in enumerate(values)
    ]


def record(*checks, **fields):
    failed = any(each.status in ("failed", "error") for each in checks)
    verdict = "failed" if failed else "passed" if checks else "incomplete"
    return Record(1, verdict, list(checks), created=datetime(2027, 1, 2, 8, 30, tzinfo=UTC), **fields)


def score(value, error=0.02):
    return Score(value, (value - error, value + error))


def curve(name, power, *, roc, **fields):
    x = [index / 119 for index in range(120)]
    y = [each ** (1 / power) if roc else 1 - 0.85 * each**power for each in x]
    at = 8 if roc else 100
    return parts.Curve(name, x, y, power / (power + 1), (x[at], y[at]), None if roc else 0.15, **fields)


def histogram(names, low=0.0, high=1.0):
    def bell(centre):
        heights = [math.exp(-(((index / 29 - centre) / 0.17) ** 2)) for index in range(30)]
        return [height / sum(heights) for height in heights]

    edges = [low + (high - low) * index / 30 for index in range(31)]
    return parts.Histogram(edges, {name: bell((at + 0.5) / len(names)) for at, name in enumerate(names)})


def row_list(total, name=str, features=3):
    columns = ["id", "truth", "predicted", "score", *(f"feature_{name(index)}" for index in range(features))]
    rows = [[str(17 + 23 * row), name(1), name(0), "0.031", *[name(row)] * features] for row in range(10)]
    return parts.RowList(total, columns, rows[:total])


def classes(count, name=str):
    names = [name(index) for index in range(min(count, 20))]
    rows = [
        parts.ClassRow(each, 1700 // (at * 5 + 1), 0.95 - at / 40, 0.97 - at / 30, 0.96 - at / 35, 0.93)
        for at, each in enumerate(names)
    ]
    averages = [parts.ClassRow(kind, 2000, 0.91, 0.9, 0.905, 0.92) for kind in ("macro", "weighted")]
    cells = [
        [row.support if at == to else (at * 7 + to * 3 + 1) % 11 * (to % 3 < 2) for to in range(len(names))]
        for at, row in enumerate(rows)
    ]
    matrix = parts.Matrix(names, names, cells) if count <= 20 else None
    confusions = [parts.MixUp(name(at), name(at + 1), 40 - 3 * at) for at in range(min(count - 1, 10))]
    return parts.Classes(count, rows, averages, matrix, confusions)


def analysis(count=2, name=str, features=3, file="modelgate.yaml"):
    drawn = [name(1)] if count == 2 else [name(index) for index in range(6)]
    roc, precision_recall = (
        [curve(each, 14 - 2 * at, roc=roc) for at, each in enumerate(drawn)]
        + [curve(name(1), 20, roc=roc, of_baseline=True)] * (count == 2)
        for roc in (True, False)
    )
    thresholds = [index / 199 for index in range(200)]
    precision, recall = [0.15 + 0.85 * at**0.3 for at in thresholds], [1 - at**3 for at in thresholds]
    values = {
        "precision": [*precision[:-1], None],
        "recall": recall,
        "f1": [2 * p * r / (p + r) for p, r in zip(precision, recall, strict=True)],
        "cost": [0.2 + 3 * (at - 0.25) ** 2 for at in thresholds],
    }
    cutoffs = parts.Cutoffs(thresholds, values, (0.41, 0.864), (0.25, 0.2), 0.5, [(0.2812, 0.4637)])
    gate = f"- {{metric: error_rate, where: {{region: {name(3)}, amount: {{min: 250}}}}, max: 0.1}}"
    return parts.Analysis(
        file,
        "predictions.csv",
        "classification",
        2000,
        positive=name(1) if count == 2 else None,
        overview=[
            parts.OverviewRow("accuracy", score(0.934), 0.921, score(0.013, 0.009), 0.85),
            parts.OverviewRow(f"recall of class {name(1)}", score(0.862, 0.06), 0.9, score(-0.038, 0.05), 0),
            parts.OverviewRow("log loss", score(0.214), 0.25, score(-0.036), 0.423),
        ],
        classes=classes(count, name),
        roc=roc,
        precision_recall=precision_recall,
        cutoffs=cutoffs if count == 2 else None,
        reliability=parts.Reliability(
            [0.03, 0.2, 0.5, 0.7, 0.96], [0.02, 0.26, 0.4, 0.6, 0.93], [1500, 90, 20, 60, 330]
        ),
        scores=histogram([name(0), name(1)] if count == 2 else drawn),
        wrong=row_list(132, name, features),
        broken=row_list(41, name, features),
        fixed=row_list(3, name, features),
        weak_slices=[parts.WeakSlice(f"region={name(3)}, amount ≥ 250", 120, 0.45, 0.08, 44.4, False, gate)],
    )


def multilabel():
    labels = replace(
        classes(6, ["1dAVb", "RBBB", "LBBB", "SB", "AF", "ST"].__getitem__), matrix=None, confusions=[]
    )
    return parts.Analysis(
        "ecg.modelgate.yaml", "ecg.csv", "multilabel", 2000, class_noun="label", classes=labels
    )


def regression():
    cells = [
        [int(90 * math.exp(-((t * 0.8 + 2 - p) ** 2) / 6 - (t - 10) ** 2 / 60)) for p in range(24)]
        for t in range(24)
    ]
    trend = [(25_000.0 * at + 12_500, 50_000 - 5_000.0 * at, 30_000 + 900.0 * at) for at in range(24)]
    fit = parts.Fit([25_000.0 * at for at in range(25)], cells, histogram(["residual"], -2e5, 2e5), trend)
    overview = [parts.OverviewRow("mae", score(41_250, 900), constant=91_000)]
    weak = parts.WeakSlice("rooms ≥ 8", 300, 88_000, 39_000, 1.47e7, False, "- {metric: mae, max: 50000}")
    return parts.Analysis(
        "prices.modelgate.yaml",
        "prices.csv",
        "regression",
        20_640,
        True,
        has_graded_errors=True,
        overview=overview,
        fit=fit,
        weak_slices=[weak],
    )


def studies(name=str):
    models = [
        kinds.Contender(name("svm"), {"accuracy": score(0.981, 0.01), "log loss": None}, ["accuracy"]),
        kinds.Contender(
            name("forest"),
            {"accuracy": score(0.972), "log loss": score(0.31)},
            ["log loss"],
            score(-0.009),
            True,
        ),
        kinds.Contender(
            name("tree"), {"accuracy": score(0.85, 0.03), "log loss": score(4.9)}, [], score(-0.131)
        ),
    ]
    points = [
        kinds.LearningPoint(50 * 2**at, score(0.99 - at / 200, 0.008), score(0.93 - 0.2 / 1.7**at))
        for at in range(6)
    ]
    stages = [
        kinds.Stage("as it is", score(0.72)),
        kinds.Stage(name("denoising"), score(0.73), score(0.01)),
        kinds.Stage(name("segmentation"), score(0.9), score(0.17)),
    ]
    distortions = [
        kinds.Distortion(name("shift"), score(0.61), score(-0.36), 0.38),
        kinds.Distortion(name("blur"), score(0.95), score(-0.02), 0.04),
    ]
    file = "modelgate.yaml"
    return [
        kinds.Comparison(name("models"), file, "accuracy", f"{name('svm')} leads, but within noise.", models),
        kinds.LearningCurve(
            "sizes",
            file,
            "accuracy",
            "High variance: more data is likely to help.",
            points,
            "high_variance",
            True,
            0.95,
        ),
        kinds.Ceiling(
            "pipeline", file, "accuracy", "Work on segmentation first.", stages, name("segmentation")
        ),
        kinds.Robustness(
            "distortions", file, "accuracy", "A shift costs the most.", score(0.97), distortions
        ),
    ]


def inputs(name=str):
    files = [("gates", "modelgate.yaml"), ("predictions", name("predictions.csv"))]
    fingerprints = [Fingerprint(role, path, {path: "9f86d081884c7d65" * 4}) for role, path in files]
    return [RecordedInputs("modelgate.yaml", [*fingerprints, Fingerprint("baseline", "production", {})])]


def usual():
    """A failed run with one of everything."""
    details = [
        "50 of 58 found; 3 more would pass. 95% interval 0.75 to 0.93",
        "missed: ids 17, 40, 73, 99, 135 and 3 more",
        "a cut-off of 0.33 would pass, at precision 0.91",
    ]
    by_region = [
        compared("f1[1]-by-region", 0.02 - 0.0012 * (7 - at) ** 2, line=9, slice={"region": region})
        for at, region in enumerate(REGIONS)
    ]
    loss = {"limits": {"max": 0.3}, "direction": "lower", "subject": "log loss", "interval": (0.19, 0.24)}
    return record(
        check("accuracy", "passed", 0.934, line=6, subject="accuracy", weighted=True),
        check(details=details),
        compared(line=8),
        *by_region,
        check("log_loss", "passed", 0.214, line=10, **loss),
        check("precision[1]", "warned", 0.88, line=11, severity="warn"),
        check("recall[0]", "waived", 0.879, line=12, waiver=WAIVER),
        check("mcc", "skipped", None, line=13, message="mcc was not compared: there is no baseline"),
        notes=["a constant model would pass every gate in smoke.modelgate.yaml"],
        inputs=inputs(),
        studies=studies(),
        analyses=[analysis()],
    )


def policy(allows_loosening=False):
    """One gate file for three countries, whose limit a change has lowered."""
    names = ["churn-de", "churn-fr", "churn-it"]
    lowered = {"limits": {"min": 0.4}, "message": "recall of class 1 meets the minimum 0.4"}
    checks = [
        check(status="passed", value=0.95, model="churn-de", **lowered),
        check(status="passed", model="churn-fr", **lowered),
        *([] if allows_loosening else [check(model="churn-fr", revision="main", line=3)]),
    ]
    verdicts = ["passed", "passed" if allows_loosening else "failed", "incomplete"]
    loosened = [Loosening(name, "modelgate.yaml", "recall[1]", "min", "0.9", "0.4", 7) for name in names]
    return record(
        *checks,
        models=list(map(Model, names, verdicts)),
        not_run=[NotRun("churn-it", "modelgate.yaml", "recall[1]")],
        base=Base("main", "3f" * 20, allows_loosening),
        loosened=[*loosened, Loosening("churn-de", "modelgate.yaml", "rows", None, "min: 500")],
    )


def released():
    """A named model at its thirteenth release, with all that its card can hold."""
    own = {"model": "churn"}
    past = [
        PastRelease(
            at,
            datetime(2026, 10, 1, 9, tzinfo=UTC) + timedelta(weeks=at),
            "release-bot",
            f"{at:02}ab" * 10,
            2000 + 10 * at,
            {"recall": 0.94 - 0.005 * at - 0.03 * (at == 7), "f1": 0.95 - 0.002 * at},
            ["recall[1]"] * (at == 7),
            [Loosening("churn", "modelgate.yaml", "f1[1]", "max_regression", "0.005", "0.01")] * (at == 9),
        )
        for at in range(1, 13)
    ]
    about = "Predicts which subscribers will leave within 30 days."
    declined = {
        "limits": {"max_regression": 0.01, "max_decline": 0.03},
        "decline": 0.027,
        "shared_rows": 1800,
    }
    read = [Fingerprint("model", "churn.onnx", {"churn.onnx": "c0ffee12" * 8}), *inputs()[0].fingerprints]
    return record(
        check(key="recall", **own),
        compared(change=-0.005, key="f1", line=8, **declined, **own),
        models=[
            Model("churn", "failed", description=about, turnover=Turnover(1800, 200, 150, 12), releases=past)
        ],
        inputs=[RecordedInputs("modelgate.yaml", [*read, Fingerprint("truth", "labels", {}, 41)], **own)],
        provenance=Provenance("0.2.0", "3f9a" * 10, True, "https://ci.example/runs/7", "release-bot"),
        analyses=[replace(retrieval(), **own)],
    )


def retrieval():
    """The analysis of a task that has only sections of its own."""
    by_k = parts.Lines(
        "k", "nDCG", [1, 3, 5, 10], {"model": [0.3, 0.35, 0.37, 0.39], "baseline": [0.3, None, 0.4, 0.42]}
    )
    words = parts.RowList(
        2, ["said", "heard", "times"], [["their", "there", "12"], ["a long text " * 9, "b", "3"]]
    )
    sections = [
        parts.Section("nDCG against k", "Higher is better.", lines=by_k),
        parts.Section("Scores", histogram=histogram(["model", "baseline"]), unit="judge's score"),
        parts.Section("Commonest wrong words", table=words),
    ]
    nouns = "query", "queries"
    return parts.Analysis(
        "modelgate.yaml",
        "run.trec",
        "ranking",
        7000,
        wrong=row_list(40),
        sections=sections,
        example_nouns=nouns,
    )


def long_name(index):
    """Names that differ only at the end, in several scripts."""
    stem = (
        "electronics/computers/laptops/accessories/chargers_and_power_adapters/",
        "家電・カメラ・周辺機器の付属品と消耗品",
        "מוצרי חשמל ואביזרים נלווים ",
        "Бытовая техника и электроника для дома ",
    )
    return f"{stem[index % 4]}{index}"


def many_classes():
    values = [round(0.99 - index / 1500, 4) for index in range(200)]
    checks = [
        check("recall[per-class]", "failed" if value < 0.9 else "passed", value, class_=long_name(at))
        for at, value in enumerate(values)
    ]
    return record(
        *checks, analyses=[analysis(200, long_name), replace(analysis(20, long_name, 12), source="top.csv")]
    )


def large_numbers():
    scale = 1_234_567_890
    fields = {"direction": "lower", "relative": True, "limits": {"max": 2.0 * scale, "max_regression": 0.05}}
    numbers = {"value": 1.1 * scale, "interval": (1.01 * scale, 1.2 * scale), "reference": 1.0 * scale}
    moved = {
        "change": 0.1 * scale,
        "change_interval": (0.01 * scale, 0.2 * scale),
        "change_limit": 0.05 * scale,
    }
    checks = [
        replace(compared(gate, slice=slice), **fields, **numbers, **moved)
        for gate, slice in [("mae", None), *(("mae-by-region", {"region": each}) for each in REGIONS)]
    ]
    crowded = analysis(20)
    crowded.classes.matrix.cells = [[77_777 * count for count in row] for row in crowded.classes.matrix.cells]
    return record(*checks, analyses=[regression(), crowded])


def many_models(count=50, gates=3, analysed=50):
    """Every twelfth model fails."""
    names = [f"services/retention/models/churn-{at:03}.modelgate.yaml" for at in range(count)]
    checks = [
        compared(f"f1[{gate}]", -0.05 if gate == at % 12 == 0 else 0.01, model=name, file=name, line=gate + 3)
        for at, name in enumerate(names)
        for gate in range(gates)
    ]
    return record(
        *checks,
        models=[Model(name, "passed" if at % 12 else "failed") for at, name in enumerate(names)],
        analyses=[
            replace(analysis(file=name), source=f"{at}.csv") for at, name in enumerate(names[:analysed])
        ],
    )


def with_text(text, gates=1, files=1):
    """A record with `text` wherever a user's words can be."""

    def name(key):
        return f"{key}{text}"

    fields = {"file": name("f"), "message": text, "details": [text] * 3, "subject": text}
    waiver = Waiver(WAIVER.until, text)
    checks = [
        each
        for at in range(gates)
        for each in (
            compared(name(at), slice={text: text}, of=text, against=text, **fields),
            check(name(f"w{at}"), "waived", waiver=waiver, **fields),
            check(name(f"p{at}"), "passed", 0.95, waiver=waiver, **fields),
            error(name(f"e{at}"), **fields),
        )
    ]
    return record(
        *checks,
        base=Base(text, text),
        loosened=[Loosening(name("f"), text, name(at), text, text, text) for at in range(gates)],
        not_run=[NotRun(name("f"), text, text)] * gates,
        reasons=[text] * gates,
        notes=[text] * gates,
        inputs=inputs(name) * files,
        studies=studies(name) * files,
        analyses=[analysis(20 if at % 2 else 2, name, 12, name(at)) for at in range(files)],
    )
