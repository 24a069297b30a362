"""Decides what BDA's moderation labels do to a picture or a recording. No I/O.

A collection gives a category one of three actions. The rule for the most specific category applies.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Literal

from pydantic import AfterValidator

from docweir.model.blocks import Extraction, Harm
from docweir.model.chunk_limits import MAX_LIST_LENGTH
from docweir.model.holds import HoldCode

Action = Literal["index", "review", "exclude"]

ATTRIBUTE = "moderation"  # the metadata key that has a file's labels
ANY_CATEGORY = "*"
_LISTED = 5  # labels in a hold's reason

# The categories that each category contains. For pictures and video, BDA uses those of Amazon Rekognition.
_CHILDREN = {
    "Explicit": ("Explicit Nudity", "Explicit Sexual Activity", "Sex Toys"),
    "Explicit Nudity": (
        "Exposed Male Genitalia",
        "Exposed Female Genitalia",
        "Exposed Buttocks or Anus",
        "Exposed Female Nipple",
    ),
    "Non-Explicit Nudity of Intimate parts and Kissing": (
        "Non-Explicit Nudity",
        "Obstructed Intimate Parts",
        "Kissing on the Lips",
    ),
    "Non-Explicit Nudity": (
        "Bare Back",
        "Exposed Male Nipple",
        "Partially Exposed Buttocks",
        "Partially Exposed Female Breast",
        "Implied Nudity",
    ),
    "Obstructed Intimate Parts": ("Obstructed Female Nipple", "Obstructed Male Genitalia"),
    "Swimwear or Underwear": ("Female Swimwear or Underwear", "Male Swimwear or Underwear"),
    "Violence": ("Weapons", "Graphic Violence"),
    "Graphic Violence": ("Weapon Violence", "Physical Violence", "Self-Harm", "Blood & Gore", "Explosions and Blasts"),
    "Visually Disturbing": ("Death and Emaciation", "Crashes"),
    "Death and Emaciation": ("Emaciated Bodies", "Corpses"),
    "Crashes": ("Air Crash",),
    "Drugs & Tobacco": ("Products", "Drugs & Tobacco Paraphernalia & Use"),
    "Products": ("Pills",),
    "Drugs & Tobacco Paraphernalia & Use": ("Smoking",),
    "Alcohol": ("Alcohol Use", "Alcoholic Beverages"),
    "Alcohol Use": ("Drinking",),
    "Rude Gestures": ("Middle Finger",),
    "Gambling": (),
    "Hate Symbols": ("Nazi Party", "White Supremacy", "Extremist"),
}
_IN_SPEECH = ("hate_speech", "sexual", "violence_or_threat", "graphic", "harassment_or_abuse", "profanity", "insult")
# Any other category needs a review by default, and so does one that AWS adds later.
_INDEXED_BY_DEFAULT = {
    *("Swimwear or Underwear", "Drugs & Tobacco", "Alcohol", "Rude Gestures", "Gambling"),
    *("profanity", "insult"),
}


def _parents() -> dict[str, str]:
    parents: dict[str, str] = {}
    for parent, children in _CHILDREN.items():
        parents.update(dict.fromkeys(children, parent))
    return parents


_PARENTS = _parents()
CATEGORIES = sorted({*_CHILDREN, *_PARENTS, *_IN_SPEECH})
_BY_LOWER_CASE = {name.lower(): name for name in (*CATEGORIES, ANY_CATEGORY)}


def _check_category(name: str) -> str:
    """Return the category as BDA spells it. A misspelt rule would never apply, so it is refused."""
    if name.lower() in _BY_LOWER_CASE:
        return _BY_LOWER_CASE[name.lower()]
    [closest] = get_close_matches(name.lower(), _BY_LOWER_CASE, n=1, cutoff=0)
    raise ValueError(f'"{name}" is not a moderation category. Did you mean "{_BY_LOWER_CASE[closest]}"?')


Rules = dict[Annotated[str, AfterValidator(_check_category)], Action]


@dataclass(frozen=True)
class Finding:
    """Why moderation holds a file."""

    code: HoldCode
    reason: str
    repair: str
    weakest: str | None  # the page or the second at which a reviewer should look
    categories: list[str]


def with_parents(category: str, parent: str = "") -> list[str]:
    """Return the category's path, from the most general one to itself. `parent` is the one that BDA named, if any."""
    names = [_BY_LOWER_CASE.get(category.lower(), category)]
    if parent and parent != category and names[0] not in CATEGORIES:
        names.insert(0, _BY_LOWER_CASE.get(parent.lower(), parent))
    while names[0] in _PARENTS:
        names.insert(0, _PARENTS[names[0]])
    return names


def most_specific(harms: list[Harm]) -> list[Harm]:
    """Leave out each label that only repeats the parent of another. BDA lists both for one thing that it saw."""
    parents: set[str] = set()
    for harm in harms:
        parents.update(harm.categories[:-1])
    return [harm for harm in harms if harm.name not in parents]


def each_once(harms: Iterable[Harm]) -> list[Harm]:
    """Return each label once, with its highest confidence."""
    likeliest_last = sorted(harms, key=lambda harm: harm.confidence or 0)
    return list({harm.name: harm for harm in likeliest_last}.values())


def attribute_values(harms: Iterable[Harm]) -> list[str]:
    """Return the categories for the moderation attribute. If there are too many, the general and more harmful stay."""
    ranks = {}
    for harm in harms:
        for level, name in enumerate(harm.categories):
            ranks[name] = level, harm.categories[0] in _INDEXED_BY_DEFAULT, name
    return sorted(sorted(ranks, key=ranks.__getitem__)[:MAX_LIST_LENGTH])


def judge(extraction: Extraction, rules: Mapping[str, Action], approved: Collection[str] = ()) -> Finding | None:
    """Return why the file may not be indexed, or None if it may. A reviewer has accepted the `approved` categories."""
    harms = _harms_of(extraction)
    excluded = [harm for harm in harms if _action_for(harm, rules) == "exclude"]
    if excluded:
        return _finding(HoldCode.MODERATION_EXCLUDED, "which its collection excludes", excluded)
    to_review = [harm for harm in harms if _action_for(harm, rules) == "review"]
    if any(harm.name not in approved for harm in to_review):
        return _finding(HoldCode.MODERATION, "which needs a review", to_review)
    return None


def _harms_of(extraction: Extraction) -> list[Harm]:
    """Return the file's labels. Release 0.2.0 stored only their names, in the attribute."""
    names = extraction.attributes.get(ATTRIBUTE)
    if extraction.harms or not isinstance(names, list):
        return extraction.harms
    return most_specific([Harm(with_parents(name)) for name in names])


def _action_for(harm: Harm, rules: Mapping[str, Action]) -> Action:
    for category in [*reversed(harm.categories), ANY_CATEGORY]:
        if category in rules:
            return rules[category]
    return "index" if harm.categories[0] in _INDEXED_BY_DEFAULT else "review"


def _finding(code: HoldCode, consequence: str, harms: list[Harm]) -> Finding:
    """Return the finding for these labels. Its reason describes the likeliest in full, and only names the others."""
    harms = sorted(harms, key=lambda harm: harm.confidence or 0, reverse=True)
    described = [*map(_describe, harms[:_LISTED]), *(harm.name for harm in harms[_LISTED:])]
    reason = f"Moderation found {', '.join(described)}, {consequence}."
    return Finding(code, reason, code.repair, _place_of(harms[0]), sorted(harm.name for harm in harms))


def _place_of(harm: Harm) -> str | None:
    if harm.page:
        return f"page {harm.page}"
    return None if harm.start_seconds is None else f"second {int(harm.start_seconds)}"


def _describe(harm: Harm) -> str:
    """Return a text such as "Violence > Weapons (0.93, at 12:34)"."""
    name = " > ".join(harm.categories)
    if harm.confidence is None:
        return name
    if harm.page:
        return f"{name} ({harm.confidence:.2f}, on page {harm.page})"
    if harm.start_seconds is None:
        return f"{name} ({harm.confidence:.2f})"
    minutes, seconds = divmod(int(harm.start_seconds), 60)
    return f"{name} ({harm.confidence:.2f}, at {minutes}:{seconds:02})"
