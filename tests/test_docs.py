"""The manual's examples run, and its tables are whole."""

import json
import re
import runpy
import shlex
import shutil
import tomllib
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import pytest
import yaml

from benchmarks.simulation.__main__ import SECTIONS
from pytest_modelgate import spec
from pytest_modelgate.cli import main
from pytest_modelgate.record import Check, Record
from pytest_modelgate.stats import CUSTOM_METRICS, find_task, task_names
from pytest_modelgate.version import __version__
from tests.commands import EXAMPLES, shell

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def all_blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def blocks(page, language):
    return [text for kind, text in all_blocks(page) if kind == language]


def file_name(text):
    """A block that is a whole file names it in a comment on its first line."""
    match = re.match(r"# (\S+\.\w+)\n", text)
    return match and match[1]


def example_files(name):
    return {each.name: each.read_text() for each in (EXAMPLES / name).glob("*.csv")}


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
    # The others run as their pages are followed, below.
    if not file_name(text)
]


@pytest.mark.parametrize(("page", "text"), GATE_FILES)
def test_a_gate_file_runs(run, page, text):
    inputs = spec.parse_gate_file(text.encode(), "modelgate.yaml").inputs
    if page.name in FROM_EXAMPLES:
        name, verdict = FROM_EXAMPLES[page.name]
        assert text == (EXAMPLES / name / "modelgate.yaml").read_text()
        assert run(text, example_files(name)).record["verdict"] == verdict
        return
    files = {inputs.model: "weights"} if inputs.model else {}
    for number, source in enumerate(inputs.sources.values()):
        if page.name == "files.md":
            pytest.importorskip("polars", minversion="2.2")
            table().with_columns(day=pl.lit("2030-01-31")).write_delta(source.path)
        elif source.path:
            frame = table() if source.paired else table(100 * number)
            files[source.path] = (
                frame.with_columns(y_true="Survived").write_csv() if inputs.truth else frame.write_csv()
            )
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


def assert_shown(text, output):
    for line in text.splitlines():
        assert line in output


@pytest.mark.parametrize(
    ("page", "example", "gates"),
    [("README.md", "breast_cancer", None), ("docs/analysis.md", "fraud", "fraud/modelgate.yaml")],
)
def test_a_failure_that_is_shown_is_real(run, page, example, gates):
    text = (EXAMPLES / gates).read_text() if gates else blocks(ROOT / page, "yaml")[0]
    assert_shown(blocks(ROOT / page, "text")[0], run(text, example_files(example)).output)


#: Commands that install, or that take minutes. Other tests check the names in them.
NOT_RUN = re.compile(r"pip install|python -m benchmarks|uv run (--group|pytest -n)")


@pytest.fixture
def enter(pytester, capsys):
    """Run a line of shell, and return its output. `# fails: WORDS` marks one that must fail so.

    Python programs run in this process, which saves their start-up time.
    """
    pytester.syspathinsert()

    def start(command):
        program, *arguments = shlex.split(command.removeprefix("uv run "), comments=True)
        capsys.readouterr()
        if program == "pytest":
            result = pytester.runpytest_inprocess(*arguments)
            return result.ret, result.stdout.str()
        if program == "modelgate":
            return main(arguments), "".join(capsys.readouterr())
        if program == "python":
            runpy.run_path(*arguments, run_name="__main__")
            return 0, ""
        done = shell(pytester.path, command)
        return done.returncode, done.stdout

    def enter(line):
        if NOT_RUN.match(line):
            return ""
        if line.startswith("jq ") and not shutil.which("jq"):
            pytest.skip("jq is not installed")
        words = line.partition("# fails: ")[2]
        for command in line.split(" && "):
            code, output = start(command)
            assert code == (1 if words else 0), f"{line}\n{output}"
        assert words in output
        return output

    return enter


@pytest.fixture
def follow(write, enter):
    """Save a page's files, run its commands and compare its outputs, in order. Returns the last output."""

    def follow(page):
        output = ""
        for language, text in all_blocks(page):
            if name := file_name(text):
                write({name: text})
            elif language == "sh":
                for line in text.splitlines():
                    output = enter(line)
            elif language == "text" and page.name == "getting-started.md":
                assert_shown(text, output)
        return output

    return follow


def test_getting_started_ends_in_a_blocked_change(follow):
    assert "verdict: failed" in follow(ROOT / "docs/getting-started.md")


def test_the_readme_s_commands(pytester, write, enter):
    shutil.copytree(EXAMPLES / "breast_cancer", "examples/breast_cancer")
    pytester.makeini("[pytest]\nnorecursedirs = examples")
    write({"predictions.csv": table().write_csv()})
    outputs = [enter(line) for line in "".join(blocks(PAGES[0], "sh")).splitlines()]
    assert sum("verdict: passed" in output for output in outputs) == 2


def test_the_deploy_example_s_commands(pytester, follow):
    shutil.copytree(EXAMPLES / "deploy", pytester.path, dirs_exist_ok=True)
    assert "recall" in follow(pytester.path / "README.md")


def test_a_model_is_released_and_logged(write, follow):
    write(
        dict.fromkeys(("predictions.csv", "production.csv"), table().write_csv()) | {"model.pkl": "weights"}
    )
    fields = follow(ROOT / "docs/releases.md").rstrip("\n").split("\t")
    assert (fields[0], float(fields[3])) == ("1", 595 / 600)


def test_a_policy_serves_four_models(pytester, commit, follow):
    names = [f"{folder}/{each}.csv" for folder in ("build", "production") for each in ("de", "fr")]
    texts = blocks(ROOT / "docs/policy.md", "yaml")
    commit(dict.fromkeys(names, table().write_csv()) | {file_name(text): text for text in texts})
    shell(pytester.path, "git update-ref refs/remotes/origin/main HEAD")
    follow(ROOT / "docs/policy.md")
    assert {
        model["name"]: model["verdict"] for model in json.loads(Path("record.json").read_text())["models"]
    } == (dict.fromkeys(["churn-de", "churn-fr", "churn-de-staging", "churn-fr-staging"], "passed"))


GATE = "gates: [{metric: accuracy, min: 0.9}]\n"


@pytest.mark.parametrize("page", ["action", "ci", "python", "record"])
def test_the_commands_that_run_gates(write, follow, page):
    write(
        {
            "predictions.csv": table().write_csv(),
            "modelgate.yaml": f"predictions: predictions.csv\n{GATE}",
            "models/churn/modelgate.yaml": f"predictions: churn.csv\n{GATE}",
            "models/churn/churn.csv": table().write_csv(),
            "limits.yaml": f"predictions: other.csv\n{GATE}",
            "other.csv": table().write_csv(),
            "metrics.py": "",
        }
    )
    follow(ROOT / f"docs/{page}.md")
    assert json.loads(Path("record.json").read_text())["verdict"] == "passed"


def classifier_files():
    rows = table(200).select("id", "y_true", "y_pred")
    models = ("predictions", "production", "forest", "boosted", "linear")
    return {f"{name}.csv": rows.write_csv() for name in models} | {
        "runs.csv": pl.concat([rows.with_columns(model=pl.lit(name)) for name in ("new", "old")]).write_csv(),
        "labels.csv": rows.drop("y_pred").write_csv(),
        "out.tsv": rows.drop("y_true").write_csv(separator="\t", include_header=False),
    }


def ranking_files():
    pairs = [(query, rank) for query in range(30) for rank in range(1, 6)]
    return {
        "run.txt": "".join(
            f"q{query} Q0 d{query}-{rank} {rank} {1 / rank} engine\n" for query, rank in pairs
        ),
        "qrels.txt": "".join(f"q{query} 0 d{query}-{1 + query % 3} 1\n" for query in range(30)),
    }


def scored_files():
    rows = pl.DataFrame({"id": range(60), "reward": [1, 1, 0] * 20})
    return dict.fromkeys(("results.jsonl", "production.jsonl"), rows.write_ndjson())


def transcription_files():
    rows = pl.read_csv(EXAMPLES / "speech/candidate.csv")
    texts = {"ref.txt": rows["y_true"], "hyp.txt": rows["y_pred"].fill_null("")}
    return example_files("speech") | {name: "\n".join(lines) + "\n" for name, lines in texts.items()}


@pytest.mark.parametrize(
    ("page", "files", "task"),
    [
        ("init", classifier_files, "classification"),
        ("ranking", ranking_files, "ranking"),
        ("scored", scored_files, "scored"),
        ("transcription", transcription_files, "transcription"),
    ],
)
def test_the_commands_that_start_from_saved_files(write, enter, page, files, task):
    write(files())
    for line in "".join(blocks(ROOT / f"docs/{page}.md", "sh")).splitlines():
        enter(line)
        written = Path("modelgate.yaml" if line.startswith("modelgate init") else "report.html")
        if written.suffix == ".yaml":
            assert spec.parse_gate_file(written.read_bytes(), written.name).inputs.task == task
        written.unlink()


def test_no_page_s_examples_are_left_out():
    """A page that gains a kind of example needs a test above. tests_spark runs the one for Spark."""

    def pages(is_wanted):
        return {page.stem for page in PAGES if any(is_wanted(*block) for block in all_blocks(page))}

    assert pages(lambda kind, text: kind == "sh" and not all(map(NOT_RUN.match, text.splitlines()))) == {
        *("README", "getting-started", "releases", "policy", "action", "ci", "python", "record"),
        *("init", "ranking", "scored", "transcription"),
    }
    assert pages(lambda kind, _: kind == "python") == {
        *("getting-started", "fixtures", "metrics", "python", "architecture", "spark")
    }
    assert pages(lambda kind, text: kind == "yaml" and file_name(text)) == {
        *("README", "getting-started", "releases", "policy", "spark")
    }
    assert pages(lambda kind, _: kind == "yml") == {"getting-started", "action"}


def test_the_workflows_fit_the_action():
    inputs = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
    workflow = yaml.safe_load(blocks(ROOT / "docs/getting-started.md", "yml")[0])
    steps, *_ = map(yaml.safe_load, blocks(ROOT / "docs/action.md", "yml"))
    for step in (workflow["jobs"]["gates"]["steps"][-1], *steps):
        assert step["uses"] == f"OWNER/pytest-modelgate@v{__version__}"
        assert set(step["with"]) <= set(inputs)


def test_the_extras_and_simulations_that_are_named_exist():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert set(re.findall(r"(?:\.\[|extra `)(\w+)", text)) == set(extras)
    assert set(re.findall(r"-k (\w+)", (ROOT / "docs/statistics.md").read_text("utf-8"))) <= set(SECTIONS)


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
        (Record, ["record"]),
        (Check, ["record"]),
    ],
)
def test_every_key_is_documented(keys, pages):
    text = "".join((ROOT / f"docs/{page}.md").read_text("utf-8") for page in pages)
    assert [
        field.encode_name for field in msgspec.structs.fields(keys) if f"`{field.encode_name}" not in text
    ] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", EXAMPLES / "README.md", *sorted(EXAMPLES.glob("*/README.md"))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]
