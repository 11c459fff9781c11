import shutil

from tests.commands import EXAMPLES, follow_readme, shell


def test_each_commit_keeps_its_baseline(tmp_path):
    folder = shutil.copytree(EXAMPLES / "dvc", tmp_path / "example")
    # With links, a promotion that wrote through one would damage the cache.
    (tmp_path / "config").write_text(
        "[core]\nanalytics = false\ncheck_update = false\n[cache]\ntype = symlink\n"
    )
    settings = dict.fromkeys(("HOME", "DVC_GLOBAL_CONFIG_DIR", "DVC_SITE_CACHE_DIR"), str(tmp_path))
    settings["DVC_NO_ANALYTICS"] = "1"
    follow_readme(folder, **settings)
    baseline = folder / "production.csv"
    second = baseline.read_text()
    assert baseline.is_symlink()
    assert len([file for file in (tmp_path / "storage").rglob("*") if file.is_file()]) == 2

    assert "rewritten" in shell(folder, "pytest --modelgate-base=HEAD~1", **settings).stdout
    assert shell(folder, "git checkout HEAD~1 && dvc checkout", **settings).returncode == 0
    assert baseline.read_text() != second
