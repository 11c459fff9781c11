import re
from html import unescape
from pathlib import Path

import pytest
from msgspec.structs import replace

from pytest_modelgate.record import read_record
from pytest_modelgate.record.analysis import Analysis, Fit, Histogram
from pytest_modelgate.report.drawing import LogScale, Scale
from pytest_modelgate.report.html import MOST_BYTES, render_html
from tests.report import records
from tests.report.records import analysis, check, compared, error, record, sliced, usual, with_text


def words(found):
    body = re.sub(r"</?(wbr|bdi)>", "", render_html(found).partition("<body>")[2])
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


def assert_in_order(text, *parts):
    for part in parts:
        assert part in text
        text = text.partition(part)[2]


def test_the_parts_come_in_order():
    assert_in_order(
        words(usual()),
        "Model gates failed",
        "Not cleared to ship",
        "50 of 58 found",
        "limit ≥ -0.01",
        "region=north",
        "region=coast",
        "severity: warn",
        "waived until 2027-03-01: new labels arrive in February",
        "A shift costs the most.",
        "a constant model would pass",
        "All gates",
        "within noise",
        "target 0.95",
        "most to gain",
        "38% flipped",
        "Constant model",
        "- {metric: error_rate",
        "true class",
        "Class balance",
        "operating point",
        "flatters",
        "Reliability",
        "share of the class",
        "Broken: right in the baseline",
        "9f86d081884c",
    )


def test_what_was_loosened_comes_first_then_the_models_and_what_did_not_run():
    assert_in_order(
        words(records.policy()),
        "3 models: 1 failed, 1 incomplete, 1 passed",
        "Loosened since main",
        "recall[1] churn-de, churn-fr and churn-it min 0.9 → 0.4",
        "failed churn-fr",
        "incomplete churn-it",
        "passed churn-de",
        "recall[1] as of main main:modelgate.yaml:3",
        "--modelgate-allow-loosening",
        "Not run 1 gate recall[1]",
    )


def test_a_pass_says_what_it_excused():
    found = record(check("a", "waived"), check("b", "passed", 0.95), loosened=records.policy().loosened[:1])
    assert "Cleared to ship, with 1 gate waived and 1 loosening." in words(found)
    assert "Cleared to ship. 1 gate" in words(record(check("b", "passed", 0.95)))


def test_the_card_has_what_an_auditor_asks_for():
    assert_in_order(
        words(records.released()),
        "churn Predicts which subscribers",
        "limit now ≥ 0.9 waived now 0.862, failed",
        "loosened now 0.925, passed",
        "loosened f1[1]: max_regression 0.005 -> 0.01",
        "7 2026-11-19 09:00 UTC release-bot · 07ab07ab07ab 2,070 waived recall[1]",
        f"model churn.onnx SHA-256 {'c0ffee12' * 8}",
        "labels, version 41",
        "1,800 rows shared with the baseline; 200 added, 150 removed and 12 relabelled",
        f"{'3f9a' * 10}, with changes that were not committed",
        "https://ci.example/runs/7",
    )


def test_only_a_web_address_becomes_a_link():
    found = records.released()
    assert 'href="https://ci.example/runs/7"' in render_html(found)
    found.provenance.run_url = "javascript:alert(1)"
    assert 'href="javascript' not in render_html(found)


def test_every_link_has_its_target():
    for found in usual(), records.policy(), records.many_models(analysed=2):
        page = render_html(found)
        ids = re.findall(r' id="(.*?)"', page)
        assert len(ids) == len(set(ids))
        assert set() < set(re.findall(r'href="#(.*?)"', page)) <= set(ids)


def test_sections_with_nothing_to_say_are_left_out():
    found = record(
        check(status="passed", value=0.95), analyses=[Analysis("a.yaml", "a.csv", "regression", 5)]
    )
    titles = re.findall(r"<(?:h3|summary><b)>(.*?) ?<", render_html(found))
    assert titles == ["All gates", "Overview", "Model card"]


def test_a_run_that_found_no_gate_is_not_calm():
    assert 'class="incomplete">' in render_html(record())
    assert "Not cleared to ship. No gate was judged. Check the paths" in words(record())


def test_the_same_predictions_are_analysed_once():
    def report(source):
        analyses = [analysis(file="a.yaml"), replace(analysis(file="b.yaml"), source=source)]
        return words(record(check(file="a.yaml"), check(file="b.yaml"), analyses=analyses))

    assert report("predictions.csv").count("ROC curve") == 1
    assert "The same as under a.yaml , and not repeated: Weak slices, Classes" in report("predictions.csv")
    assert report("other.csv").count("ROC curve") == 2


def test_a_weighted_confusion_matrix_is_by_weight_or_says_that_it_is_not():
    found = replace(analysis(), weighted=True)
    assert "Confusion matrix, in rows, unweighted" in words(record(analyses=[found]))
    found.classes.matrix.weights = [[7.5, 2.5], [1.0, 3.0]]
    assert "Confusion matrix, by weight predicted class true class 0 1 0 7.5 75% 2.5 25%" in words(
        record(analyses=[found])
    )


def test_long_names_stay_whole():
    text = words(records.many_classes())
    assert all(f"class {records.long_name(index)} " in text for index in range(200))


def test_a_report_without_gates_is_calm():
    found = record(reasons=["no gate file was given"], analyses=[analysis()])
    assert 'class="calm">' in render_html(found)
    assert "verdict is incomplete. no gate file was given" in words(found)


def test_a_comparison_of_saved_predictions_is_one_page_not_two_models():
    found = record(analyses=[analysis()], studies=[replace(records.studies()[0], file="")])
    assert "Gap to the leader" in words(found)
    assert "Model by model" not in words(found)


def test_a_shared_error_has_one_card():
    assert render_html(record(error("a"), error("b"))).count('class="card"') == 1


@pytest.mark.parametrize(
    ("found", "present", "absent"),
    [
        (analysis(1000), ["The 20 worst of 1,000 classes", "Commonest confusions"], "MixUp matrix"),
        (records.multilabel(), ["Report by label", "Label balance"], "class"),
        (records.regression(), ["Predicted against true", "Residuals", "weighted", "Mean error"], "class"),
        (
            records.retrieval(),
            ["7,000 queries", "nDCG against k", "judge's score", "their there 12"],
            "class",
        ),
    ],
)
def test_each_task_gets_what_suits_it(found, present, absent):
    text = words(record(analyses=[found]))
    assert all(part in text for part in present)
    assert absent not in text


@pytest.mark.parametrize(
    ("passing", "expected"),
    [
        ([(0.2812, 0.4637)], "cut-off of 0.282 to 0.463."),
        ([(0.50011, 0.50049)], "cut-off of 0.5002 to 0.5004."),
        ([(0.3, 0.3)], "cut-off of 0.3."),
        ([], "No cut-off passes every gate of modelgate.yaml."),
    ],
)
def test_every_cut_off_said_to_pass_does(passing, expected):
    found = analysis()
    assert expected in words(
        record(analyses=[replace(found, cutoffs=replace(found.cutoffs, passing=passing))])
    )


def test_a_value_is_drawn_on_the_failing_side_of_its_limit():
    page = render_html(record(check()))

    def place(style):
        return int(re.search(f'class="{style}"[^>]* d="M(\\d+)', page)[1])

    assert place("area failing") < place("line interval failed") < place("dot failed") < place("line limit")


def test_degenerate_numbers_are_drawn():
    flat = Fit([2.0, 2.0], [[5]], Histogram([0.0, 0.0], {"residual": [1.0]}), [(2.0, 0.0, 0.0)])
    checks = check("a", value=0.9, interval=None), check("b", value=1e200, interval=(0, float("inf")))
    page = render_html(record(*checks, analyses=[replace(records.regression(), fit=flat)]))
    assert not re.search(r'(d|x|y)="[^"]*(nan|inf)', page)


def test_axes_have_round_ticks():
    assert [tick.label for tick in Scale([0, 1]).ticks()] == ["0", "0.2", "0.4", "0.6", "0.8", "1"]
    assert [tick.label for tick in Scale([-9e4, 2e5]).ticks()] == ["0", "100k", "200k"]
    assert [tick.label for tick in LogScale([50, 1600], "").ticks()] == ["100", "300", "1k"]


def test_every_slice_that_missed_is_drawn_up_to_thirty():
    assert render_html(record(*sliced(36))).count('class="dot failed"') == 27 + 1
    assert render_html(record(*sliced(400))).count('class="dot failed"') == 30 + 1


def test_three_thousand_checks_are_all_listed():
    checks = [compared(change=-0.0123 + at / 1e6, slice={"shop": f"shop-{at}"}) for at in range(3000)]
    assert len(set(re.findall(r"=shop-\d+", render_html(record(*checks))))) == 3000


def test_two_hundred_models_of_ten_gates_are_all_listed():
    page = render_html(records.many_models(200, 10))
    assert len(re.findall(r"<td><code>f1\[\d\]", page)) == 2000
    assert len(page.encode()) < MOST_BYTES


def test_of_more_checks_the_worst_are_listed_and_the_rest_counted():
    text = words(record(*sliced(8_000)))
    listed = set(map(int, re.findall(r"shop=(\d+)", text)))
    assert listed == set(range(min(listed), 8_000))
    assert f"Not shown: {min(listed):,} more checks" in text


@pytest.mark.parametrize("text", ["", '"' * 2000, "\u202e🙂" * 1000], ids=["short", "quotes", "wide"])
def test_no_record_makes_a_large_file(text):
    page = render_html(with_text(text, gates=125, files=25))
    assert len(page.encode()) < MOST_BYTES
    assert "to keep this file small" in page


def test_a_record_without_the_newer_fields_still_draws():
    assert "Mean error" in words(record(analyses=[replace(records.regression(), has_graded_errors=False)]))
    assert "All gates" in words(read_record(Path(__file__).parents[1] / "stored/release-0.1.0/record.json"))


def test_a_task_that_the_report_has_never_heard_of_is_drawn_from_its_fields():
    text = words(record(analyses=[replace(analysis(3), task="tagging", class_noun="tag")]))
    assert all(part in text for part in ("tagging", "Tags", "Report by tag", "tag 0: AUC"))
