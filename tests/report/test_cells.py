import random

import pytest
from msgspec.structs import replace

from pytest_modelgate.report.cells import cells, figure, span
from pytest_modelgate.report.gates import by_gate
from pytest_modelgate.text import listing, short_name
from tests.report.records import WAIVER, check, compared, error


def test_a_number_stays_on_its_side_of_the_limit():
    chance = random.Random(0)
    for _ in range(2000):
        limit = round(chance.uniform(-2, 2), chance.randint(1, 6))
        value = limit + chance.choice([-1, 1]) * 10 ** chance.uniform(-10, -1)
        assert (float(figure(value, [limit])) - limit) * (value - limit) > 0


def test_a_number_on_its_limit_is_shown_as_the_limit():
    assert figure(0.8625, [0.8625]) == "0.8625"
    assert figure(0.89 - 0.9, [-0.01], signed=True) == "-0.01"
    assert span((1e-17, 0.2), signed=True) == "0 to +0.2"


@pytest.mark.parametrize(
    ("value", "reference", "shown"),
    [
        (0.89999, 0.9, ("0.89999", "0.9")),
        (0.8996, 0.9004, ("0.8996", "0.9004")),
        (2 / 3, 2 / 3, ("0.667", "0.667")),
    ],
)
def test_a_value_reads_as_its_reference_only_if_they_are_equal(value, reference, shown):
    row = cells(replace(compared(), value=value, reference=reference))
    assert (row.value, row.reference) == shown


def test_a_relative_limit_is_in_the_units_of_the_change_and_keeps_clear_of_it():
    row = cells(
        compared(
            change=-0.1229, relative=True, limits={"max_regression": 0.1231 / 0.93}, change_limit=-0.1231
        )
    )
    assert float(row.change) > float(row.change_limit.split()[1])


def test_checks_made_in_a_loop_are_told_apart():
    calls = [check(value=value, slice={"shop": shop}) for value in (0.7, 0.8) for shop in "ab"]
    assert [(gate.name, gate.worst.value, len(gate.checks)) for gate in by_gate(calls)] == [
        ("recall[1]", 0.7, 2),
        ("recall[1] (call 2)", 0.8, 2),
    ]


def test_shortened_names_keep_the_ends_that_tell_them_apart():
    names = [f"electronics/{'accessories/' * 9}{last}" for last in ("cables", "chargers")]
    assert listing(names) == f"{short_name(names[0])} and {short_name(names[1])}"
    assert [(len(short), short[:11], short[-6:]) for short in map(short_name, names)] == [
        (60, "electronics", "cables"),
        (60, "electronics", "argers"),
    ]
    assert "hunter2" not in short_name(f"https://{'user' * 20}:hunter2@example.org/p.csv")


def test_a_tiny_number_is_not_shown_as_its_limit():
    assert figure(2.5e-13, [1e-14]) == "2.5e-13"


def test_nearly_perfect_is_not_shown_as_perfect():
    assert figure(0.99996) == "0.99996"


def test_the_ends_of_intervals_keep_clear_of_limits():
    assert cells(check(value=0.95, interval=(0.89996, 0.98))).interval == "0.89996 to 0.98"
    assert cells(compared(change_interval=(-0.010004, 0.02))).change_interval == "-0.010004 to +0.02"


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"limits": {"max_regression": 0.01, "min": 0.12345}}, ["≥ 0.12345", "change ≥ -0.01"]),
        ({"direction": "lower", "change_limit": 0.01}, ["change ≤ +0.01"]),
        (
            {"limits": {"max_regression": 0.2}, "relative": True, "change_limit": -0.186},
            ["change ≥ -0.186 (20%)"],
        ),
        ({"limits": {"max": 2_500_000.0}, "change_limit": None}, ["≤ 2,500,000"]),
        ({"limits": {"max_regression": 0}, "change_limit": 0}, ["change ≥ 0"]),
        ({"limits": {"min": 0.1, "max": 0.3, "max_regression": 0.1}, "change_limit": None}, ["0.1 to 0.3"]),
        ({"limits": {"min": 0.1, "max_gap": 0.05}, "slice": {}}, ["≤ 0.05"]),
    ],
)
def test_limits(fields, expected):
    assert cells(compared(**fields)).limits == expected


def test_a_waiver_that_no_longer_excuses_says_so():
    assert by_gate([check(waiver=WAIVER)])[0].remarks == [
        "waiver ended 2027-03-01: new labels arrive in February"
    ]


def test_checks_are_ordered_by_status_then_by_distance_from_the_limit():
    loss = {"limits": {"max": 0.3}, "direction": "lower"}
    outcomes = [("passed", 0.1), ("skipped", None), ("failed", 0.4), ("passed", 0.29), ("failed", 0.7)]
    checks = [check("loss", *each, slice={"shop": str(at)}, **loss) for at, each in enumerate(outcomes)]
    (gate,) = by_gate([error("loss"), *checks])
    assert [each.value for each in gate.checks] == [0.7, 0.4, None, 0.29, 0.1, None]
    assert gate.status == "failed"


def test_labels_name_what_differs_between_checks():
    (gate,) = by_gate([check(class_="a", slice={"shop": None}), check(class_="b", slice={})])
    assert {gate.label(each) for each in gate.checks} == {
        "class a, shop=(blank)",
        "class b, gap between slices",
    }


def test_a_label_takes_its_noun_and_its_pooling_from_fields():
    pooled = check(
        class_="b", class_noun="label", slice={"a": "(small slices)", "b": "(small slices)"}, pooled=16
    )
    (gate,) = by_gate([check(class_="a", subject="recall of label a"), pooled])
    assert {gate.label(each) for each in gate.checks} == {"class a", "label b, 16 small slices together"}


def test_the_least_sensitive_check_of_each_kind_speaks_for_the_gate():
    checks = [
        compared(change=-0.009, slice={"shop": "large"}, detectable=0.02),
        compared(change=0.1, slice={"shop": "small"}, detectable=0.15),
        check("f1[1]", "passed", 0.9, slice={}, limits={"min_ratio": 0.8}, detectable=0.3),
    ]
    assert by_gate(checks)[0].remarks == [
        "80% sure to catch a true drop of 0.15 in the least sensitive check (shop=small)",
        "80% sure to catch a true ratio 0.3 below the limit",
    ]
