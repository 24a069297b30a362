"""Hidden text does not come back through a parser."""

import pypdfium2
import pytest

from docweir.model.parsing import ParseJob
from docweir.parsers.stack.inputs import as_file


@pytest.mark.parametrize("pages", [[1, 2, 3], [2, 3], [2]])
def test_a_page_with_hidden_text_is_sent_as_a_picture_in_its_place(pdf, pages):
    for number in (1, 2, 3):
        pdf.text(50, 100, f"Sheet {number}")
        if number == 2:
            pdf.text(50, 200, "Secret")
            pdf.box(48, 188, 130, 204)
        pdf.showPage()
    pdf.save()
    _, body = as_file(ParseJob(parser="bda", pages=pages, file_format="pdf"), pdf.path)
    sent = pypdfium2.PdfDocument(body)
    assert [page.get_textpage().get_text_range() for page in sent] == [f"Sheet {n}" * (n != 2) for n in pages]
    assert sent[pages.index(2)].render().to_pil().getpixel((90, 196))[0] < 30  # the black box
