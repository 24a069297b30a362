import pytest
from hypothesis import given
from hypothesis import strategies as st

from docweir.model.blocks import Block, Extraction, Field, HardPage, PageScore, Part, Word
from docweir.parsers.merge import merge, merge_second_look


def text(words, page, end=None):
    return Block("paragraph", words, page=page, page_end=end)


def ours(*blocks, hard, pages=5):
    return Extraction(list(blocks), pages=pages, hard_pages=[HardPage(*entry) for entry in hard.items()])


def reply(*blocks, pages=1, **more):
    return Extraction(list(blocks), pages=pages, parser="bda", **more)


def cited(extraction):
    return [(block.page, block.text) for block in extraction.blocks]


def test_pages_scores_and_fields_return_to_their_own_numbers():
    own = ours(text("one", 1), text("g@rbl3", 2), text("three", 3), hard={2: "garbled", 5: "scan"})
    theirs = reply(text("two", 1), text("five", 2), text("A summary of two pages", None), pages=2)
    theirs.scores, theirs.parts = [PageScore(2, 1)], [Part("bda", pages=[2], fields=[Field("a", 1, page=2)])]
    merged = merge(own, theirs, [2, 5])
    assert cited(merged) == [(1, "one"), (2, "two"), (3, "three"), (5, "five")]
    assert merged.hard_pages == [HardPage(2, "garbled", "bda"), HardPage(5, "scan", "bda")]
    assert (merged.scores[0].page, merged.parts[0].pages, merged.parts[0].fields[0].page) == (5, [5], 5)
    assert own.unread_pages == [2, 5]


@pytest.mark.parametrize(
    "theirs", [reply(text("a", 1)), reply(text("a", 1), pages=2, hard_pages=[HardPage(2, "scan")])]
)
def test_a_page_that_the_parser_skipped_stays_unread(theirs):
    assert merge(ours(hard={2: "scan", 4: "scan"}), theirs, [2, 4]).unread_pages == [4]


def test_our_text_is_kept_when_the_reply_loses_words_and_its_figure_is_added():
    own = ours(text("Revenue rose by 12 percent", 2), hard={2: "figure"})
    merged = merge(own, reply(text("Revenue rose by percent", 1), Block("figure", "A chart", page=1)), [2])
    assert cited(merged) == [(2, "Revenue rose by 12 percent"), (2, "A chart")]
    assert "Page 2" in merged.notes[0]


def test_a_doubted_reading_of_a_usable_page_cannot_hold_the_file():
    theirs = reply(text("Sales xq zv", 1), scores=[PageScore(1, 3, [Word("xq", 0.1), Word("zv", 0.1)])])
    merged = merge(ours(text("Sales", 2), hard={2: "figure"}), theirs, [2])
    assert (cited(merged), merged.scores) == ([(2, "Sales")], [])


def test_one_page_of_a_long_table_is_replaced_and_each_piece_has_the_header():
    rows = [["Item", "Price"], ["a", "1"], ["b 2", ""], ["c", "3"]]
    table = Block("table", rows=rows, header_rows=1, row_pages=[1, 1, 2, 3], page=1, page_end=3)
    merged = merge(ours(table, hard={2: "doubtful-table"}), reply(Block("table", rows=[["b", "2"]], page=1)), [2])
    assert [(block.page, block.page_end, block.rows) for block in merged.blocks] == [
        (page, None, [["Item", "Price"], row]) for page, row in enumerate([["a", "1"], ["b", "2"], ["c", "3"]], 1)
    ]


def test_a_paragraph_over_the_edge_of_a_replaced_page_stays_whole_and_is_not_repeated():
    first, last = "The lease ends when either party gives written notice.", "Rent is due on the first day of a month."
    own = ours(text(first, 1, 2), text("Keys go back.", 2), text(last, 2, 3), hard={2: "figure"})
    theirs = reply(text("party gives written notice. Keys go back.", 1), text("Rent is due on", 1))
    assert cited(merge(own, theirs, [2])) == [(1, first), (2, "Keys go back."), (2, last)]


def test_a_parsers_block_over_two_pages_is_taken_or_left_as_one():
    own = ours(text("alpha", 1), text("beta gamma", 2), hard={1: "figure", 2: "figure"})
    assert cited(merge(own, reply(text("alpha beta", 1, 2), pages=2), [1, 2])) == cited(own)
    assert cited(merge(own, reply(text("alpha beta gamma", 1, 2), pages=2), [1, 2])) == [(1, "alpha beta gamma")]


def test_a_scanned_pages_headings_stay_under_the_title():
    own = ours(Block("heading", "Lease", 1, page=1), Block("heading", "Rent", 2, page=1), hard={2: "scan"})
    theirs = reply(Block("heading", "Signatures", 1, page=1), Block("heading", "Tenant", 2, page=1))
    merged = merge(own, theirs, [2])
    assert ([block.level for block in merged.blocks], merged.title) == ([1, 2, 2, 3], None)


def test_a_heading_that_we_read_too_keeps_our_level():
    own = ours(Block("heading", "Fees", 4, page=2), hard={2: "figure"})
    assert merge(own, reply(Block("heading", "FEES", 1, page=1)), [2]).blocks[0].level == 4


def test_a_whole_file_without_pages_is_compared_as_one():
    own = Extraction([text("all of these words", None)])
    assert merge(own, reply(text("all words", 1))).blocks == own.blocks
    assert cited(merge(own, reply(text("All of these words.", 1)))) == [(1, "All of these words.")]


@given(st.lists(st.integers(1, 6), min_size=1).map(sorted), st.sets(st.integers(1, 6), min_size=1).map(sorted))
def test_every_row_comes_out_once_and_in_order(row_pages, sent):
    rows = [[f"row{index}"] for index in range(len(row_pages))]
    table = Block("table", rows=rows, row_pages=row_pages, page=row_pages[0], page_end=row_pages[-1])
    on = {page: [row for row, at in zip(rows, row_pages, strict=True) if at == page] for page in sent}
    theirs = [Block("table", rows=on[page], page=number) for number, page in enumerate(sent, 1) if on[page]]
    own = ours(table, hard=dict.fromkeys(sent, "doubtful-table"), pages=6)
    assert [row for block in merge(own, reply(*theirs, pages=len(sent)), sent).blocks for row in block.rows] == rows


@pytest.mark.parametrize(
    ("text", "is_taken"), [("Umowa została podpisana w piątek.", True), ("The lease was signed on Friday.", False)]
)
def test_a_second_look_is_used_only_for_a_language_that_the_first_parser_lacks(text, is_taken):
    scan = Extraction([], pages=1, hard_pages=[HardPage(1, "scan")])
    first = merge(scan, Extraction([Block("paragraph", "First reading", page=1)], pages=1, parser="bda"), [1])
    second = Extraction([Block("paragraph", text, page=1)], pages=1, parser="model")
    [block] = merge_second_look(first, second, [1]).blocks
    assert block.text == (text if is_taken else "First reading")


def test_the_start_of_our_paragraph_that_runs_on_to_the_next_page_is_not_repeated():
    running_on = text("The deposit is returned within thirty days of the end.", 1, end=2)
    theirs = reply(text("A stamp was added here. The deposit is returned", 1))
    merged = merge(ours(running_on, hard={1: "figure"}), theirs, [1])
    assert cited(merged) == [(1, "A stamp was added here."), (1, running_on.text)]
