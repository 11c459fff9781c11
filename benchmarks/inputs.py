"""Seeded synthetic predictions for the benchmarks."""

from pathlib import Path

import numpy as np
import polars as pl

from pytest_modelgate.stats import Array


def scores(truth: Array, random: np.random.Generator, gap: float = 2.0) -> Array:
    return np.asarray(1 / (1 + np.exp(1 - gap * (gap * (truth - 0.5) + random.normal(size=truth.shape)))))


def reference(rows: int, seed: int = 0, regions: int = 5, first_id: int = 0) -> pl.DataFrame:
    """id, y_true, y_pred, y_score and region, with 20% positives."""
    random = np.random.default_rng(seed)
    truth = random.random(rows) < 0.2
    score = scores(truth, random)
    return pl.DataFrame(
        {
            "id": np.arange(first_id, first_id + rows),
            "y_true": truth.astype(np.int64),
            "y_pred": (score >= 0.5).astype(np.int64),
            "y_score": score,
            "region": pl.Series([f"r{k}" for k in range(regions)]).gather(
                random.integers(regions, size=rows)
            ),
        }
    )


def shuffled_baseline(frame: pl.DataFrame) -> pl.DataFrame:
    score = scores(frame["y_true"].to_numpy(), np.random.default_rng(1), gap=1.9)
    baseline = frame.select("id", y_pred=pl.Series(score >= 0.5).cast(pl.Int64), y_score=pl.Series(score))
    return baseline.sample(fraction=1, shuffle=True, seed=1)


def with_text_ids(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(id=pl.format("user-{}", pl.col("id").hash()))


def with_features(frame: pl.DataFrame, count: int) -> pl.DataFrame:
    """Columns f0, f1, ...: every third is a category, and the others are numbers."""
    random, words = np.random.default_rng(2), pl.Series(list("abcdefgh"))
    return frame.with_columns(
        **{
            f"f{k}": words.gather(random.integers(8, size=len(frame)))
            if k % 3 == 2
            else pl.Series(random.normal(size=len(frame)).round(3))
            for k in range(count)
        }
    )


def many_classes(rows: int, classes: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    truth = random.permutation(rows) % classes
    powers = np.exp(random.standard_normal((rows, classes), np.float32))
    powers[np.arange(rows), truth] *= 50
    return pl.DataFrame({"y_true": truth, "y_score": powers / powers.sum(axis=1, keepdims=True)})


def multilabel(rows: int, labels: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    truth = random.random((labels, rows)) < 0.1
    predicted = truth ^ (random.random(truth.shape) < 0.02)
    columns = {f"t{k}": truth[k] for k in range(labels)} | {f"p{k}": predicted[k] for k in range(labels)}
    return pl.DataFrame(columns).cast(pl.Int64)


def regression(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    truth = random.lognormal(3, 0.5, rows)
    return pl.DataFrame({"id": np.arange(rows), "y_true": truth, "y_pred": truth + random.normal(size=rows)})


def scored(rows: int, seed: int) -> pl.DataFrame:
    """A harness's results, with an answer that no gate reads."""
    random = np.random.default_rng(seed)
    words = pl.Series(
        [f"The answer, in a word: {k}. " + "Some more words follow. " * (k % 9) for k in range(999)]
    )
    columns = {
        "passed": (random.random(rows) < 0.8).astype(np.int64),
        "seconds": random.lognormal(size=rows).round(3),
    }
    return pl.DataFrame(
        {"id": np.arange(rows), "answer": words.gather(random.integers(999, size=rows)), **columns}
    )


def save(frame: pl.DataFrame, path: Path) -> None:
    match "".join(path.suffixes):
        case ".csv" | ".csv.gz":
            frame.write_csv(path, compression="gzip" if path.suffix == ".gz" else "uncompressed")
        case ".parquet":
            frame.write_parquet(path)
        case ".arrow":
            frame.write_ipc(path)
        case ".json":
            frame.write_json(path)
        case ".jsonl":
            frame.write_ndjson(path)
        case ".npz":
            np.savez(path, **{column.name: column.to_numpy() for column in frame.drop("region")})
        case ".xlsx":
            frame.write_excel(path)
