from dataclasses import dataclass

import pytest

from pytest_modelgate.cli import main


@dataclass
class Answer:
    code: int
    text: str

    @property
    def success(self):
        assert self.code == 0, self.text
        return self.text

    @property
    def refusal(self):
        assert self.code == 1, self.text
        return self.text


@pytest.fixture
def cli(capsys):
    def cli(command, *arguments, record="record.json"):
        capsys.readouterr()
        code = main([command, record, *arguments])
        return Answer(code, "".join(capsys.readouterr()))

    return cli
