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


def test_lines_that_the_senders_program_wrapped_are_joined(read):
    head = "From: a@example.com\nSubject: Order\nContent-Type: text/plain; format=flowed; delsp=yes\n\n"
    body = "Pay 1,25 \n0,000  \ntoday.\n> An old \n> er line\n-- \nAna\n"
    assert texts(read("a.eml", head + body))[2].splitlines() == [
        "Pay 1,250,000 today.",
        "> An older line",
        "-- ",
        "Ana",
    ]


def test_a_mailing_lists_archive_is_read_a_message_at_a_time(read):
    box = "".join(f"From a at example.com  Mon Mar  2 10:00:00 2026\nSubject: {name}\n\nWords.\n\n" for name in "AB")
    assert texts(read("a.mbox", box)) == ["A", "Words.", "B", "Words."]
