"""Error rates against jiwer, and texts that must stay as they are."""

import json
import sys

import jiwer
import numpy as np
import pandas as pd
import polars as pl
import pytest
import yaml

import pytest_modelgate
from benchmarks.simulation import utterances
from pytest_modelgate.cli import main
from pytest_modelgate.tasks.transcription import texts
from tests.test_docs import ROOT
from tests.tools import gates

WORDS = [
    "a",
    "the",
    "The",
    "cat,",
    "don't",
    "007",
    "7",
    "NA",
    "null",
    "é",
    "猫",
    "😀",
    '"',
    "Straße",
    "1.50",
    "-",
]
AWKWARD = [
    "007",
    "NA",
    "null",
    "None",
    "",
    '"hi" he said',
    "y_pred x",
    "# one",
    "total",
    "[1, ... 2]",
    "1e3",
    "",
]
RATES = ("metric: wer, min: 0, max: 9", "metric: cer, min: 0, max: 9", "metric: exact_match, min: 0")


def gate_file(*entries, **top):
    return gates(*(entries or RATES), task="transcription", **top)


def random_texts(seed, rows=40):
    random = np.random.default_rng(seed)
    truth = [random.choice(WORDS, random.integers(9)).tolist() for _ in range(rows)]

    def heard(words):
        said = (
            random.choice(WORDS, random.integers(3)) if random.random() < 0.3 else [each] for each in words
        )
        return " ".join([word for each in said for word in each] + ["um"] * (random.random() < 0.2))

    return (
        [" ".join(each) for each in truth],
        [heard(each) for each in truth],
        [heard(each) for each in truth],
    )


def checks(predictions, *entries, baseline=None, **top):
    document = {"task": "transcription", **top, "gates": yaml.safe_load(gate_file(*entries))["gates"]}
    sources = {"predictions": predictions} | ({} if baseline is None else {"baseline": baseline})
    return pytest_modelgate.run(document, **sources).checks


def sentences(rows=60):
    words = np.random.default_rng(0).choice(
        [first + last for first in "bcdfghklmnprstvw" for last in "aeiou"], (rows, 8)
    )
    return [" ".join(["please", *each]) for each in words]


@pytest.mark.parametrize("normalize", [[], ["case"], ["punctuation"], ["case", "punctuation"]])
@pytest.mark.parametrize("seed", range(4))
def test_values_are_those_of_jiwer(seed, normalize, monkeypatch):
    monkeypatch.setattr(texts, "_BLOCK_WORDS", 50 if seed % 2 else 10**5)
    truth, said, _ = random_texts(seed)
    found = checks({"y_true": truth, "y_pred": said}, normalize=normalize)
    steps = {"case": jiwer.ToLowerCase(), "punctuation": jiwer.RemovePunctuation()}
    tidy = jiwer.Compose([*map(steps.get, normalize), jiwer.RemoveMultipleSpaces(), jiwer.Strip()])
    truth, said = tidy(truth), tidy(said)
    wanted = [jiwer.wer(truth, said), jiwer.cer(truth, said), np.mean(np.array(truth) == np.array(said))]
    assert [check.value for check in found] == pytest.approx(wanted, abs=1e-9)


def test_more_distinct_words_than_the_surrogates_start_at():
    truth = [f"a{k} b{k} c{k}" for k in range(20_000)]
    said = [f"a{k} x{k} c{k}" for k in range(20_000)]
    assert checks({"y_true": truth, "y_pred": said}, RATES[0])[0].value == pytest.approx(1 / 3)


def test_counts_weights_slices_and_row_order():
    truth, said, old = random_texts(5)
    frame = pl.DataFrame(
        {"y_true": truth, "y_pred": said, "old": old, "n": np.arange(40) % 4, "part": [0, 1] * 20}
    )
    repeated = frame[np.arange(40).repeat(frame["n"])[::-1].tolist()]

    def figures(rows, **columns):
        before = rows.select("n", y_pred="old")
        found = checks(rows, "metric: wer, by: part, max_regression: 0.9", baseline=before, columns=columns)
        return np.array([[each.value, each.change, *each.interval, *each.change_interval] for each in found])

    plain, part = figures(repeated), repeated.filter(part=0)
    assert plain[0, 0] == pytest.approx(jiwer.wer(part["y_true"].to_list(), part["y_pred"].to_list()))
    assert figures(frame, count="n") == pytest.approx(plain)
    assert figures(frame, weight="n")[:, :2] == pytest.approx(plain[:, :2])


def test_white_space_and_unicode_forms_are_no_errors():
    found = checks({"y_true": ["café au lait", ""], "y_pred": [" cafe\u0301\tau \u00a0\nlait ", " "]})
    assert [check.value for check in found] == [0, 0, 1]


@pytest.mark.parametrize(
    "format", ["csv", "tsv", "jsonl", "json", "parquet", "xlsx", "lines", "lone", "kaldi"]
)
def test_text_stays_text(run, pytester, format):
    said = ["7", "N/A", "none", "null", "um", *AWKWARD[5:10], "1000.0", ""]
    frame = pl.DataFrame({"y_true": AWKWARD, "y_pred": said})
    top, path = {"predictions": f"p.{format}"}, pytester.path / f"p.{format}"
    if format in ("lines", "lone", "kaldi"):
        for name, column in zip(("truth", "predictions"), frame, strict=True):
            lines = [f"u{row} {text}" if format == "kaldi" else text for row, text in enumerate(column)]
            path = pytester.path / (f"{name}.csv" if format == "lone" else f"{name}.txt")
            path.write_text("\n".join(lines[:: -1 if (format, name) == ("kaldi", "truth") else 1]) + "\n")
            if format == "lone":
                column.to_frame().write_csv(path)
            top[name] = f"{{path: {path.name}, format: kaldi}}" if format == "kaldi" else path.name
    elif format == "xlsx":
        frame.with_row_index("id").write_excel(path)
    elif format in ("csv", "tsv"):
        frame.to_pandas().to_csv(path, index=False, sep="," if format == "csv" else "\t")
    else:
        getattr(frame, f"write_{format.replace('jsonl', 'ndjson')}")(path)
    outcome = run(gate_file(*RATES, "metric: rows, min: 1", **top))
    assert outcome.values == pytest.approx([jiwer.wer(AWKWARD, said), jiwer.cer(AWKWARD, said), 0.5, 12])


@pytest.mark.parametrize("first", ["text", "id", "", "0", "reference, hypothesis"])
def test_a_first_line_is_an_utterance(run, first):
    files = {"t.txt": f"{first}\n12\n13\n", "p.txt": f"{first}\n12\n14\n"}
    assert run(gate_file(RATES[2], predictions="p.txt", truth="t.txt"), files).values == [2 / 3]


def test_only_blank_lines_may_go_past_the_other_files(run):
    text = gate_file(RATES[2], predictions="p.txt", truth="t.txt")
    outcome = run(text, {"t.txt": "a\nb\n\n", "p.txt": "a\nc\n\n \n\n"})
    assert outcome.values == [2 / 3]
    assert "2 blank lines at the end of p.txt" in outcome.output
    assert "paired by position" in run(text, {"p.txt": "a\n"}).refusal


def test_init_recognises_the_example_and_its_style_of_writing(pytester):
    assert main(["init", str(ROOT / "examples/speech/candidate.csv")]) == 0
    assert "normalize: [case, punctuation]" in (pytester.path / "modelgate.yaml").read_text()


def test_a_text_file_with_named_columns_is_a_table(run):
    files = {"p.txt": "ref\thyp\ngood day\tgood bay\n"}
    assert run(
        gate_file(RATES[0], predictions="p.txt", columns="{truth: ref, predicted: hyp}"), files
    ).values == [0.5]


@pytest.mark.parametrize("line", ["utt{} {}", "{}.wav|{}", "{1} (spk-{0})"])
def test_ids_are_not_counted_as_words(run, line):
    files = {
        name: "".join(line.format(row, text) + "\n" for row in range(3))
        for name, text in (("t.txt", "good day"), ("p.txt", "good bay"))
    }
    assert "format: kaldi" in run(gate_file(RATES[0], predictions="p.txt", truth="t.txt"), files).refusal
    as_lines = {"predictions": "{path: p.txt, format: lines}", "truth": "{path: t.txt, format: lines}"}
    assert run(gate_file(RATES[0], **as_lines)).statuses == ["passed"]


def test_blank_rows_below_rows_with_ids_are_no_utterances(run):
    files = {"p.csv": "id,y_true,y_pred\na,yes,no\nb,,\n,,\n"}
    assert run(gate_file(RATES[2]), files).values == [0.5]


def test_what_is_not_text_is_refused():
    (check,) = checks(pd.DataFrame({"y_true": ["007", "1"], "y_pred": [7.0, 1.0]}), RATES[0])
    assert "must hold one text in each row" in check.message
    assert checks(pd.DataFrame({"y_true": ["a", "b"], "y_pred": [np.nan] * 2}), RATES[0])[0].value == 1
    assert "beyond the limit" in checks({"y_true": ["a" * 500_001], "y_pred": ["a"]}, RATES[0])[0].message
    assert "every true text is empty" in checks({"y_true": [""], "y_pred": ["um"]}, RATES[0])[0].message


def test_a_limit_in_percent_is_refused(run):
    files = {"p.csv": "y_true,y_pred\na,b c\n"}
    assert "for 15%, write 0.15" in run(gate_file("metric: wer, max: 15"), files).refusal
    assert run(gate_file("metric: wer, max: 2")).values == [2]


def test_a_baseline_in_capitals_is_no_reference():
    truth, gate = sentences(), "metric: wer, max_regression: 0.01"
    new, old = (
        {"y_true": truth, "y_pred": [text[7:] for text in truth]},
        {"y_pred": list(map(str.upper, truth))},
    )
    assert "normalize: [case]" in checks(new, gate, baseline=old)[0].message
    assert checks(new, gate, baseline=old, normalize=["case"])[0].status == "failed"


def test_one_made_up_passage_does_not_excuse_a_worse_model():
    truth = sentences(40)
    said = [text[7:] for text in truth[1:]]
    new = {"y_true": truth, "y_pred": ["la " * 2000, *said]}
    gate = "metric: wer, max_regression: 0.01, judge: best_case"
    assert checks(new, gate, baseline={"y_pred": truth})[0].status == "failed"


def test_without_rapidfuzz_the_error_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidfuzz.process", None)
    assert "pip install 'rapidfuzz" in run(gate_file(), {"p.csv": "y_true,y_pred\na,a\n"}).refusal


@pytest.mark.parametrize("is_asked", [False, True])
def test_a_failure_names_utterances_and_shows_texts_only_if_asked(run, pytester, is_asked):
    truth = ["good day to you all my name is Zebulon", *sentences(299)]
    said = [
        "good day to you all my name is Zebedee",
        *(text[7:] if row % 3 == 0 else text for row, text in enumerate(truth[1:], 1)),
    ]
    rows = {"id": [f"u{row}" for row in range(300)], "y_true": truth, "y_pred": said}
    pl.DataFrame(rows | {"line": ["phone", "desk", "desk"] * 100}).write_csv(pytester.path / "p.csv")
    pl.DataFrame({"id": rows["id"], "y_pred": [truth[0], "lost", *truth[2:]]}).write_csv(
        pytester.path / "b.csv"
    )
    features = "[line, y_true]" if is_asked else "[line]"
    text = gate_file("metric: wer, max_regression: 0.01", baseline="b.csv", features=features)
    outcome = run(text, None, "--modelgate-html=report.html", "--modelgate-errors=wrong.csv")
    assert "100 edits for 2,700 true words in 300 utterances" in outcome.output
    assert "got worse: ids u0, u3, u6" in outcome.output
    (analysis,) = outcome.record["analyses"]
    assert analysis["sections"][0]["table"]["rows"][0][:3] == ["please", "(nothing)", "99"]
    assert analysis["weak_slices"][0]["rate"] == pytest.approx(1 / 9)
    outputs = [
        json.dumps(outcome.record),
        *((pytester.path / name).read_text() for name in ("report.html", "wrong.csv")),
    ]
    assert ["Zebulon" in each for each in outputs] == [is_asked] * 3
    assert "Zeb" not in outcome.output


@pytest.mark.parametrize(
    "baseline", ["b.csv", "b.txt", "b.jsonl", "{path: b, format: lines}", "{path: b, format: kaldi}"]
)
def test_a_promoted_baseline_keeps_the_texts(run, cli, baseline):
    ids = [f"u{row} " * ("kaldi" in baseline) for row in range(12)]
    said = ["Well, 007", *AWKWARD[1:]]
    files = {
        name: "".join(map("{}{}\n".format, ids, each)) for name, each in (("t.txt", AWKWARD), ("p.txt", said))
    }
    format = "kaldi" if "kaldi" in baseline else "lines"
    top = {key: f"{{path: {key[0]}.txt, format: {format}}}" for key in ("predictions", "truth")}
    gate = "metric: cer, max: 0.9, max_regression: 0"
    run(
        gate_file(gate, baseline=baseline, normalize="[case, punctuation]", **top),
        files,
        "--modelgate-no-baseline",
    )
    assert cli("promote").success
    (check,) = run(gate_file(gate, baseline=baseline, **top)).checks
    assert check["reference"] == check["value"] == pytest.approx(jiwer.cer(AWKWARD, said))


def test_studies_and_the_constant_model(run):
    files = {"p.csv": "y_true,y_pred,other\na b,a b,a\nc d,c x,x\n"}
    top = {"sets": "{small: {path: p.csv, columns: {predicted: other}}}"}
    text = gate_file("metric: wer, against: trivial, min_improvement: 0.5", **top)
    outcome = run(text + "studies: [{metric: wer, compare: [small, predictions]}]\n", files)
    assert (outcome.checks[0]["reference"], outcome.record["verdict"]) == (1, "passed")
    assert len(outcome.record["studies"]) == 1


@pytest.mark.parametrize(
    "layout", ["y_true,y_pred", "reference,hypothesis", "text,pred_text", "lines", "kaldi"]
)
def test_init_recognises_transcripts(run, write, pytester, layout):
    truth = sentences()
    said = [text[7:] if row % 2 else text for row, text in enumerate(truth)]
    if "," in layout:
        rows = (f"{true},{own},s{row % 9}\n" for row, (true, own) in enumerate(zip(truth, said, strict=True)))
        write({"p.csv": f"{layout},speaker\n" + "".join(rows)})
        arguments = ["p.csv"]
    else:
        for name, lines in (("ref.txt", truth), ("hyp.txt", said)):
            write(
                {
                    name: "".join(
                        f"u{row} " * (layout == "kaldi") + f"{text}\n" for row, text in enumerate(lines)
                    )
                }
            )
        arguments = ["hyp.txt", "--truth", "ref.txt"]
    assert main(["init", *arguments]) == 0
    outcome = run()
    assert outcome.record["verdict"] == "passed"
    assert outcome.values[1] == pytest.approx(jiwer.wer(truth, said))
    assert ("group: speaker" in (pytester.path / "modelgate.yaml").read_text()) == ("," in layout)


def test_init_takes_labels_of_several_words_for_classes(write, pytester):
    labels = ["card was lost", "card was stolen", "cash was not given"]
    rows = (
        f"{text},{labels[row % 3]},{labels[row % 3 if row % 7 else 0]}\n"
        for row, text in enumerate(sentences())
    )
    write({"p.csv": "text,y_true,y_pred\n" + "".join(rows)})
    assert main(["init", "p.csv"]) == 0
    assert "transcription" not in (pytester.path / "modelgate.yaml").read_text()


@pytest.mark.parametrize("family", utterances.FAMILIES)
def test_intervals_hold_on_twenty_utterances(family):
    value, change, _ = utterances.figures(family, 20, trials=100, population=100_000)
    assert min(value, change) >= 0.88


def test_a_changed_test_set_is_compared_on_shared_utterances_under_todays_truth():
    new = {
        "id": ["a", "b", "c"],
        "y_true": ["one two", "three four", "five"],
        "y_pred": ["one", "three", "five"],
    }
    old = {
        "id": ["b", "a", "z"],
        "y_true": ["three for", "one  two", "x"],
        "y_pred": ["three for", "one two", ""],
    }
    turnover = dict.fromkeys(("max_added", "max_removed", "max_relabelled"), 0.4)
    gate = "metric: wer, max_regression: 0.1"
    (check,) = checks(new, gate, baseline=old, test_set=turnover)
    assert (check.value, check.reference, check.change, check.status) == (0.4, 0.25, 0.25, "failed")
    assert checks(new, gate, baseline=old, test_set=turnover | {"max_relabelled": 0})[0].status == "error"


@pytest.mark.parametrize(
    ("said", "limits", "is_refused"),
    [
        ("a b c x", "max: 1", True),
        ("a b c x", "max: 2", True),
        ("a b c x", "max: 2, min: 0", False),
        ("a b c d", "max: 2", False),
        ("w x y z", "max: 2", False),
    ],
)
def test_a_limit_in_percent_is_told_by_the_error_rate(run, said, limits, is_refused):
    text = f"task: transcription\npredictions: p.csv\ngates:\n- {{metric: wer, {limits}}}\n"
    outcome = run(text, {"p.csv": f"y_true,y_pred\na b c d,{said}\n"})
    assert outcome.statuses == ["error" if is_refused else "passed"]
    assert ("%, write 0.0" in outcome.output) == is_refused
