"""Choosing a reader, and holding a file that none can read."""

import subprocess
import sys
from pathlib import Path

import pytest


def texts(extraction):
    return [block.text for block in extraction.blocks]


@pytest.mark.parametrize(
    "text", ["<html><table><tr><th>a<th>b<tr><td>1<td>2</table>", "a\tb\n1\t2\n"], ids=["html", "tsv"]
)
def test_an_excel_export_that_is_really_text_is_read(read, text):
    assert read("a.xls", text).blocks[0].rows == [["a", "b"], ["1", "2"]]


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.txt", b"", "empty"),
        ("a.md", b"\xef\xbb\xbf \n", "empty"),
        ("a.exe", b"MZ" + bytes(range(256)) * 4, "unsupported"),
        ("a.pdf", b"Access denied", "damaged"),
        ("a.json", b'{"a":\n', "damaged"),
        ("a.json", b"[" * 5000 + b"]" * 5000, "too-deep"),
        ("a.html", b"<div>" * 1000 + b"x", "too-deep"),
        ("a.html", b"<div>" * 200_000, "too-deep"),
        ("a.html", b"<table><tr><td rowspan=0>" + b"x" * 60_000 + b"<tr><td>y<td>z" * 1000, "too-large"),
        ("a.xls", b'<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">', "unsupported"),
        ("a.html", b"<img src=scan.png>", "no-text"),
        ("a.html", b"<table><tr>" + b"<td colspan=1000>x" * 100 + b"<tr><td>y" * 100, "too-many-cells"),
        ("a.eml", b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nhalf", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_held_with_its_cause(held, name, content, code):
    assert held(name, content).code == code


def test_a_logs_colours_and_padding_are_not_text(read):
    line = "The nightly job began and ended as planned. " * 20
    assert texts(read("a.log", f"{line}\x1b[32mOK\x1b[0m\0")) == [f"{line}OK"]


def test_text_that_starts_with_a_tag_stays_text(read):
    assert texts(read("a.txt", "<table> is an element.")) == ["<table> is an element."]


def modules_loaded_by(statement, path):
    script = f"import sys, pathlib, docweir.readers as readers; path = pathlib.Path(sys.argv[1]); {statement}"
    return set(
        subprocess.check_output([sys.executable, "-c", f"{script}; print(*sys.modules)", path], text=True).split()
    )


def test_markdown_is_read_without_other_formats_libraries_or_a_child_process(tmp_path):
    path = tmp_path / "a.md"
    path.write_text("# Title")
    loaded = modules_loaded_by("readers.read(path, 'a.md')", path)
    assert loaded.isdisjoint({"selectolax", "pypdfium2", "PIL", "xlrd", "pydantic", "docweir.readers.isolation"})


def test_a_docx_is_read_without_the_libraries_for_text():
    path = Path(__file__).parents[2] / "fixtures/cases/order-letter-with-fill-in-field.docx"
    loaded = modules_loaded_by(
        "import docweir.readers.formats as f; f.read_container_or_office(path, 'a', 'zip')", path
    )
    assert "docweir.readers.office.word.docx" in loaded
    assert loaded.isdisjoint({"pydantic", "chardet", "pyromark"})
