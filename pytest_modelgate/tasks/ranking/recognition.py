"""For `init`: telling runs and judgements by their lines, or by the names of their columns."""

import re
from collections.abc import Mapping
from typing import Any

from ...data.recognition import Recognised, SavedFile
from ...data.roles import DEFAULTS
from ...tables import fold
from ...text import listing
from .cells import holds_lists

_TREC_RUN = re.compile(rb"\s*(?:#.*\s*)*\S+[ \t]+Q0[ \t]+\S+[ \t]+\d+[ \t]+\S")
_TREC_LINE = re.compile(rb"\s*(?:#.*\s*)*\S+[ \t]+Q?\d+[ \t]+\S+[ \t]+-?\d+(?:\s|$)")
_QUERY_IDS = ("query_id", "query-id", "queryid", "qid", "q_id", "question_id", "topic_id")
_DOCUMENTS = (
    "doc_id",
    "docid",
    "docno",
    "document_id",
    "corpus-id",
    "corpus_id",
    "passage_id",
    "chunk_id",
    "pid",
)
_RANKINGS = ("retrieved", "retrieved_ids", "retrieved_docs", "retrieved_doc_ids", "ranked_ids", "ranking")
_RECOMMENDATIONS = ("recommended", "recommended_items", "recommendations")
_RELEVANT = ("relevant", "relevant_ids", "relevant_docs", "relevant_doc_ids", "relevant_items", "qrels")
_EXPECTED = (
    "expected",
    "expected_ids",
    "expected_docs",
    "expected_doc_ids",
    "gold",
    "gold_ids",
    "ground_truth",
)
_IDS = (*_QUERY_IDS, "id", "user_id", "user")
_ITEMS = ("item", *_DOCUMENTS, "item_id", "product_id", "doc", "document")
_GRADES = ("y_true", "grade", "relevance", "rel", "relevant", "label", "rating")


def recognise(files: Mapping[str, SavedFile], is_named: bool) -> Recognised | None:
    if not (is_named or _is_plainly_a_run(files["predictions"])):
        return None
    found = Recognised()
    for name, file in files.items():
        if file.given.get("format") == "trec" or (
            "format" not in file.given and _TREC_LINE.match(file.start)
        ):
            found.sources[name] = {"format": "trec"}
            found.notes.append(f"{file.path} is in TREC's format.")
        elif file.table and not file.table.unnamed:
            has_truth = name == ("truth" if "truth" in files else "predictions")
            columns = _columns(file, is_model=name != "truth", has_truth=has_truth)
            roles = [f"{column} as {role}" for role, column in columns.items() if column]
            found.notes.append(f"{file.path} has {listing(roles)}.")
            defaults = {**DEFAULTS, "item": "item"}
            named = {role: column for role, column in columns.items() if column != defaults[role]}
            found.sources[name] = {"columns": named}
    found.notes = list(dict.fromkeys(found.notes))
    return found


def _is_plainly_a_run(file: SavedFile) -> bool:
    """Users and items with scores may as well be a classifier's rows, and lists of labels a multilabel model's."""
    if _TREC_RUN.match(file.start) or file.given.get("format") == "trec" or _given(file, "item"):
        return True
    if _list_column(file, *_RANKINGS, *_RECOMMENDATIONS):
        return True
    has_pairs = file.find(*_QUERY_IDS) and file.find("item", *_DOCUMENTS)
    return bool(has_pairs and file.find("y_score", "score", "rank") and not file.find("y_pred"))


def _given(file: SavedFile, role: str) -> Any:
    return file.given.get("columns", {}).get(role)


def _list_column(file: SavedFile, *names: str) -> str | None:
    name = file.find(*names)
    return (
        name if name and file.table and holds_lists(file.table.read({name: "feature"}).to_series()) else None
    )


def _columns(file: SavedFile, is_model: bool, has_truth: bool) -> dict[str, Any]:
    """A query's text is its id only where the rows could not be grouped without it."""
    assert file.table is not None
    # A mapping is read as a column for each of its keys, unless it is known to be one.
    stems = {fold(column.partition(".")[0]): column.partition(".")[0] for column in file.table.columns}
    truth = next((stems[name] for name in ("y_true", *_RELEVANT, *_EXPECTED) if name in stems), None)
    ranking = _list_column(file, "y_pred", *_RANKINGS, *_RECOMMENDATIONS, "results", "predictions")
    item = _given(file, "item") or file.find(*_ITEMS)
    has_lists = ranking if is_model else truth and (not file.find(truth) or _list_column(file, truth))
    columns: dict[str, Any]
    if has_lists or not item:
        columns = {"id": file.find(*_IDS), "predicted": is_model and ranking, "truth": has_truth and truth}
    else:
        columns = {"id": file.find(*_IDS, "query", "question"), "item": item}
        if has_truth:
            # BEIR calls a grade `score`. Without any, each row of the truth is a relevant item.
            columns["truth"] = file.find(*_GRADES) or (not is_model and (file.find("score") or item))
        if is_model and not _given(file, "predicted"):
            columns["score"] = _given(file, "score") or file.find("y_score", "score", "similarity", "y_pred")
            columns["predicted"] = not columns["score"] and file.find("rank", "position")
    return {role: _given(file, role) or column for role, column in columns.items() if column}
