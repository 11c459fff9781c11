from tests.test_docs import ROOT, blocks, table


def test_the_manual_s_example(run, spark, pytester):
    page = ROOT / "docs/spark.md"
    for name in ("candidate", "production"):
        rows = table().select("id", "region", label="y_true", probability="y_score")
        rows.write_parquet(pytester.path / f"scored/{name}/part.parquet", mkdir=True)
    # Spark's working folder is the one in which the session was started.
    conftest = blocks(page, "python")[0].replace('"scored/', f'"{pytester.path}/scored/')
    assert run(blocks(page, "yaml")[0], {"conftest.py": conftest}).record["verdict"] == "passed"
