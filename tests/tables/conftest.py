import pytest

from pytest_modelgate.errors import ModelgateError
from pytest_modelgate.tables import blocks, fold, open_table, reading

KINDS = {"id": "id", "y_true": "label", "y_pred": "label", "y_score": "number"}


class Folder:
    """Saves files and reads them back, with the usual names in their usual roles."""

    def __init__(self, path):
        self.path = path

    def save(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)

    def open(self, name, content=None, **options):
        if content is not None:
            self.save(name, content)
        return open_table(name, self.path, **{"expected": KINDS, **options})

    def read(self, name, content=None, only=None, **options):
        table = self.open(name, content, **options)
        columns = only or [column for column in table.columns if column != table.index]
        frame = table.read({column: KINDS.get(fold(column), "feature") for column in columns})
        return frame.to_dict(as_series=False)

    def refusal(self, name, content=None, **options):
        with pytest.raises(ModelgateError) as caught:
            self.read(name, content, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture(params=[7, reading.CHUNK_SIZE], ids=["many chunks", "one chunk"])
def any_chunk_size(request, monkeypatch):
    monkeypatch.setattr(reading, "CHUNK_SIZE", request.param)
    monkeypatch.setattr(blocks, "_MANY_BYTES", 100)
