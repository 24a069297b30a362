"""Messages, mailboxes and archives."""

import io
import zipfile
from email.message import EmailMessage

import compressed_rtf
import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from docweir import markdown, readers
from docweir.chunking import chunk_published
from docweir.cli.search import citation
from docweir.readers import limits
from docweir.readers.scans import pages_file
from docweir.search.hit import Hit
from tests import media
from tests.unit.readers import outlook


def texts(extraction):
    return [block.text for block in extraction.blocks]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def picture(width, height, kind="PNG"):
    data = io.BytesIO()
    Image.effect_noise((width, height), 60).save(data, kind)
    return data.getvalue()


def mail(subject="Order", body="See the file.", **attachments):
    message = EmailMessage()
    message["Subject"] = subject
    message.set_content(body)
    for name, content in attachments.items():
        message.add_attachment(content, "application", "octet-stream", filename=name.replace("_", "."))
    return message


def chunks_of(extraction):
    return chunk_published(markdown.write(extraction.blocks, markdown.Header()))


def test_each_chunk_of_an_archive_names_its_own_member(read):
    inner = zipped({"c.txt": "Gamma."})
    archive = read("a.zip", zipped({"hr/a.md": "# Leave\n\nAlpha.", "hr\\b.txt": "Beta.", "old.zip": inner}))
    assert [(chunk.text.split()[-1], chunk.metadata["member_path"]) for chunk in chunks_of(archive)] == [
        ("Alpha.", "hr/a.md"),
        ("Beta.", "hr/b.txt"),
        ("Gamma.", "old.zip/c.txt"),
    ]


def test_a_citation_gives_the_member_once(read):
    (chunk,) = chunks_of(read("a.zip", zipped({"hr/a.md": "# Leave\n\nAlpha."})))
    assert citation(Hit(key="a.zip", text="", score=0, metadata=chunk.metadata)) == "a.zip | hr/a.md | Leave"


def test_a_citation_gives_the_page_inside_the_member(read):
    archive = read("a.zip", zipped({"a.txt": "Alpha.", "b.pdf": media.pdf("", "The lease starts in March.")}))
    chunk = chunks_of(archive)[-1]
    assert citation(Hit(key="a.zip", text="", score=0, metadata=chunk.metadata)) == "a.zip | b.pdf | page 2"


def test_members_that_are_not_documents_are_skipped_and_counted(read):
    archive = read("a.zip", zipped({"a.txt": "Words.", ".env": "KEY=1", "__MACOSX/._a.txt": "x", "d/Thumbs.db": "x"}))
    assert texts(archive) == ["a.txt", "Words."]
    assert archive.notes == ["Skipped: 3 of the archive's files, which are not documents."]
    assert archive.has_omissions


def test_one_bad_member_is_a_note(read):
    data = zipped({"a.txt": "Spoiled words.", "b.txt": "Words."}, zipfile.ZIP_STORED).replace(b"Spoiled", b"spoiled")
    archive = read("a.zip", data)
    assert texts(archive) == ["b.txt", "Words."]
    assert archive.notes == ["Not read: member a.txt. The file is cut short or damaged."]


def test_an_archive_nested_too_deeply_is_held(held):
    data = zipped({"a.txt": "Words."})
    for _ in range(limits.MAX_ARCHIVE_DEPTH):
        data = zipped({"a.txt": "Words.", "inner.zip": data})
    assert held("a.zip", data).code == "too-deep"


def test_the_members_of_inner_archives_count_towards_the_limit(held):
    inner = zipped({f"{number}.txt": "" for number in range(limits.MAX_ARCHIVE_MEMBERS)}, zipfile.ZIP_STORED)
    assert "10,000 files" in held("a.zip", zipped({"inner.zip": inner})).reason


def test_an_archive_that_unpacks_to_too_much_is_held_before_it_is_unpacked(held):
    data = bytearray(zipped({"a.txt": "Words."}))
    size = data.rindex(b"PK\x01\x02") + 24
    data[size : size + 4] = (limits.MAX_UNPACKED_BYTES + 1).to_bytes(4, "little")
    assert "Unpacked" in held("a.zip", bytes(data)).reason


def test_hidden_text_does_not_come_back_through_an_attachment(read):
    message = read("a.eml", mail(a_zip=zipped({"a.html": "<p>Open<p hidden>secret"})).as_bytes())
    assert "secret" not in str(message)
    assert message.notes == ["Attachment a.zip: Member a.html: Left out: hidden element (before any heading)."]
    assert message.has_omissions


def test_hidden_text_does_not_come_back_through_the_plain_alternative(read):
    message = mail(body="secret")
    message.add_alternative("<p hidden>secret", subtype="html")
    assert texts(read("a.eml", message.as_bytes())) == ["Order"]


def test_a_picture_in_a_hidden_element_goes_to_no_parser(read):
    message = mail()
    message.set_content("<p>Open<div hidden><img src='cid:pay'></div>", subtype="html")
    message.add_related(picture(800, 600), "image", "png", cid="<pay>")
    assert read("a.eml", message.as_bytes()).hard_pages == []


@pytest.mark.parametrize(("height", "scans"), [(200, []), (900, [1])], ids=["banner", "pasted scan"])
def test_a_picture_in_the_text_is_a_scan_only_if_it_is_large(read, height, scans):
    message = mail()
    message.set_content("<p>Open<img src='cid:a'>", subtype="html")
    message.add_related(picture(600, height), "image", "png", cid="<a>")
    assert read("a.eml", message.as_bytes()).unread_pages == scans


def test_a_saved_web_page_follows_its_attached_style_sheet(read):
    page = mail()
    page.set_content("<p>Open<p class=staff>secret", subtype="html")
    page.add_related(".staff { display: none }", subtype="css")
    assert texts(read("a.mhtml", page.as_bytes())) == ["Order", "Open"]


def test_scans_at_any_depth_become_the_pages_of_one_pdf(tmp_path):
    inner = zipped({"b.pdf": picture(400, 600, "PDF")})
    path = tmp_path / "a.eml"
    path.write_bytes(mail(a_png=picture(600, 400), logo_png=picture(200, 60), a_zip=inner).as_bytes())
    message = readers.read(path, path.name)
    assert message.unread_pages == [1, 2]
    assert [block.member for block in message.blocks if block.page] == ["a.png", "a.zip/b.pdf"]
    with pages_file(path, path.name) as pdf:
        assert [page.get_width() > page.get_height() for page in pypdfium2.PdfDocument(pdf.read_bytes())] == [
            True,
            False,
        ]


def test_text_under_a_scan_is_not_in_the_pdf_for_the_parser(tmp_path):
    page = io.BytesIO()
    canvas = Canvas(page)
    canvas.drawString(72, 700, "secret")
    canvas.rect(60, 690, 200, 30, fill=1)
    canvas.drawImage(ImageReader(io.BytesIO(picture(300, 400))), 0, 0, 595, 680)
    canvas.save()
    path = tmp_path / "a.zip"
    path.write_bytes(zipped({"a.pdf": page.getvalue()}))
    with pages_file(path, path.name) as pdf:
        assert [page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument(pdf.read_bytes())] == [""]


def test_a_mailbox_is_read_a_message_at_a_time(read):
    start = "From a@example.com Tue Mar  3 09:12:44 2026\n"
    messages = [
        "Subject: One\n\n>From Monday on.\nFrom then on.\n\n",
        "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nhalf\n\n",
        "Subject: Gone\nX-Mozilla-Status: 0009\n\nsecret\n\n",
        "To: b@example.com\n\nLast.\n",
    ]
    box = read("Inbox", "".join(start + message for message in messages))
    assert texts(box) == ["One", "From Monday on.\nFrom then on.", "(no subject)", "To: b@example.com", "Last."]
    assert box.notes == ["Not read: message 2. The message is cut short.", "Message 3: Left out: deleted message."]


def msg(streams, numbers=None):
    return outlook.compound_file(outlook.message(streams, numbers))


@pytest.mark.parametrize(
    "numbers", [{0x3FFD: 1251}, {0x3FF1: 1049}, {0x3FDE: 1251}], ids=["page", "locale", "internet"]
)
def test_an_outlook_message_is_read_in_its_code_page(read, numbers):
    assert texts(read("a.msg", msg({"0037001E": "Да".encode("cp1251")}, numbers))) == ["Да"]


@pytest.mark.parametrize(
    ("tag", "body"),
    [
        ("10130102", "<p>10<sup>5</sup> €<p hidden>secret".encode()),
        ("10090102", compressed_rtf.compress(rb"{\rtf1\ansi\ansicpg1252 10{\super 5} \'80{\v secret}}")),
        (
            "10090102",
            compressed_rtf.compress(
                rb"{\rtf1\ansi\ansicpg1252\fromhtml1 {\fonttbl{\f0 Arial;}}{\*\htmltag64 <p>}10{\*\htmltag84 <sup>}5"
                rb"{\*\htmltag92 </sup>} \u8364?\htmlrtf twice\htmlrtf0 {\*\htmltag64 <p hidden>}secret}"
            ),
        ),
    ],
    ids=["html", "rtf", "html-in-rtf"],
)
def test_an_outlook_message_is_read_from_its_richest_body(read, tag, body):
    assert texts(read("a.msg", msg({"1000001F": "105 secret", tag: body}, {0x3FDE: 65001}))) == ["10⁵ €"]


def test_an_outlook_message_inside_another_is_read_with_its_attachment(read):
    file = outlook.attachment(0, {"3707001F": "a.txt", "37010102": b"Words."})
    inner = outlook.message({"0037001F": "Earlier", **file}, header=24)
    message = read("a.msg", msg({"0037001F": "Later", **outlook.attachment(0, {"3001001F": "Old", "3701000D": inner})}))
    assert texts(message) == ["Later", "Attachment: Old", "Earlier", "Attachment: a.txt", "Words."]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("example_received_unicode.msg", "The quick brown fox jumps over the lazy dog"),
        ("cyrillic_message.msg", "Автоматический ответ подсистемы обмена данными"),
        ("ASCII_CP1251_LCID1049.msg", "Subject автоматически Subject"),
        ("HTMLBodyBinary_UTF-8.msg", "HTML öäü"),
        ("attachment_msg_pdf.msg", "Attachment: Test Attachment"),
    ],
)
def test_outlooks_own_files_are_read(shared, name, words):
    assert words in " ".join(texts(readers.read(shared / "public" / name, name)))


def test_a_mailbox_may_end_its_lines_with_carriage_returns(read):
    message = "From a@example.com Tue Mar  3 09:12:44 2026\rSubject: {}\r\rWords.\r\r"
    assert texts(read("a.mbox", message.format("One") + message.format("Two"))) == ["One", "Words.", "Two", "Words."]


def test_a_log_in_a_message_is_read_without_its_colour_codes(read):
    assert texts(read("a.eml", mail(body="The build \x1b[31mfailed\x1b[0m.").as_bytes()))[-1] == "The build failed."


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("予算の報告.txt", "cp932"), ("Отчёт за год.txt", "cp866"), ("Größe.txt", "cp850"), ("Größe.txt", "utf-8")],
)
def test_a_members_name_is_read_in_the_code_page_of_the_system_that_packed_it(read, name, encoding):
    written = name.encode(encoding)
    stand_in = "Q" * len(written)
    data = zipped({stand_in: "Words."}).replace(stand_in.encode(), written)
    assert texts(read("a.zip", data)) == [name, "Words."]


def test_a_signed_outlook_message_is_read_once(read):
    content = (
        b"Content-Type: multipart/signed; boundary=b\n\n--b\nContent-Type: text/html\n\nWords.<p hidden>secret\n--b--"
    )
    signed = outlook.attachment(0, {"370E001F": "multipart/signed", "37010102": content})
    streams = {"001A001F": "IPM.Note.SMIME.MultipartSigned", "1000001F": "Words. secret", **signed}
    assert texts(read("a.msg", msg(streams))) == ["Words."]


def test_an_outlook_contact_gives_its_company_and_phone(read):
    contact = msg({"001A001F": "IPM.Contact", "3A16001F": "Harbour Ltd", "3A08001F": "555 0100"})
    assert texts(read("a.msg", contact)) == ["Company: Harbour Ltd\nBusiness phone: 555 0100"]
