"""Notebooks, transcripts and calendars."""

import json

import pytest

EVENT = (
    "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nBEGIN:VEVENT\r\nSUMMARY:Audit\r\n{}\r\nBEGIN:VALARM\r\n"
    "DESCRIPTION:Reminder\r\nEND:VALARM\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
)


def spoken(extraction):
    return [(block.speaker, block.text, block.start_seconds, block.end_seconds) for block in extraction.blocks]


def notebook(*outputs):
    return json.dumps({"cells": [{"cell_type": "code", "source": ["a\n", "b"], "outputs": outputs}], "nbformat": 4})


def test_a_notebooks_table_output_is_a_table(read):
    forms = {"text/html": ["<table><tr><th>a<th>b", "<tr><td>1<td>2</table>"], "text/plain": "a b"}
    code, table = read("a.ipynb", notebook({"output_type": "execute_result", "data": forms})).blocks
    assert (code.text, code.language, table.rows) == ("a\nb", "python", [["a", "b"], ["1", "2"]])


def test_a_notebooks_progress_bar_gives_its_last_state(read):
    output = {"output_type": "stream", "text": ["\x1b[32m10%\r100%\x1b[0m\n"]}
    assert read("a.ipynb", notebook(output)).blocks[1].text == "100%"


def test_json_that_is_no_notebook_is_held(held):
    assert held("a.ipynb", '{"cells": [3]}').code == "damaged"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "teams.vtt",
            "WEBVTT\n\nNOTE secret\n\na/1-0\n00:01.000 --> 00:02.000\n<v Ana Ruiz>Fees &amp;</v>\n\n"
            "a/1-1\n00:02.000 --> 00:03.500 align:start\n<v Ana Ruiz>rates</v>\n\nNOTE secret\n\n"
            "01:00:04.000 --> 01:00:05.000\n<v.loud Bo><i>Yes</i>\n\nNOTE secret",
        ),
        (
            "zoom.txt",
            "\ufeff1\r\n00:00:01,000 --> 00:00:02,000\r\nAna Ruiz: Fees &\r\n\r\n2\r\n00:00:02,000 --> 00:00:03,500\r\n"
            "Ana Ruiz: rates\r\n3\r\n01:00:04,000 --> 01:00:05,000\r\nBo: {\\an8}Yes\r\n",
        ),
    ],
)
def test_a_transcript_gives_each_speakers_words_with_their_times(read, name, text):
    assert spoken(read(name, text)) == [("Ana Ruiz", "Fees & rates", 1, 3.5), ("Bo", "Yes", 3604, 3605)]


def test_a_colon_in_a_sentence_names_no_speaker(read):
    lines = ["We need", "42", "Remember: bring it"]
    cues = [f"{at}\n00:00:0{at},000 --> 00:00:0{at + 1},000\n{line}\n" for at, line in enumerate(lines)]
    assert spoken(read("a.srt", "\n".join(cues))) == [(None, "We need 42 Remember: bring it", 0, 3)]


def test_rolling_captions_give_each_line_once(read):
    text = (
        "WEBVTT\n\n00:01.000 --> 00:02.000\n \nwe<00:01.500><c> start</c>\n\n00:02.000 --> 00:03.000\nwe start\nnow\n"
    )
    assert read("a.vtt", text).blocks[0].text == "we start now"


@pytest.mark.parametrize(
    ("lines", "shown"),
    [
        ("DTSTART;TZID=W. Europe Standard Time:20260312T090000", "Start: 2026-03-12 09:00 W. Europe Standard Time"),
        ("DTSTART;VALUE=DATE:20260312\r\nDTEND;VALUE=DATE:20260314", "Start: 2026-03-12\nEnd: 2026-03-13"),
        ('ORGANIZER;CN="Stores: north":mailto:a@example.com', "Organizer: Stores: north <a@example.com>"),
        ("STATUS:CANCELLED\r\nRRULE:FREQ=WEEKLY", "Status: CANCELLED\nRepeats: FREQ=WEEKLY"),
        ("DESCRIPTION:a\\, b secret\r\nX-ALT-DESC;FMTTYPE=text/html:<p>a\\, b<p hidden>secret", "a, b"),
    ],
)
def test_an_event_reads_as_a_calendar_shows_it(read, lines, shown):
    assert [block.text for block in read("a.ics", EVENT.format(lines)).blocks] == ["Audit", shown]


def test_a_line_that_is_folded_inside_a_character_is_joined(read):
    data = EVENT.format("LOCATION:Zürich").encode().replace(b"\xc3", b"\xc3\r\n ")
    assert read("a.ics", data).blocks[1].text == "Location: Zürich"


def test_spaces_at_the_ends_of_a_calendars_lines_change_nothing(read):
    calendar = EVENT.format("DTSTART:20260312T090000Z")
    assert read("a.ics", calendar.replace("\r\n", "  \r\n")).blocks == read("a.ics", calendar).blocks


@pytest.mark.parametrize(
    ("forms", "shown"),
    [
        ({"text/latex": "$x^2$", "image/png": "AA", "text/plain": "<IPython.core.display.Latex object>"}, ["$x^2$"]),
        ({"application/json": {"é": 1}, "text/plain": "<IPython.core.display.JSON object>"}, ['{"é": 1}']),
        ({"text/plain": "<Quantity(5, 'meter')>"}, ["<Quantity(5, 'meter')>"]),
        ({"text/plain": "[<matplotlib.lines.Line2D at 0x7f00>]"}, []),
        ({"application/vnd.jupyter.widget-view+json": {}, "text/plain": "IntSlider(value=0)"}, []),
    ],
    ids=["formula", "JSON", "value in brackets", "name of an object", "widget"],
)
def test_a_notebooks_output_gives_what_jupyter_shows(read, forms, shown):
    blocks = read("a.ipynb", notebook({"output_type": "execute_result", "data": forms})).blocks
    assert [block.text for block in blocks[1:]] == shown


@pytest.mark.parametrize(
    ("lines", "shown"),
    [
        ("DTSTART;VALUE=DATE:20260304\r\nDTEND;VALUE=DATE:20260304", "Start: 2026-03-04\nEnd: 2026-03-04"),
        ("RECURRENCE-ID:20260303T100000Z", "In place of: 2026-03-03 10:00 UTC"),
        ("RDATE;VALUE=DATE:20260701,20260702", "Also on: 2026-07-01, 2026-07-02"),
        ("CATEGORIES:Work,Tax", "Categories: Work, Tax"),
        ("ORGANIZER;CN=Bo:invalid:nomail", "Organizer: Bo"),
        ("LOCATION;ENCODING=QUOTED-PRINTABLE;CHARSET=UTF-8:Caf=C3=A9", "Location: Café"),
        ("DESCRIPTION:<b>Ask</b> <a@example.com><span hidden>secret</span>", "Ask <a@example.com>"),
        ("DESCRIPTION:Replace <name> and <b>", "Replace <name> and <b>"),
    ],
)
def test_an_event_is_read_as_a_calendar_shows_it(read, lines, shown):
    assert [block.text for block in read("a.ics", EVENT.format(lines)).blocks] == ["Audit", shown]


def test_an_events_attachment_is_noted(read):
    assert read("a.ics", EVENT.format("ATTACH:https://example.com/a.pdf")).notes == ["Not read: 1 attached file."]
