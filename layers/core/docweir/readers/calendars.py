"""Read iCalendar files and invitations: each event or task under its summary."""

from datetime import date, datetime, timedelta
from typing import Any

from icalendar import Calendar, vDDDLists

from docweir.chunking import read_plain
from docweir.model.blocks import Block, Extraction
from docweir.readers import limits

_ENTRIES = ("VEVENT", "VTODO", "VJOURNAL")
_LABELS = {
    "STATUS": "Status",
    "DTSTART": "Start",
    "DTEND": "End",
    "DUE": "Due",
    "DURATION": "Duration",
    "RRULE": "Repeats",
    "EXDATE": "Except",
    "LOCATION": "Location",
    "ORGANIZER": "Organizer",
    "ATTENDEE": "Attendees",
    "URL": "Link",
    "COMMENT": "Comment",
}


def read_calendar(text: str) -> Extraction:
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
    except (ValueError, TypeError, AttributeError, LookupError, OverflowError):  # the library's ways to say "invalid"
        raise limits.damaged("The calendar has a line that is not valid iCalendar.") from None
    if not calendars:
        raise limits.damaged()
    return Extraction(blocks)


def _entry_blocks(entry: Any, is_cancelled: bool) -> list[Block]:
    fields = {label: _shown(entry.get(name)) for name, label in _LABELS.items()}
    if is_cancelled:
        fields["Status"] = "CANCELLED"
    end = getattr(entry.get("DTEND"), "dt", None)
    if type(end) is date:  # the format gives the day after the last one
        fields["End"] = str(end - timedelta(days=1))
    summary = " ".join(_shown(entry.get("SUMMARY")).split())
    lines = "\n".join(f"{label}: {value}" for label, value in fields.items() if value)
    return [Block("heading", summary or "(no title)", 1), *read_plain(lines), *_description(entry)]


def _description(entry: Any) -> list[Block]:
    """Return the blocks of an event's description.

    Outlook's HTML form is preferred, because the plain one also has the text that the HTML hides.
    """
    html = _shown(entry.get("X-ALT-DESC"))
    if "<" not in html:
        return read_plain(_shown(entry.get("DESCRIPTION")))
    from docweir.readers.html import read_html

    blocks = read_html(html.replace("\\n", "\n").replace("\\,", ",").replace("\\;", ";")).blocks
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
        if not text.lower().startswith("mailto:"):
            return text
        name, address = getattr(value, "params", {}).get("CN"), text[len("mailto:") :]
        return f"{name} <{address}>" if name and name != address else address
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
