"""A message's bodies and attachments."""

from email.message import EmailMessage


def texts(extraction):
    return [block.text for block in extraction.blocks]


def message(subject="Order", words="Plain words."):
    mail = EmailMessage()
    mail["Subject"] = subject
    mail.set_content(words)
    return mail


def test_an_encoded_subject_is_decoded(read):
    assert texts(read("a.eml", message("Größe").as_bytes()))[0] == "Größe"


def test_only_the_richest_body_is_read(read):
    mail = message()
    mail.add_alternative("<p>Rich words.</p>", subtype="html")
    assert texts(read("a.eml", mail.as_bytes())) == ["Order", "Rich words."]


def test_a_forwarded_message_stands_under_its_name(read):
    mail = message()
    mail.add_attachment(message("Earlier", "Forwarded words."), filename="old.eml")
    assert texts(read("a.eml", mail.as_bytes()))[2:] == ["Attachment: old.eml", "Earlier", "Forwarded words."]


def test_a_damaged_attachment_becomes_a_note(read):
    mail = message()
    mail.add_attachment(b"PK\x03\x04cut", "application", "octet-stream", filename="../cut.docx")
    notes = read("a.eml", mail.as_bytes()).notes
    assert notes == ["Not read: attachment ../cut.docx. The file is cut short or damaged."]
