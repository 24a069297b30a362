import json
import shutil
import wave
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from docweir.cli import main
from docweir.model import prices

CASES = Path(__file__).parents[2] / "fixtures" / "cases"


def docweir(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_extract_prints_pipe_tables():
    assert (
        "| Silver | 12% | 1,250.50 € |"
        in docweir("extract", CASES / "discounts-shown-as-percent-and-euros.xlsx").stdout
    )


def test_extract_fails_on_a_picture_that_nothing_can_read(tmp_path, monkeypatch):
    monkeypatch.setattr("docweir.parsers.laptop.media.installed", lambda: False)
    Image.new("L", (40, 40)).save(tmp_path / "scan.png")
    result = docweir("extract", tmp_path / "scan.png")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "needs-parser" in result.stderr


def test_estimate_prices_only_the_hard_page_and_foresees_holds(tmp_path):
    (folder := tmp_path / "in").mkdir()
    shutil.copy(CASES / "agreement-with-scanned-signature-page.pdf", folder / "a.pdf")
    for name, text in {"b.md": "Words.", "b.md.metadata.json": "{\n,", "c.txt": "", ".hidden": "x"}.items():
        (folder / name).write_text(text)
    scan, with_sidecar, empty = map(json.loads, docweir("estimate", folder, "--json").stdout.splitlines())
    assert (scan["key"], scan["route"], scan["pages"], scan["paid_pages"]) == ("in/a.pdf", "reader+parser", 5, 1)
    assert 0.01 < scan["usd"] < 0.012
    assert scan["all_bda_usd"] - scan["usd"] == pytest.approx(0.04)
    assert "line 2" in with_sidecar["reason"]
    assert (empty["route"], empty["parser_usd"]) == ("held", 0)
    assert "3 files, 2 likely to be held" in docweir("estimate", folder).stdout


def test_a_recording_is_priced_by_the_minute():
    assert prices.parser_usd("video", 0, 90) == pytest.approx(0.075)


@pytest.mark.parametrize("name", ["lease", "lease.docx"])
def test_a_pdf_is_read_under_any_name(tmp_path, name):
    shutil.copy(CASES / "lease-with-clause-numbers-in-the-margin.pdf", tmp_path / name)
    assert "roller door" in docweir("extract", tmp_path / name).stdout


def test_estimate_foresees_what_admission_the_parser_and_the_gate_refuse(tmp_path):
    for name, attributes in {"a.md": {"tenant": "other"}, "b.md": {"long": "x" * 1500}}.items():
        (tmp_path / name).write_text("Words.")
        (tmp_path / f"{name}.metadata.json").write_text(json.dumps({"metadataAttributes": attributes}))
    with wave.open(str(tmp_path / "c.wav"), "wb") as sound:
        sound.setparams((1, 1, 4000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    page = Image.new("1", (40, 40))
    page.save(tmp_path / "d.tiff", save_all=True, append_images=[page] * 500)
    files = list(map(json.loads, docweir("estimate", tmp_path, "--json").stdout.splitlines()))
    codes = [file["reason"].partition(":")[0] for file in files]
    assert codes == ["sidecar-disagrees", "metadata-too-large", "parser-refused", "spend-cap"]
    assert files[-1]["parser_usd"] == pytest.approx(501 * 0.01 + 50 * 0.003)  # all pages are read, and 50 moderated
