"""Files of every format that is not a PDF, a picture or a recording, at any size.

`count` is the number of paragraphs, rows, cues or members. A deck has a slide for every ten.
"""

import io
import json
import struct
from collections.abc import Callable
from email.message import EmailMessage

from tests.unit.readers import outlook
from tests.unit.readers.fuzz.files import zipped
from tests.unit.readers.office import xlsb_files
from tests.unit.readers.office.epub_files import epub

LINE = "The lorry comes on Wednesday before noon, and brings {0} packets of seed."
STYLE = "<style>.a{display:none} p{color:#222}</style>"
COLUMNS = 10


def repeated(template: str, count: int) -> str:
    return "".join(template.replace("{0}", str(number)) for number in range(count))


def saved(save: Callable[[io.BytesIO], None]) -> bytes:
    data = io.BytesIO()
    save(data)
    return data.getvalue()


def page(count: int) -> str:
    return STYLE + repeated(f"<p>{LINE} 10<sup>5</sup><b class=a>x</b></p>", count)


def survey(count: int) -> str:
    names = repeated(",Q{0}. How satisfied were you with the service at the counter on your last visit to us?", 60)
    return f"id{names}\n" + repeated("R{0}" + ",3" * 60 + "\n", count * 6)


def calendar(count: int) -> str:
    events = repeated(f"BEGIN:VEVENT\nSUMMARY:{LINE}\nDTSTART:20260312T090000Z\nEND:VEVENT\n", count)
    return f"BEGIN:VCALENDAR\n{events}END:VCALENDAR\n"


def message(count: int) -> bytes:
    mail = EmailMessage()
    mail["Subject"] = "Order"
    mail.set_content(page(count), subtype="html")
    return mail.as_bytes()


def outlook_message(count: int) -> bytes:
    return outlook.compound_file(outlook.message({"0037001F": "Order", "10130102": page(count).encode()}))


def book(count: int) -> bytes:
    return epub([repeated(f"<p>{LINE}</p>", 50)] * max(count // 50, 1))


def document(count: int) -> bytes:
    import docx

    made = docx.Document()
    for number in range(count):
        if number % 10 == 0:
            made.add_heading(f"Delivery {number}")
        made.add_paragraph(LINE.format(number)).add_run(" Sign for it.").bold = True
    return saved(made.save)


def workbook(count: int) -> bytes:
    import openpyxl

    made = openpyxl.Workbook(write_only=True)
    sheet = made.create_sheet("Stock")
    sheet.append([f"Depot {column}" for column in range(COLUMNS)])
    for row in range(count):
        sheet.append([f"Seed {row}", *range(row, row + COLUMNS - 1)])
    return saved(made.save)


def binary_workbook(count: int) -> bytes:
    records = []
    for row in range(count):
        records += [xlsb_files.row(row), xlsb_files.text(0, f"Seed {row}")]
        records += [xlsb_files.record(5, struct.pack("<IId", at, 0, row + at)) for at in range(1, COLUMNS)]
    return xlsb_files.workbook(b"".join(records))


def deck(count: int) -> bytes:
    import pptx

    made = pptx.Presentation()
    for number in range(count // 10):
        title, body = made.slides.add_slide(made.slide_layouts[1]).placeholders
        title.text = f"Delivery {number}"
        body.text = repeated(f"{LINE}\n", 5)
    return saved(made.save)


FILES: dict[str, Callable[[int], str | bytes]] = {
    "html": page,
    "md": lambda count: repeated(f"## Delivery {{0}}\n\n{LINE} **Sign** for `it`.\n\n- One\n- Two\n\n", count),
    "txt": lambda count: repeated(f"{LINE}\n\n", count),
    "json": lambda count: json.dumps([{"name": "A", "rows": [{"a": LINE, "b": 1}] * 10}] * (count // 10)),
    "csv": survey,
    "ipynb": lambda count: json.dumps({"cells": [{"cell_type": "markdown", "source": LINE}] * count}),
    "srt": lambda count: repeated(f"{{0}}\n00:00:01,000 --> 00:00:02,000\nHost: {LINE}\n\n", count),
    "ics": calendar,
    "eml": message,
    "msg": outlook_message,
    "mbox": lambda count: repeated(f"From a Tue Mar  3 09:12:44 2026\nSubject: Order {{0}}\n\n{LINE}\n\n", count),
    "zip": lambda count: zipped({f"notes/{number}.md": LINE.format(number) for number in range(count)}),
    "epub": book,
    "docx": document,
    "xlsx": workbook,
    "xlsb": binary_workbook,
    "pptx": deck,
}
# The formats that LibreOffice makes from another one.
CONVERTED = {"doc": "docx", "rtf": "docx", "odt": "docx", "xls": "xlsx", "ods": "xlsx", "ppt": "pptx", "odp": "pptx"}
