"""What fuzzing found, each as the least input that shows it."""

from pathlib import Path

import pytest

from docweir import chunking, markdown, readers
from docweir.errors import Hold
from docweir.model.blocks import Block
from docweir.model.chunk_settings import ChunkSettings
from docweir.model.gate import GateSettings, decide
from docweir.readers.bda import read_bda
from docweir.readers.textract import read_textract
from tests.unit.readers.fuzz.files import docx, xlsx

OFFICE = Path(__file__).parents[3] / "fixtures/office"
TABLE = "| a | b |\n| --- | --- |\n| 1 | 2 |"
PAGE = {"Id": "page", "BlockType": "PAGE"}


@pytest.fixture
def read(tmp_path):
    def read(name, data):
        (tmp_path / name).write_bytes(data)
        return readers.read(tmp_path / name, name)

    return read


@pytest.mark.parametrize(
    "body",
    [
        '[[docweir {"page":"7"}]]\nText',
        '[[docweir {"confidence":"high"}]]\nText',
        '[[docweir {"start_seconds":NaN}]]\nText',
        '[[docweir {"speaker":["A"]}]]\nText',
        '[[docweir {"speaker":"\\ud800"}]]\nText',
        '[[docweir {"text":"Other words"}]]\nText',
        f'[[docweir {{"row_pages":[1]}}]]\n{TABLE}',
        f'[[docweir {{"header_rows":-1}}]]\n{TABLE}',
        f'[[docweir {{"kind":"paragraph"}}]]\n{TABLE}',
        f"{TABLE}\n| 3 |",
        "| a |",
        "| a |\n| lost |\n| b |",
        "&#55296;",
    ],
)
def test_a_damaged_marker_or_table_is_held(body):
    with pytest.raises(Hold, match=r"^bad-header"):
        chunking.chunk_published(f"{markdown.write([], markdown.Header())}\n{body}\n")


def test_a_number_that_is_no_character_stays_as_written():
    assert (
        chunking.chunk_published(markdown.write([], markdown.Header()) + "&#99999999999;")[0].text == "&#99999999999;"
    )


def test_more_header_rows_than_rows_is_all_header():
    table = Block("table", rows=[["word " * 900]], header_rows=5, row_pages=[3])
    assert {chunk.metadata["page_end"] for chunk in chunking.chunk_blocks([table], markdown.Header())} == {3}


@pytest.mark.parametrize("pattern", ["(?R)a?", "(" * 2000 + "a" + ")" * 2000], ids=range(2))
def test_a_pattern_that_cannot_run_is_refused(pattern):
    with pytest.raises(ValueError, match="without end"):
        ChunkSettings(heading_patterns=[pattern])


def document(**fields):
    return {"metadata": {"semantic_modality": "DOCUMENT"} | fields.pop("metadata", {})} | fields


@pytest.mark.parametrize(
    "standard",
    [
        document(metadata={"number_of_pages": 10**9}),
        document(metadata={"end_page_index": 0}, pages=[{"representation": {"text": "Lost."}}] * 2),
        document(elements=[{"type": "TEXT", "page_indices": [0, 10**9]}]),
        document(document={"summary": "\ud800"}),
        document(text_words=[{"text": "a", "confidence": float("nan")}]),
    ],
)
def test_a_bda_reply_out_of_range_is_held(standard):
    with pytest.raises(Hold, match=r"^bad-reply"):
        read_bda([(standard, None)])


def test_a_textract_table_is_not_laid_out_past_the_limit_on_cells():
    table = {"Id": "table", "BlockType": "TABLE", "Relationships": [{"Type": "CHILD", "Ids": ["cell"]}]}
    cell = {"Id": "cell", "BlockType": "CELL", "RowIndex": 90_000, "ColumnIndex": 90_000}
    with pytest.raises(Hold, match=r"^too-many-cells"):
        read_textract([{"Blocks": [PAGE, table, cell]}])


@pytest.mark.parametrize("kind", ["WORD", "LINE"])
def test_text_that_textract_links_to_nothing_is_kept(kind):
    extraction = read_textract([{"Blocks": [PAGE, {"Id": "a", "BlockType": kind, "Text": "Alone"}]}])
    assert [(block.text, block.page) for block in extraction.blocks] == [("Alone", 1)]


def cell(text, span=1):
    return f'<tc><tcPr><gridSpan val="{span}"/></tcPr><p><r><t>{text}</t></r></p></tc>'


def test_a_cell_that_spans_no_columns_keeps_its_text(read):
    table = f"<tbl><tr>{cell('Item')}{cell('Price')}</tr><tr>{cell('Tea', 0)}{cell('5')}</tr></tbl>"
    assert read("a.docx", docx(table)).blocks[0].rows == [["Item", "Price"], ["Tea", "5"]]


def test_a_row_that_is_written_in_two_parts_keeps_both(read):
    rows = [f'<row r="1"><c r="{place}1"><v>{number}</v></c></row>' for number, place in enumerate("AB", 7)]
    assert read("a.xlsx", xlsx(rows)).blocks[1].rows == [["7", "8"]]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.docx", docx('<p><r><t>Shown.</t><fldChar fldCharType="begin"/></r></p><p><r><t>Lost.</t></r></p>')),
        ("a.xlsx", xlsx(['<row r="x"/>'])),
        ("a.xlsx", xlsx(['<row r="1"><c><v>7</v></c></row>'] * 2)),
        ("a.xlsx", xlsx(['<row><c t="s"><v>7</v></c></row>'])),
    ],
    ids=["open field", "row number", "row twice", "shared string"],
)
def test_a_value_that_office_would_not_write_is_named_as_damage(read, name, data):
    with pytest.raises(Hold, match=r"^damaged"):
        read(name, data)


def test_a_hold_does_not_name_an_attachment(read):
    with pytest.raises(Hold, match=r"^no-text.*attachment") as caught:
        read("a.eml", b"Content-Type: application/pdf; name=redundancies.pdf\n\nbroken")
    assert "redundancies" not in str(caught.value)


def test_a_pound_sign_is_not_read_as_a_polish_letter(read):
    (table,) = read("a.csv", "Item,Price\nTea,£1.50\nJam,£2.75\n".encode("cp1252")).blocks
    assert table.rows[1:] == [["Tea", "£1.50"], ["Jam", "£2.75"]]


def test_figures_do_not_sway_the_encoding(read):
    data = "".join(f"{n},{'Ely' if n % 9 else 'Köln'},{n * 7919}\n" for n in range(40)).encode("cp1252")  # not Big5
    (table,) = read("a.csv", data).blocks
    assert table.rows[9] == ["9", "Köln", "71271"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "Staff may carry over five days of leave with the “people team” and their manager\u2019s approval.\n"),
        ("a.txt", "Wniosek o urlop należy złożyć w dziale kadr najpóźniej dwa tygodnie przed planowanym terminem.\n"),
        ("a.html", "<p>Los empleados deben presentar la solicitud con dos semanas de antelación.</p>" * 3),
    ],
    ids=["English", "Polish", "Spanish"],
)
def test_text_that_was_saved_garbled_is_not_indexed_unseen(read, name, text):
    garbled = text.encode().decode("latin-1")
    codes = [decide(read(name, saved.encode()), GateSettings()).code for saved in (text, garbled)]
    assert codes == ["passed", "garbled-text"]


@pytest.mark.parametrize(
    "text",
    [
        "Größe und Qualität für Geräte. " * 20 + "Von MÃ¼ller, KÃ¶ln, DÃ¼ren.",
        "The company\x92s results.\n\n\x88 One\n\n\x88 Two",
        "Ann Lee†‡, Bo Chen†‡ and Cy Park†‡ list the area (Å²) of each compound.",
        "│Tea │£5 │\n\n│Jam │£7 │\n\n│Ham │£9 │",
        "AÇÃO, NÃO, «À l'été», ±5 °C, ½ £, Ærø, 日本語, Привет",
    ],
    ids=["a bad spot", "lone controls", "marks", "box", "sound"],
)
def test_text_that_is_not_garbled_throughout_passes(read, text):
    assert decide(read("a.txt", text.encode()), GateSettings()).code == "passed"


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("skipped-levels.doc", "1.1 (a) 2. (a) 2.1.2 3. 3.1.1 3.2 3.2.1 4. 4.1.1 4.2"),
        ("restarted-list.doc", "1. 1.1 1.1.1 1.1.2 1.2 1.2.1 (a) 1. 1.1 2. 2.1 2.2"),
    ],
)
def test_word_97_outlines_are_numbered_as_shown(name, numbers):
    """LibreOffice wrote the files, and shows these numbers."""
    extraction = readers.read(OFFICE / name, name)
    assert [block.text.split()[0] for block in extraction.blocks if block.kind == "list"] == numbers.split()
    assert not extraction.notes
