"""`erase` gives no receipt for a file that it could not reach."""

from unittest import mock

from click.testing import CliRunner

from docweir.cli import main
from tests.doubles.bedrock import WordEmbedder


def test_a_file_on_a_share_that_is_not_mounted_is_not_reported_as_erased(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    share = tmp_path / "share"
    share.mkdir()
    for name in ("a.md", "b.md"):
        (share / name).write_text(f"The text of {name}.")
    with mock.patch("docweir.runtime.local_slots._remembered_embedder", return_value=WordEmbedder()):
        assert CliRunner().invoke(main, ["ingest", "share"]).exit_code == 0
        share.rename(tmp_path / "unmounted")
        share.mkdir()
        result = CliRunner().invoke(main, ["erase", "share/a.md", "--yes"])
    assert (result.exit_code, "mounted" in result.stderr) == (1, True)
