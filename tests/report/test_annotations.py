from pytest_modelgate.report.annotations import annotations
from tests.report.records import AWKWARD, check, record, usual, with_text


def test_each_missed_gate_gets_one_on_its_line():
    lines = annotations(usual(), lambda file: f"ml/{file}")
    assert [line.split(",title")[0] for line in lines] == [
        *(f"::error file=ml/modelgate.yaml,line={line}" for line in (7, 8, 9)),
        *(f"::warning file=ml/modelgate.yaml,line={line}" for line in (11, 12)),
    ]
    assert lines[3].endswith("%0Aseverity: warn")
    assert lines[4].endswith("%0Awaived until 2027-03-01: new labels arrive in February")


def test_escaping():
    found = record(check("a,b::c", message="95% %0A, sure: yes", details=["next"]))
    assert annotations(found, lambda _: "C:/x,y.yaml") == [
        "::error file=C%3A/x%2Cy.yaml,line=7,title=a%2Cb%3A%3Ac (failed)::95%25 %250A, sure: yes%0Anext"
    ]


def test_githubs_limits_are_kept():
    lines = annotations(with_text(AWKWARD * 50, gates=12), str)
    assert [line.split()[0] for line in lines] == ["::error"] * 10 + ["::warning"] * 10
    assert lines[9].endswith("See the summary for 14 more gates.")
    assert all(line.isprintable() and 0 < len(line.split("::", 2)[2]) <= 4096 for line in lines)
