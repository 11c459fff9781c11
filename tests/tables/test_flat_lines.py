"""The quick reader of large JSON Lines files gives what the usual one does, or leaves the file to it."""

import json

import pytest

from pytest_modelgate.errors import ModelgateError
from pytest_modelgate.tables import documents, open_table, reading

USUAL = '{"id": 1, "x": 0.5, "ok": true, "text": "a", "error": null}'
QUICK = [
    USUAL,
    USUAL.replace("0.5", "3").replace("null", '"boom"').replace("true", "null"),
    USUAL.replace('"a"', json.dumps('é😀 "id": \\\n')).replace("0.5", "-1.2345678901234567e-07"),
    USUAL + "\r",
]
SLOW = [
    USUAL.replace(old, new)
    for old, new in [
        ("1,", "1.5,"),
        ("1,", '"007",'),
        ("1,", "12345678901234567890,"),
        ("0.5", "NaN"),
        ("true", "1"),
        ('"a"', "[1]"),
        ('"a"', "1.0"),
        ('"text"', '"other"'),
        ("}", ', "x": 9}'),
        ("null", "429"),
        ("}", ""),
        (USUAL, ""),
    ]
]


def read(folder):
    try:
        table = open_table("p.jsonl", folder)
        return (
            repr(table.read(dict.fromkeys(table.columns, "feature")).rows()),
            table.columns,
            table.locate(2),
        )
    except ModelgateError as error:
        return str(error)


@pytest.mark.parametrize("last", [*QUICK, *SLOW])
def test_a_late_line_is_read_as_it_is(tmp_path, monkeypatch, last):
    (tmp_path / "p.jsonl").write_bytes((f"{USUAL}\n" * 30 + f"{last}\n{USUAL}\n").encode())
    expected, readers, flat_reader = read(tmp_path), [], documents.flat_reader
    monkeypatch.setattr(reading, "CHUNK_SIZE", 500)
    monkeypatch.setattr(
        documents, "flat_reader", lambda *given: readers.append(flat_reader(*given)) or readers[0]
    )
    assert read(tmp_path) == expected
    assert [reader is not None for reader in readers] == [last in QUICK]
