"""Arrays in memory, through the fixture, against the fastest libraries for the same values. Run by pytest."""

import time
from collections.abc import Callable

import rapidstats
import scors

from benchmarks import inputs
from pytest_modelgate import Modelgate


def best_of(times: int, work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(times))


def show(title: str, ours: float, peer: str, theirs: float) -> None:
    print(f"| {title} | {ours:.3f} s | {peer}, {theirs:.2f} s | {theirs / ours:,.1f} |")


def test_roc_auc(modelgate: Modelgate) -> None:
    frame = inputs.reference(10**7)
    truth, score = frame["y_true"].to_numpy().astype(bool), frame["y_score"].to_numpy()

    def ours() -> float:
        return modelgate.load(truth=truth, score=score).metric("roc_auc")

    peers = {
        "rapidstats": lambda: rapidstats.metrics.roc_auc(truth, score),
        "scors": lambda: scors.roc_auc(truth, score),
    }
    for name, peer in peers.items():
        assert abs(ours() - peer()) < 1e-9
        show("ROC AUC, 10M rows", best_of(3, ours), name, best_of(3, peer))


def test_intervals(modelgate: Modelgate) -> None:
    frame = inputs.reference(10**5)
    truth, predicted = (frame[name].to_numpy().astype(bool) for name in ("y_true", "y_pred"))
    score, bootstrap = frame["y_score"].to_numpy(), rapidstats.Bootstrap(seed=0)
    ours = best_of(3, lambda: modelgate.load(truth=truth, predicted=predicted).interval("f1"))
    show(
        "F1 interval, 100,000 rows",
        ours,
        "rapidstats",
        best_of(1, lambda: bootstrap.confusion_matrix(truth, predicted)),
    )
    ours = best_of(3, lambda: modelgate.load(truth=truth, score=score).interval("roc_auc"))
    show(
        "ROC AUC interval, 100,000 rows",
        ours,
        "rapidstats",
        best_of(1, lambda: bootstrap.roc_auc(truth, score)),
    )
