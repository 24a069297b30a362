"""Electronic books."""

import pytest

from tests.unit.readers.office.epub_files import epub
from tests.unit.readers.office.samples import texts

SOME_HIDDEN = '<p>Seen</p><p class="unseen">Unseen</p>'


def locked(part):
    return {"META-INF/encryption.xml": f'<encryption><CipherReference URI="{part}"/></encryption>'}


def test_chapters_are_read_in_the_order_of_the_spine(read):
    assert texts(read("a.epub", epub(["<h1>First</h1>", "<p>10<sup>5</sup></p>"]))) == ["First", "10⁵"]


def test_the_books_style_sheet_hides_text(read):
    assert texts(read("a.epub", epub([SOME_HIDDEN]))) == ["Seen"]


@pytest.mark.parametrize("statement", ['@import "more.css";', "@import url(more.css);", "@import url('more.css') all;"])
def test_an_imported_style_sheet_hides_text(read, statement):
    book = epub([SOME_HIDDEN], statement, {"book/style/more.css": '@import "book.css"; .unseen {display:none}'})
    assert texts(read("a.epub", book)) == ["Seen"]


def test_a_style_sheet_with_a_byte_order_mark_hides_text(read):
    assert texts(read("a.epub", epub([SOME_HIDDEN], "\ufeff.unseen {display:none}"))) == ["Seen"]


def test_a_picture_in_the_spine_is_noted(read):
    book = read("a.epub", epub(["", "<p>Seen</p>"], more={"book/text/0.xhtml": b"\xff\xd8\xff\xe0\0\x10JFIF\0\1\1\0"}))
    assert (texts(book), book.notes) == (["Seen"], ["Not read: 1 picture."])


def test_a_book_with_a_locked_chapter_is_held(held):
    assert held("a.epub", epub(["<p>Seen</p>"], more=locked("book/text/0.xhtml"))).code == "password"


def test_a_book_with_only_a_locked_font_is_read(read):
    assert texts(read("a.epub", epub(["<p>Seen</p>"], more=locked("book/font.otf")))) == ["Seen"]
