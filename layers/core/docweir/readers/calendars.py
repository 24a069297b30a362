"""Read iCalendar files and invitations: each event or task under its summary."""

import quopri
import re
from collections import Counter
from datetime import date, datetime, timedelta
from typing import Any

from icalendar import Calendar, vCategory, vDDDLists

from docweir.chunking import read_plain
from docweir.model.blocks import Block, Extraction
from docweir.model.marks import unread_notes
from docweir.readers import limits
from docweir.readers.text import decode

_ENTRIES = ("VEVENT", "VTODO", "VJOURNAL")
_LABELS = {
    "STATUS": "Status",
    "DTSTART": "Start",
    "DTEND": "End",
    "DUE": "Due",
    "DURATION": "Duration",
    "RRULE": "Repeats",
    "RDATE": "Also on",
    "RECURRENCE-ID": "In place of",
    "EXDATE": "Except",
    "LOCATION": "Location",
    "ORGANIZER": "Organizer",
    "ATTENDEE": "Attendees",
    "CATEGORIES": "Categories",
    "URL": "Link",
    "COMMENT": "Comment",
}
_HAS_HTML = re.compile(r"<br ?/?>|</(?:a|p|li|span|div|html-blob)>")
_ADDRESS = re.compile(r"<((?:https?:|mailto:|tel:|[\w.+-]++@)[^<>]*+)>")  # it is no tag


def read_calendar(text: str) -> Extraction:
    unread = Counter[str]()
    try:
        text = "\n".join(line.rstrip(" \t") for line in text.split("\n"))  # the library refuses spaces at a line's end
        # As bytes, because the library takes a string without line breaks for the path of a file.
        calendars: list[Any] = Calendar.from_ical(text.encode(), multiple=True)
        blocks = []
        for calendar in calendars:
            is_cancelled = str(calendar.get("METHOD")).upper() == "CANCEL"
            for entry in calendar.walk():
                if entry.name in _ENTRIES:
                    blocks += _entry_blocks(entry, is_cancelled)
                    attached = entry.get("ATTACH", [])
                    unread["attached file"] += len(attached) if isinstance(attached, list) else 1
    except (ValueError, TypeError, AttributeError, LookupError, OverflowError):  # the library's ways to say "invalid"
        raise limits.damaged("The calendar has a line that is not valid iCalendar.") from None
    if not calendars:
        raise limits.damaged()
    return Extraction(blocks, notes=unread_notes(unread))


def _entry_blocks(entry: Any, is_cancelled: bool) -> list[Block]:
    fields = {label: _shown(entry.get(name)) for name, label in _LABELS.items()}
    if is_cancelled:
        fields["Status"] = "CANCELLED"
    end = getattr(entry.get("DTEND"), "dt", None)
    if type(end) is date:  # the format gives the day after the last one
        is_same_day = fields["Start"] == str(end)  # but some programs do not
        fields["End"] = str(end if is_same_day else end - timedelta(days=1))
    summary = " ".join(_shown(entry.get("SUMMARY")).split())
    lines = "\n".join(f"{label}: {value}" for label, value in fields.items() if value)
    return [Block("heading", summary or "(no title)", 1), *read_plain(lines), *_description(entry)]


def _description(entry: Any) -> list[Block]:
    """Return the blocks of an event's description.

    Outlook's HTML form is preferred, because the plain one also has the text that the HTML hides.
    """
    html, plain = _shown(entry.get("X-ALT-DESC")), _shown(entry.get("DESCRIPTION"))
    if "<" in html:
        html = html.replace("\\n", "\n").replace("\\,", ",").replace("\\;", ";")
    elif _HAS_HTML.search(plain):  # Google Calendar writes HTML here, and shows the line ends too
        html = _ADDRESS.sub(r"&lt;\1&gt;", plain).replace("\n", "<br>")
    else:
        return read_plain(plain)
    from docweir.readers.html import read_html

    blocks = read_html(html).blocks
    for block in blocks:
        if block.kind == "heading":
            block.level = min(block.level + 1, 6)
    return blocks


def _shown(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, list):
        return ", ".join(map(_shown, value))
    if isinstance(value, str):
        text = str(value).strip()
        parameters = getattr(value, "params", {})
        if str(parameters.get("ENCODING")).upper() == "QUOTED-PRINTABLE":  # in the older vCalendar
            return decode(quopri.decodestring(text.encode()), parameters.get("CHARSET"))
        name = parameters.get("CN")
        if not text.lower().startswith("mailto:"):
            return name or text
        address = text[len("mailto:") :]
        return f"{name} <{address}>" if name and name != address else address
    if isinstance(value, vCategory):
        return _shown(value.cats)
    if isinstance(value, vDDDLists):
        return _shown(value.dts)
    if hasattr(value, "dt"):
        return _time(value)
    written = value.to_ical()
    return str(written.decode() if isinstance(written, bytes) else written)


def _time(value: Any) -> str:
    if not isinstance(value.dt, datetime):
        return str(value.dt)
    zone = value.params.get("TZID") or value.dt.tzname() or ""
    return f"{value.dt:%Y-%m-%d %H:%M} {zone}".strip()
