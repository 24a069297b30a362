"""Damaged pages, notes, messages, archives and transcripts give a sound result or a hold with a cause."""

import io
import pkgutil
import random
import zipfile
from pathlib import Path

import pytest

from docweir import readers
from docweir.readers import isolation
from docweir.readers.containers.rtf_body import wrapped_html
from docweir.readers.office.metafiles import metafile_text
from tests.unit.readers import test_html
from tests.unit.readers.fuzz import files, mutations
from tests.unit.readers.office import (
    binary_rules,
    drawn,
    samples,
    test_binary_rules,
    test_metafiles,
    test_xlsb,
    xlsb_files,
)
from tests.unit.readers.office.epub_files import epub
from tests.unit.readers.test_containers import mail, zipped
from tests.unit.readers.test_notebooks_and_transcripts import EVENT, notebook

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[3] / "fixtures" / "text"
MARKUP = "\n\n".join([*test_html.HIDDEN.values(), *test_html.SHOWN.values()])
FORMULA = "<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math> [a](https://example.org) ~~b~~"
TABLE = "<table><caption>A</caption><tr><th colspan=2>a<tr><td rowspan=2><h2>b</h2><td><table><tr><td>c</table></table>"
RULES = [rule for _, rules, _ in test_binary_rules.CASES.values() for rule in rules]
RULES += [rule for rule, _ in test_binary_rules.DRAWN.values()]
SAMPLES = {
    "orders.xls": samples.sample("orders.xls"),
    "rules.xls": binary_rules.xls_file([17, 9041], RULES),
    "new-rules.xls": binary_rules.xls_file([17, 9041], RULES, is_new=True),
    "a.html": f"{FORMULA}{TABLE}{MARKUP}".encode(),
    "a.md": f"- [x] {FORMULA}\n\n| a | <s>b |\n|-|-|\n| {FORMULA} | </s> |\n\n{TABLE}\n\n{MARKUP}".encode(),
    "a.zip": zipped({"a.txt": "Words.", "b/c.zip": zipped({"d.csv": "a,b\n1,2"}), "é.md": "# A"}, method=0),
    "a.mbox": (b"From a Tue Mar  3 09:12:44 2026\n" + mail(a_csv=b"a,b\n1,2").as_bytes() + b"\n") * 2,
    "a.msg": (FIXTURES / "seed-order-mail-with-a-csv-attached.msg").read_bytes(),
    "a.ics": EVENT.format(
        "DTSTART;TZID=Europe/Paris:20260312T090000\r\nDTEND;VALUE=DATE:20260314\r\nRRULE:FREQ=DAILY;COUNT=2\r\n"
        "EXDATE:20260313T090000Z\r\nDURATION:PT1H\r\nATTENDEE;CN=A:mailto:a@example.com\r\nX-ALT-DESC:<h1>A</h1>"
    ).encode(),
    "a.ipynb": notebook({"data": {"text/html": "<p>a"}}, {"text": ["b"]}, {"ename": "E", "evalue": "v"}).encode(),
    "a.vtt": b"WEBVTT\n\n1\n00:01.000 --> 00:02.000\n<v A>Fees<00:01.500>\n\n2\n00:02.000 --> 00:03.000\nB: yes\n",
}
PACKAGES = {
    "orders.xlsx": drawn.orders(),
    "orders.ods": samples.sample("orders.ods"),
    "rules.xlsb": binary_rules.xlsb_file([17, 9041], RULES),
    "new-rules.xlsb": binary_rules.xlsb_file([17, 9041], RULES, is_new=True),
    "a.epub": epub([f"{FORMULA}{TABLE}", '<p class="unseen">a</p><br/><p>b</p>'], '@import "book.css"; p {top:0}'),
    "a.xlsb": xlsb_files.workbook(
        test_xlsb.TWO_ROWS
        + test_xlsb.FILTER
        + test_xlsb.LINK
        + xlsb_files.row(2)
        + xlsb_files.record(62, bytes(8) + test_xlsb.POWER),
        test_xlsb.STRINGS,
        test_xlsb.COMMENT,
    ),
}
SEEDS = [pytest.param(range(40), id="quick"), pytest.param(range(40, 1000), id="long", marks=pytest.mark.soak)]


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_held(tmp_path, monkeypatch, name, seeds):
    # The readers run in this process, so that a reader's own exception shows.
    monkeypatch.setattr(isolation, "run", lambda reader, path, _, *more: pkgutil.resolve_name(reader)(path, *more))
    mutate = mutations.in_place if name.endswith((".zip", ".msg", ".xls")) else mutations.of_bytes
    for seed in seeds:
        (tmp_path / name).write_bytes(mutate(random.Random(seed), SAMPLES[name]))
        extraction = mutations.outcome(readers.read, tmp_path / name, name)
        if extraction:
            mutations.follow(extraction)


@pytest.mark.parametrize("seeds", SEEDS)
def test_damaged_html_in_rtf_gives_text_that_can_be_stored(seeds):
    rtf = rb"\ansicpg932{\fonttbl{\f1\fcharset204 A;}}{\*\htmltag1 <p>}\f1\'e0\uc2\u-10179??\u-8704??\htmlrtf a}"
    for seed in seeds:
        html = wrapped_html(rb"{\rtf1\fromhtml1" + mutations.of_bytes(random.Random(seed), rtf))
        assert html.encode().decode() == html


@pytest.mark.parametrize("seeds", SEEDS)
@pytest.mark.parametrize("name", PACKAGES)
def test_a_package_with_a_damaged_part_is_read_or_held(tmp_path, monkeypatch, name, seeds):
    monkeypatch.setattr(isolation, "run", lambda reader, path, _, *more: pkgutil.resolve_name(reader)(path, *more))
    with zipfile.ZipFile(io.BytesIO(PACKAGES[name])) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    for seed in seeds:
        chance = random.Random(seed)
        (part,) = chance.choices(list(parts), weights=list(map(len, parts.values())))
        mutate = mutations.in_place if part.endswith(".bin") else mutations.of_bytes
        (tmp_path / name).write_bytes(files.zipped(parts | {part: mutate(chance, parts[part])}))
        extraction = mutations.outcome(readers.read, tmp_path / name, name)
        if extraction:
            mutations.follow(extraction)


@pytest.mark.parametrize("seeds", SEEDS)
def test_a_damaged_metafile_gives_printable_text(seeds):
    for seed in seeds:
        chance = random.Random(seed)
        for picture, _ in test_metafiles.PICTURES.values():
            mutate = chance.choice((mutations.in_place, mutations.of_bytes))
            assert metafile_text(mutate(chance, picture)).replace("\n", "").isprintable(), seed
