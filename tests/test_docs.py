"""The manual's examples run, and its tables are whole."""

import re
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import pytest

from pytest_modelgate import spec
from pytest_modelgate.stats import CUSTOM_METRICS, find_task, task_names

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


def table(rows=600):
    """Good predictions, with every column that the pages name."""
    random = np.random.default_rng(0)
    truth = random.integers(2, size=rows)
    score = np.abs(truth - 0.2 * random.random(rows))
    score[:5] = 1 - score[:5]
    labels = dict.fromkeys(("y_pred", "y_before", "Survived"), (score > 0.5).astype(int))
    features = {
        "region": random.choice(["north", "south"], rows),
        "channel": random.choice(["web", "shop"], rows),
    }
    features |= {"age": random.integers(20, 90, rows), "amount": random.random(rows)}
    return pl.DataFrame({"id": range(rows), "y_true": truth, "y_score": score, **labels, **features})


#: Pages that show the gate file of an example, with its verdict.
FROM_EXAMPLES = {
    "transcription.md": ("speech", "failed"),
    "scored.md": ("agent", "passed"),
    "ranking.md": ("search", "failed"),
}
GATE_FILES = [
    pytest.param(page, text, id=f"{page.name}-{number}")
    for page in PAGES
    for number, text in enumerate(blocks(page, "yaml"))
]


@pytest.mark.parametrize(("page", "text"), GATE_FILES)
def test_a_gate_file_runs(run, page, text):
    inputs = spec.parse_gate_file(text.encode(), "modelgate.yaml").inputs
    if page.name in FROM_EXAMPLES:
        name, verdict = FROM_EXAMPLES[page.name]
        files = {each.name: each.read_text() for each in (ROOT / "examples" / name).glob("*.csv")}
        assert text == (ROOT / "examples" / name / "modelgate.yaml").read_text()
        assert run(text, files).record["verdict"] == verdict
        return
    files = {inputs.model: "weights"} if inputs.model else {}
    for number, source in enumerate(inputs.sources.values()):
        if source.path:
            frame = table() if source.paired else table(100 * number)
            files[source.path] = (
                frame.with_columns(y_true="Survived").write_csv() if inputs.truth else frame.write_csv()
            )
        elif page.name == "spark.md":
            pytest.skip("tests_spark covers Spark sources")
        else:
            files["conftest.py"] = blocks(page, "python")[0]
    outcome = run(text, files)
    assert outcome.record["verdict"] == "passed", outcome.output


def test_the_python_tests_pass(run):
    tests = [text for text in blocks(ROOT / "docs/fixtures.md", "python") if "def test_" in text]
    files = dict.fromkeys(("predictions.csv", "production.csv"), table().write_csv())
    outcome = run(None, files | {f"test_{number}.py": text for number, text in enumerate(tests)})
    outcome.result.assert_outcomes(passed=4)


def test_the_own_metric_works(run, monkeypatch):
    monkeypatch.setitem(CUSTOM_METRICS, "within_one_grade", None)
    monkeypatch.setitem(CUSTOM_METRICS, "money_lost", None)
    files = {
        "conftest.py": "".join(blocks(ROOT / "docs/metrics.md", "python")),
        "p.csv": "y_true,y_pred,amount\n1,2,4\n3,1,0\n2,2,2\n1,1,0\n",
    }
    gates = "[{metric: within_one_grade, min: 0.5}, {metric: money_lost, params: {review_cost: 8}, max: 12}]"
    assert run(f"predictions: p.csv\ngates: {gates}", files).values == [0.75, 6]


def test_the_readme_shows_the_real_output(run):
    example = ROOT / "examples/breast_cancer"
    outcome = run(blocks(PAGES[0], "yaml")[0], {"predictions.csv": (example / "predictions.csv").read_text()})
    for line in blocks(PAGES[0], "text")[0].splitlines():
        assert line in outcome.output


def test_every_metric_is_listed_with_its_direction_and_basis():
    rows = re.findall(
        r"^\| `(\w+)` \|.*\| ?(\w*) \| (\w+) \|$", (ROOT / "docs/metrics.md").read_text("utf-8"), re.MULTILINE
    )
    ours = [metric for task in task_names() for metric in find_task(task).metrics.values()]
    assert sorted(rows) == sorted({(metric.name, metric.direction or "", metric.rests_on) for metric in ours})


@pytest.mark.parametrize(
    ("keys", "pages"),
    [
        (spec.Document, ["gate-file"]),
        (spec.Gate, ["gate-file"]),
        (spec.Source, ["inputs"]),
        (spec.Columns, ["inputs"]),
        (spec.Study, ["gate-file", "analysis"]),
    ],
)
def test_every_key_is_documented(keys, pages):
    text = "".join((ROOT / f"docs/{page}.md").read_text("utf-8") for page in pages)
    assert [
        field.encode_name for field in msgspec.structs.fields(keys) if f"`{field.encode_name}" not in text
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
