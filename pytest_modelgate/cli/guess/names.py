"""What the name of a column says about it."""

import re
from collections.abc import Collection, Iterable
from functools import cache

_TRUTH = {"true", "truth", "actual", "actuals", "obs", "observed", "gold", "gt", "target", "targets"}
_PREDICTED = {"pred", "preds", "predict", "predicted", "prediction", "predictions", "hat", "forecast"}
_PROBABILITY = {"prob", "probs", "proba", "probas", "probability", "probabilities"}
_LOGIT = {"logit", "logits", "formula"}
_RAW = {"decision", "margin"}
_SCORE = {"score", "scores", "confidence", "confidences", "raw"} | _PROBABILITY | _LOGIT | _RAW
#: These name the truth in one tool and the prediction in the next.
_EITHER = {"label", "labels", "class", "y", "outcome"}
_FILLER = _EITHER | {"value", "values", "val", "ground", "clf", "model", "positive", "pos", "function"}
_ID = {"id", "ids", "uuid", "guid", "key", "index", "idx", "filename"}
_DERIVED = {"error", "err", "residual", "resid", "correct", "wrong", "loss", "label", "labels", "unnamed"}
_PERSONAL = {"name", "email", "mail", "phone", "address", "ssn", "password", "token", "ip"}
# Vertex AI keeps the model's input, and so the truth, under this field.
_INPUT = "instance"


@cache
def words(name: str) -> tuple[str, ...]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=^[yY])(?=hat|pred|true)", " ", name)
    return tuple(re.findall(r"[^\W_]+", spaced.casefold()))


def _says(name: str, telling: set[str], allowed: Iterable[str] = ()) -> bool:
    """Every word must be accounted for, so that `credit_score` is not a model's score."""
    own = set(words(name))
    return bool(own & telling) and own <= telling.union(_FILLER, allowed)


def is_truth(name: str) -> bool:
    return _says(name, _TRUTH, [_INPUT]) or words(name) in (("y", "test"), ("y", "val"))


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
    return not _ID.isdisjoint(words(name)[-1:])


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
