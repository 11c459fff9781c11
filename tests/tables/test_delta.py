import json
import shutil
import struct
import sys
import zlib

import polars as pl
import pytest
from deltalake import DeltaTable, write_deltalake

from pytest_modelgate.data import fingerprints
from tests.tools import gates

pytest.importorskip("polars", minversion="2.2")

ROWS = pl.DataFrame(
    {
        "id": range(6),
        "y_true": [0, 1, 0, 1, 0, 1],
        "y_pred": [0, 1, 0, 1, 1, 0],
        "region": ["a b", "c/d", "007", "007", "é=%20", None],
    }
)
ACCURACY = gates("metric: accuracy, min: 0.5", predictions="t")
WITH_VECTORS = {"delta.enableDeletionVectors": "true"}


@pytest.fixture
def table(pytester):
    return pytester.path / "t"


def add_commit(table, *actions):
    file = table / f"_delta_log/{DeltaTable(table).version() + 1:020}.json"
    file.write_text("".join(json.dumps(action) + "\n" for action in actions))


def first_file(table):
    lines = (table / f"_delta_log/{0:020}.json").read_text().splitlines()
    return next(action["add"] for action in map(json.loads, lines) if "add" in action)


def save_vector(table, row):
    """deltalake writes no deletion vectors, so this follows the protocol: a 64-bit Roaring bitmap of one row."""
    bitmap = struct.pack("<IQIIIHHIH", 1681511377, 1, 0, 12346, 1, 0, 0, 16, row)
    content = struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (table / "deletion_vector_00000000-0000-0000-0000-000000000000.bin").write_bytes(content)
    return {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1, "sizeInBytes": 34, "cardinality": 1}


def delete_by_vector(table, row):
    file = first_file(table)
    removal = {"path": file["path"], "dataChange": True}
    add_commit(table, {"remove": removal}, {"add": file | {"deletionVector": save_vector(table, row)}})


def versions(outcome):
    return {each["role"]: each.get("version") for each in outcome.record["inputs"][0]["fingerprints"]}


def test_the_latest_version_is_judged_and_recorded(run, cli, table):
    write_deltalake(table, ROWS.with_columns(y_pred="y_true"))
    write_deltalake(table, ROWS, mode="overwrite")
    DeltaTable(table).delete("id = 0")
    ROWS.write_parquet(table / "never-committed.parquet")
    outcome = run(ACCURACY)
    assert (outcome.values, versions(outcome)["predictions"]) == ([0.6], 2)
    assert cli("verify").success


@pytest.mark.parametrize("name", ["t", "a b%20é", "region=x/t[1]"])
def test_partitions_and_added_columns(folder, name):
    write_deltalake(folder.path / "new", ROWS[:3].drop("y_pred"), partition_by="region")
    write_deltalake(folder.path / "new", ROWS[3:], mode="append", schema_mode="merge")
    shutil.copytree(folder.path / "new", folder.path / name)
    expected = ROWS.with_columns(y_pred=pl.when(pl.col("id") > 2).then("y_pred"))
    assert pl.DataFrame(folder.read(name)).sort("id").select(ROWS.columns).rows() == expected.rows()


def test_where_picks_a_partition(run, table):
    write_deltalake(table, ROWS, partition_by="region")
    source = '{path: t, where: {region: "007"}}'
    assert run(gates("metric: rows, min: 1", predictions=source)).values == [2]


@pytest.mark.parametrize("partition_by", [None, "region"])
def test_deletion_vectors_are_applied_and_hashed(run, cli, table, partition_by):
    rows = ROWS.with_columns(region=pl.lit("a b"))
    write_deltalake(table, rows, partition_by=partition_by, configuration=WITH_VECTORS)
    delete_by_vector(table, 0)
    assert run(ACCURACY).values == [0.6]
    shutil.copytree(table.parent, moved := table.parent.with_name(f"{table.parent.name} moved"))
    assert cli("verify", "--root", str(moved)).success
    save_vector(table, 1)
    assert "t/_delta_log (predictions) changed" in cli("verify").refusal


def move_to_another_partition(table):
    add_commit(table, {"add": first_file(table) | {"partitionValues": {"region": "other"}}})


@pytest.mark.parametrize(
    "change",
    [
        lambda table: write_deltalake(table, ROWS[:1], mode="append"),
        lambda table: DeltaTable(table).delete("region = '007'"),
        lambda table: delete_by_vector(table, 0),
        move_to_another_partition,
    ],
    ids=["append", "removed file", "deletion vector", "partition value"],
)
def test_verify_refuses_a_version_with_other_rows(run, cli, table, change):
    write_deltalake(table, ROWS, partition_by="region", configuration=WITH_VECTORS)
    run(ACCURACY)
    change(table)
    assert "changed since the run" in cli("verify").refusal


def test_verify_accepts_upkeep(run, cli, table):
    write_deltalake(table, ROWS, partition_by="region")
    write_deltalake(table, ROWS, mode="overwrite")
    run(ACCURACY)
    DeltaTable(table).vacuum(0, dry_run=False, enforce_retention_duration=False)
    DeltaTable(table).alter.set_table_properties({"delta.logRetentionDuration": "interval 1 days"})
    DeltaTable(table).create_checkpoint()
    assert cli("verify").success


def test_a_commit_between_reading_and_hashing_is_an_error(run, table, monkeypatch):
    write_deltalake(table, ROWS, configuration=WITH_VECTORS)
    snapshot = fingerprints.delta_snapshot

    def after_a_commit(path, folder):
        if path == "t":
            delete_by_vector(table, 5)
        return snapshot(path, folder)

    monkeypatch.setattr(fingerprints, "delta_snapshot", after_a_commit)
    outcome = run(ACCURACY)
    assert outcome.record["verdict"] != "passed"
    assert "changed while it was being read" in outcome.output


@pytest.mark.parametrize(
    "protocol",
    [
        {"minReaderVersion": 2, "minWriterVersion": 5},
        {"minReaderVersion": 3, "minWriterVersion": 7}
        | dict.fromkeys(("readerFeatures", "writerFeatures"), ("columnMapping",)),
    ],
)
def test_column_mapping_is_refused(run, table, protocol):
    write_deltalake(table, ROWS)
    add_commit(table, {"protocol": protocol})
    refusal = run(ACCURACY).refusal
    assert "columnmapping" in refusal.lower().replace(" ", "")
    assert "export the table" in refusal


@pytest.mark.parametrize("path", ["t/region=007", "t/*/*.parquet", "."])
def test_a_path_inside_or_around_a_table_is_refused(folder, path):
    write_deltalake(folder.path / "t", ROWS, partition_by="region")
    assert "own folder" in folder.refusal(path)


def test_a_table_without_rows_or_without_a_file(run, table):
    write_deltalake(table, ROWS)
    next(table.glob("*.parquet")).unlink()
    assert "lacks its file" in run(ACCURACY).refusal
    DeltaTable(table).delete()
    assert "no rows" in run(ACCURACY).refusal


def test_rows_are_not_paired_by_position(run, table):
    write_deltalake(table, ROWS.select("y_pred"))
    files = {"truth.csv": ROWS.select("y_true").write_csv()}
    assert "Save an id" in run(ACCURACY + "truth: truth.csv", files).refusal


def test_promote_reads_a_table_and_never_writes_into_one(run, cli, table):
    write_deltalake(table, ROWS)
    write_deltalake(table.with_name("old"), ROWS.reverse())
    before = sorted(table.parent.glob("*/**/*"))
    outcome = run(gates("metric: accuracy, max_regression: 0", predictions="t", baseline="old"))
    assert versions(outcome) == {"gates": None, "predictions": 0, "baseline": 0}
    assert "--to" in cli("promote").refusal
    assert "inside a Delta" in cli("promote", "--to", "old/new/b.parquet").refusal
    assert "promoted 6 rows" in cli("promote", "--to", "b.parquet").success
    run(ACCURACY + "baseline: old/next.csv", None, "--modelgate-no-baseline")
    assert "inside a Delta" in cli("promote").refusal
    assert [
        file for file in sorted(table.parent.glob("*/**/*")) if ".pytest_cache" not in file.parts
    ] == before


@pytest.mark.parametrize(
    ("package", "version"), [("deltalake", None), ("deltalake", "1.6.6"), ("polars", "1.39.0")]
)
def test_without_the_extra(folder, monkeypatch, package, version):
    write_deltalake(folder.path / "t", ROWS)
    if version:
        monkeypatch.setattr(f"{package}.__version__", version)
    else:
        monkeypatch.setitem(sys.modules, package, None)
    assert "needs the extra delta" in folder.refusal("t")
