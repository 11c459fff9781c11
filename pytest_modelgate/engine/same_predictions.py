"""The other gates on a model's predictions, which advice on a cut-off must not fail."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .. import spec
from ..data import Dataset
from ..data.conditions import listed_values
from ..data.dataset import Released
from ..data.spelling import as_labels
from ..errors import ModelgateError
from ..report.cells import revision_name
from ..spec.loosening import own_columns
from ..tables import fold
from .evaluation import Evaluation, Neighbours
from .gate_files import MAPPING, Gates, read_gates, unnamed
from .loading import load_dataset
from .neighbours import identify, models_as_written
from .project import Project, normal
from .search import project_gate_files

if TYPE_CHECKING:
    from .base import BaseGates

# Each is loaded again for every model that shares its rows. The advice names those beyond this as not tried.
_MOST_TRIED = 20


class SamePredictions:
    """Finds them in the project's gate files, whether or not they run, and in the base revision."""

    def __init__(self, project: Project, bases: "Iterable[BaseGates]") -> None:
        self._project, self._read, self._folders = project, set[Path](), set[Path]()
        self._readers: dict[object, _Readers] = defaultdict(_Readers)
        #: Broken gate files, by the predictions that they name or, failing that, by their folder.
        self._broken: dict[str | None, dict[str, None]] = defaultdict(dict)
        self._bases = {(base.today.file, base.today.model): base for base in bases if base.today}

    def neighbours(self, gates: Gates, dataset: Dataset, objects: Mapping[str, object]) -> Neighbours:
        """`dataset` was loaded from `gates`, with `objects` for its fixtures. `gates` may be a base's version."""
        base = self._bases.get((gates.file, gates.model))
        today = base.today if base and base.today else gates
        others, broken = self._others(today)
        found = Neighbours({}, [*broken, *(each.title for each in others[_MOST_TRIED:])])
        datasets = {gates: dataset}
        for model in today, *others[:_MOST_TRIED]:
            for title, version, source in self._versions(model):
                try:
                    if source not in datasets:
                        datasets[source] = _load(source, objects if model is today else {})
                    evaluation = Evaluation(datasets[source], True)
                    placed = _gates_of(version, evaluation)
                    # What the base has in common with today is tried once.
                    if version is not source:
                        known = [unnamed(gate.keys) for gate in _gates_of(source, evaluation)]
                        placed = [gate for gate in placed if unnamed(gate.keys) not in known]
                except ModelgateError:
                    found.untried.append(title)
                    continue
                if placed and version is not gates:
                    evaluation.gates = [replace(gate, file=title) for gate in placed]
                    found.tried[title] = evaluation
        return found

    def _versions(self, today: Gates) -> Iterator[tuple[str, Gates, Gates]]:
        """Today's and the base's, each with a title and the version whose dataset serves it."""
        yield today.title, today, today
        if base := self._bases.get((today.file, today.model)):
            for index, (old, reads_as_today) in enumerate(base.versions):
                title = f"{today.title} as of {revision_name(base.revision)}" + f" ({index + 1})" * (
                    index > 0
                )
                yield title, old, today if reads_as_today else old

    def _others(self, gates: Gates) -> tuple[list[Gates], list[str]]:
        """The models that may share rows with this one, and the broken gate files that may."""
        if gates.file == MAPPING or gates.replaced or not gates.document.sources["predictions"].path:
            return [], []
        self._search(gates)
        own = _Reader.of(gates)
        others = [each for each in self._readers[own.answers].sharing(own) if each.title != gates.title]
        return others, [*self._broken[own.answers[0]], *self._broken[str(gates.folder)]]

    def _search(self, gates: Gates) -> None:
        project = self._project
        if gates.folder in self._folders:
            return
        own = normal(project.start / gates.file)
        files = {*project_gate_files(project, [gates.folder])[0], *project.listed, own}
        self._folders |= {file.parent for file in files}
        # A project's only model is the usual case, and need not be read again.
        for file in sorted(files - self._read) if len(files) > 1 or gates.label else ():
            self._read.add(file)
            try:
                for each in map(_Reader.of, read_gates(file, project)):
                    self._readers[each.answers].add(each)
            except spec.Problem:
                paths = [path for model in models_as_written([file], project) for path in model.predictions]
                for place in paths or [str(file.parent)]:
                    self._broken[place][project.name(file)] = None


def _gates_of(gates: Gates, evaluation: Evaluation) -> list[spec.Placed[spec.Gate]]:
    return evaluation.share_confidence(gates.parsed.gates, gates.document.joint_confidence)


def _load(gates: Gates, objects: Mapping[str, object]) -> Dataset:
    document = gates.document
    if any(source.fixture and source.fixture not in objects for source in document.sources.values()):
        raise ModelgateError("only its own tests can ask for its fixtures")
    dataset = load_dataset(document, gates.folder, objects, document.gates, True)
    if document.releases:
        dataset.follow(Released(gates.history().steps))
    return dataset


class _Reader(NamedTuple):
    """A model, with what tells which predictions it reads."""

    gates: Gates
    #: The hashed path of the predictions, and their place and columns in that file.
    answers: tuple[str | None, str]
    #: The hashed path of the saved model.
    model: str | None
    #: The source's `where`, by folded column: the values that it lists, and its other conditions.
    listed: dict[str, set[str]]
    conditions: dict[str, spec.Condition]

    @classmethod
    def of(cls, gates: Gates) -> "_Reader":
        document = gates.document
        source, identity = document.sources["predictions"], identify(gates.file, "", document, gates.folder)
        place = repr((source.records, own_columns(document, source).score or "y_score"))
        where = source.where or {}
        conditions = {fold(name): each for name, each in where.items() if isinstance(each, spec.Condition)}
        listed = {
            fold(name): set(listed_values(where, name)) for name in where if fold(name) not in conditions
        }
        return cls(gates, (next(iter(identity.predictions), None), place), identity.model, listed, conditions)

    def excludes(self, other: "_Reader") -> bool:
        """Whether its `where` is sure to leave out all of the other's rows."""
        for name, condition in self.conditions.items():
            if (values := other.listed.get(name)) and not condition.is_range:
                if values.issubset(as_labels(spec.as_list(condition.not_ or ""))):
                    return True
            elif _is_below(condition, other.conditions.get(name)):
                return True
        return any(values.isdisjoint(other.listed.get(name, values)) for name, values in self.listed.items())

    def may_share_rows(self, other: "_Reader") -> bool:
        is_another_model = self.model and other.model and self.model != other.model
        return not (is_another_model or self.excludes(other) or other.excludes(self))


def _is_below(low: spec.Condition, high: spec.Condition | None) -> bool:
    end, start = low.max, high and high.min
    return end is not None and type(end) is type(start) and end < start  # type: ignore[operator]


class _Readers:
    """Those of one file of predictions. An index spares the models of a stacked file from comparing every pair."""

    def __init__(self) -> None:
        self._all: list[_Reader] = []
        #: Places in `_all`: by the columns for which they list values, and then by each column and value.
        self._places: dict[frozenset[str], dict[tuple[str, str] | None, list[int]]] = {}

    def add(self, reader: _Reader) -> None:
        places = self._places.setdefault(frozenset(reader.listed), defaultdict(list))
        for key in None, *((name, value) for name, values in reader.listed.items() for value in values):
            places[key].append(len(self._all))
        self._all.append(reader)

    def sharing(self, reader: _Reader) -> list[Gates]:
        candidates: set[int] = set()
        for columns, places in self._places.items():
            by_column = (
                [places[name, value] for value in reader.listed[name]]
                for name in columns & reader.listed.keys()
            )
            candidates.update(*min(by_column, key=lambda lists: sum(map(len, lists)), default=[places[None]]))
        return [self._all[at].gates for at in sorted(candidates) if reader.may_share_rows(self._all[at])]
