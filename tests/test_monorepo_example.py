import runpy
import shutil

import yaml

from tests.commands import EXAMPLES, follow_readme

EXAMPLE = EXAMPLES / "monorepo"


def changed_tables(copy):
    return [
        file.name
        for file in EXAMPLE.rglob("*.csv")
        if file.read_text() != (copy / file.relative_to(EXAMPLE)).read_text()
    ]


def test_the_readme(tmp_path):
    copy = shutil.copytree(EXAMPLE, tmp_path / "monorepo")
    assert "loosened" in follow_readme(copy).lower()
    assert changed_tables(copy) == ["de.csv"]


def test_the_workflow_deploys_every_model_that_passed(run, cli, pytester):
    shutil.copytree(EXAMPLE, pytester.path, dirs_exist_ok=True)
    assert len(run().record["models"]) == 7
    deploy = yaml.safe_load((EXAMPLE / "github-workflow.yml").read_text())["jobs"]["deploy"]
    codes = {name: cli("verify", "--only", name).code for name in deploy["strategy"]["matrix"]["model"]}
    assert codes == {"churn-de": 0, "churn-es": 1, "churn-fr": 0, "upsell": 0}


def test_the_script_saves_what_is_committed(tmp_path):
    runpy.run_path(str(shutil.copy(EXAMPLE / "predict.py", tmp_path)))
    assert changed_tables(tmp_path) == []
