"""Read the rules by which an RTF file numbers its lists and its notes."""

import re
from dataclasses import replace

from docweir.readers.office.word.numbering import Level, ListRule, NoteRule, form_named
from docweir.readers.office.word.rtf_syntax import Group, groups_in, words_of

_NOTE_FORMS = {"ar": "decimal", "alc": "lowerLetter", "auc": "upperLetter", "rlc": "lowerRoman", "ruc": "upperRoman"}
_NOTE_FORMS |= {"chi": "chicago"}


def note_rules(root: Group) -> dict[str, NoteRule]:
    """Return how footnotes and endnotes are numbered."""
    words = words_of(root)
    rules = {}
    for kind, prefix, usual_form in (("footnote", "ftn", "decimal"), ("endnote", "aftn", "lowerRoman")):
        forms = (form for ending, form in _NOTE_FORMS.items() if f"{prefix}n{ending}" in words)
        rules[kind] = NoteRule(words.get(f"{prefix}start") or 1, next(forms, usual_form), f"{prefix}restart" in words)
    return rules


def list_rules(root: Group) -> dict[str, ListRule]:
    """Return the rule of each list, by its number."""
    schemes = {}
    for table in groups_in(root, "listtable"):
        for scheme in groups_in(table, "list"):
            schemes[words_of(scheme).get("listid")] = dict(enumerate(map(_level, groups_in(scheme, "listlevel"))))
    rules = {}
    for table in groups_in(root, "listoverridetable"):
        for entry in groups_in(table, "listoverride"):
            words = words_of(entry)
            rule = ListRule(str(words.get("listid")), dict(schemes.get(words.get("listid"), {})))
            _apply_overrides(rule, groups_in(entry, "lfolevel"))
            rules[str(words.get("ls"))] = rule
    return rules


def _apply_overrides(rule: ListRule, overrides: list[Group]) -> None:
    for depth, override in enumerate(overrides):
        for level in groups_in(override, "listlevel"):
            rule.levels[depth] = _level(level)
        words = words_of(override)
        if "listoverridestartat" in words and depth in rule.levels:
            rule.restarts[depth] = words.get("levelstartat") or rule.levels[depth].start
            rule.levels[depth] = replace(rule.levels[depth], start=rule.restarts[depth])


def _level(group: Group) -> Level:
    words = words_of(group)
    start = words.get("levelstartat")
    form = form_named(words.get("levelnfc") or words.get("levelnfcn") or 0)
    pattern = "".join(_pattern(text) for text in groups_in(group, "leveltext"))
    return Level(1 if start is None else start, form, pattern, bool(words.get("levellegal")))


def _pattern(group: Group) -> str:
    """Return a level's pattern, such as "%1.%2". The file gives its length, and then a byte for each number."""
    text = ""
    to_skip = 0
    for token in group:
        if isinstance(token, bytes):
            text += token[to_skip:].decode("cp1252", "ignore")
            to_skip = 0
        elif isinstance(token, tuple) and token[0] == "u":
            text += ((token[1] or 0) & 0xFFFF).to_bytes(2, "little").decode("utf-16-le", "ignore")
            to_skip = 1
    return re.sub("[\0-\x08]", lambda level: f"%{ord(level[0]) + 1}", text[1:].removesuffix(";"))
