"""What the name of a column says about it."""

import re
from collections.abc import Collection, Iterable

from ...data.splits import SPLIT_NAMES
from ...text import words

_TRUTH = {"true", "truth", "actual", "actuals", "obs", "observed", "gold", "gt", "target", "targets"}
_PREDICTED = {"pred", "preds", "predict", "predicted", "prediction", "predictions", "hat", "forecast"}
_PROBABILITY = {"prob", "probs", "proba", "probas", "probability", "probabilities"}
_LOGIT = {"logit", "logits", "formula"}
_RAW = {"decision", "margin"}
_SCORE = {"score", "scores", "confidence", "confidences", "raw"} | _PROBABILITY | _LOGIT | _RAW
#: These name the truth in one tool and the prediction in the next.
_EITHER = {"label", "labels", "class", "y", "outcome"}
#: As scikit-learn's examples and Hugging Face's `Trainer` have it.
_TRUTH_IN_FULL = (("y", "test"), ("y", "val"), ("label", "ids"))
_FILLER = _EITHER | {"value", "values", "val", "ground", "clf", "model", "positive", "pos", "function"}
_ID = {"id", "ids", "uuid", "guid", "key", "index", "idx", "filename", "uid", "qid", "rowid", "docid"}
#: These may as well count rows, or be a measurement such as `uv_index`.
_COUNTER = {"index", "idx", "row", "rownames", "key"}
_EXAMPLE = {"image", "img", "file", "path", "filepath", "sample", "example"}
_ANSWER = {"response", "decision", "output", "answer", "result", "verdict", "classification", "guess"}
_MODEL = {"model", "config", "learner", "estimator", "classifier", "wflow", "checkpoint", "epoch", "seed"}
_VARIANT = {"algorithm", "algo", "method", "system", "variant", "version", "run", "experiment", "step"}
_RESAMPLE = {
    "fold",
    "kfold",
    "resample",
    "repeat",
    "rep",
    "repetition",
    "iteration",
    "iter",
    "trial",
    "split",
}
_NAMING = {"id", "name", "idx", "index", "no", "num", "number", "type", "cv", "data"}
_DERIVED = {"error", "err", "residual", "resid", "correct", "wrong", "loss", "label", "labels", "unnamed"}
_PERSONAL = {"name", "email", "mail", "phone", "address", "ssn", "password", "token", "ip"}
# Vertex AI keeps the model's input, and so the truth, under this field.
_INPUT = "instance"


def _says(name: str, telling: set[str], allowed: Iterable[str] = ()) -> bool:
    """Every word must be accounted for, so that `credit_score` is not a model's score."""
    own = set(words(name))
    return bool(own & telling) and own <= telling.union(_FILLER, allowed)


def is_truth(name: str) -> bool:
    return _says(name, _TRUTH, [_INPUT]) or words(name) in _TRUTH_IN_FULL


def is_either(name: str) -> bool:
    return set(words(name)) - {_INPUT} in ({word} for word in _EITHER)


def is_predicted(name: str, subject: Collection[str] = ()) -> bool:
    """`subject` holds the words for what is predicted, as in `churn_pred`."""
    return _says(name, _PREDICTED, subject) and words(name)[0] != _INPUT


def is_score(name: str, subject: Collection[str] = ()) -> bool:
    if words(name) in (("raw",), ("decision",), ("margin",)) or _INPUT in words(name):
        return False
    return _says(name, _SCORE, {*_PREDICTED, *subject})


def is_output(name: str, subject: Collection[str] = ()) -> bool:
    return is_predicted(name, subject) or is_score(name, subject)


def is_probability(name: str) -> bool:
    return not _PROBABILITY.isdisjoint(words(name))


def may_be_winners(name: str) -> bool:
    """As PyCaret and others call the score of whichever class was predicted."""
    return words(name) in (("prediction", "score"), ("confidence",))


def score_type(name: str) -> str | None:
    own = set(words(name))
    return "logit" if own & _LOGIT else "raw" if own & (_RAW | {"raw"}) else None


def subject_of(name: str) -> set[str]:
    """`price` for `predicted_price`, and nothing for a name that is not an output's."""
    own = set(words(name))
    return own - _PREDICTED - _SCORE if own & (_PREDICTED | _PROBABILITY) else set()


def without_truth(name: str) -> set[str]:
    """`price` for both `actual_price` and `price`."""
    return set(words(name)) - _TRUTH - {_INPUT}


def is_id(name: str) -> bool:
    # tidymodels has the resample in `id`, and the example in `.row`.
    return name == ".row" or not (_ID.isdisjoint(words(name)[-1:]) or is_truth(name))


def may_be_counter(name: str) -> bool:
    return name != ".row" and not _COUNTER.isdisjoint(words(name)[-1:])


def may_identify(name: str) -> bool:
    """Whether it may name an example. `label_id` names a class, and `run_id` a model."""
    if is_stack(name) or not (_TRUTH | _PREDICTED | _EITHER).isdisjoint(words(name)):
        return False
    return is_id(name) or may_be_counter(name) or _is_named(name, _EXAMPLE)


def may_be_predicted(name: str) -> bool:
    return is_either(name) or not (_PREDICTED | _ANSWER).isdisjoint(words(name))


def _is_named(name: str, telling: set[str]) -> bool:
    own = set(words(name))
    return bool(own & telling) and own <= telling | _NAMING


def is_model(name: str) -> bool:
    return _is_named(name, _MODEL)


def is_of_training(name: str) -> bool:
    """Unlike a `model`, which may be a car's, these are never a property of an example."""
    return _is_named(name, {"epoch", "checkpoint", "learner", "wflow"}) or name == ".config"


def is_resample(name: str) -> bool:
    return _is_named(name, _RESAMPLE)


def is_split(name: str) -> bool:
    return _is_named(name, SPLIT_NAMES)


def is_stack(name: str) -> bool:
    """Whether it may tell apart several sets of predictions for the same examples."""
    return _is_named(name, _MODEL | _VARIANT | _RESAMPLE)


def is_telling(name: str) -> bool:
    """Whether it is worth a look, however wide the file is."""
    return hints_at_role(name) or may_be_predicted(name) or is_stack(name) or is_split(name)


def hints_at_role(name: str) -> bool:
    return is_id(name) or not (_TRUTH | _PREDICTED | _SCORE | _EITHER).isdisjoint(words(name))


def is_unfit_to_show(name: str) -> bool:
    """It may give the answer away, or point to a person."""
    telling = _TRUTH | _PREDICTED | _SCORE | _DERIVED | _PERSONAL
    return is_id(name) or is_either(name) or not telling.isdisjoint(words(name))


def families(columns: Iterable[str]) -> dict[str, dict[str, str]]:
    """For each prefix or suffix, such as `prob_`, the columns that have it, by the rest of their name."""
    found: dict[str, dict[str, str]] = {}
    for column in columns:
        for mark in re.finditer(r"[_.:= -]", column):
            if 0 < mark.start() < len(column) - 1:
                found.setdefault(column[: mark.end()], {})[column[mark.end() :]] = column
                found.setdefault(column[mark.start() :], {})[column[: mark.start()]] = column
        if re.fullmatch(r"[pP]\d+", column):
            found.setdefault("prob", {})[column[1:]] = column
    return found
