"""The format of a golden file, and how its expected words and values are compared. No I/O."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, WrapValidator, model_validator

from docweir.model import filters
from docweir.model.blocks import Value
from docweir.model.chunk_limits import as_string
from docweir.model.policy import DEFAULT_AUDIENCE, DEFAULT_TENANT, Name, Strict, Tenant, Text
from docweir.model.record import digest

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
# A letter of a script that puts spaces between its words.
_LETTER = r"[^\W\d_\u0590-\U0010ffff]"
# Any place that is not in the middle of a number or of such a word.
_EDGE = rf"(?!(?<=\d)[.,]?\d|(?<=\d[.,])\d|(?<={_LETTER}){_LETTER})"


def _validate_with_one_message(value: object, validate: Callable[[object], Value]) -> Value:
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("a known value is text, a number or a list of them") from None


class Caller(Strict):
    tenant: Tenant = Field(description="The caller's tenant.")
    audiences: list[Name] = Field(min_length=1, description="The caller's audiences.")


class Case(Strict):
    name: Text | None = Field(default=None, description="For reports. The question, if not given.")
    question: Text | None = Field(
        default=None, max_length=filters.MAX_QUERY_CHARACTERS, description="What is searched for."
    )
    caller: Caller = Field(
        default=Caller(tenant=DEFAULT_TENANT, audiences=[DEFAULT_AUDIENCE]),
        description="Who asks. By default, tenant `default` with audience `private`.",
    )
    limit: int = Field(default=5, ge=1, le=filters.MAX_RESULTS, description="How many passages count.")
    must_find: list[Text] = Field(default=[], description="Keys that must be among the passages' sources.")
    must_say: list[Text] = Field(
        default=[], description="Whole words that a passage of those sources must contain, in any case and spacing."
    )
    must_not_find: list[Text] = Field(
        default=[],
        description="Keys that the caller must not reach at any rank, through search or straight from the index. It "
        "needs `caller`.",
    )
    fields: dict[Text, dict[Text, Annotated[Value, WrapValidator(_validate_with_one_message)]]] = Field(
        default={},
        description="Known values, by key and field name: a parser's field, or else metadata. Case, spacing, order "
        "and the spelling of a number do not count.",
    )

    @model_validator(mode="after")
    def _check_that_it_can_fail(self) -> Self:
        if not (self.must_find or self.must_not_find or any(self.fields.values())):
            raise ValueError("a case needs must_find, must_not_find or fields")
        if (self.must_find or self.must_not_find) and not self.question:
            raise ValueError("must_find and must_not_find need a question")
        if self.must_say and not self.must_find:
            raise ValueError("must_say needs must_find, to name the sources that say it")
        both = set(self.must_find) & set(self.must_not_find)
        if both:
            raise ValueError(f"{min(both)} is in both must_find and must_not_find")
        if self.must_not_find and "caller" not in self.model_fields_set:
            raise ValueError("must_not_find needs a caller, as in {tenant: acme, audiences: [staff]}")
        return self

    @property
    def id(self) -> str:
        """Return a hash of the case. An edited case gets a new id, and so has no accepted run."""
        return digest(self.model_dump(exclude={"name"}, exclude_defaults=True))

    @property
    def title(self) -> str:
        if self.name:
            return self.name
        if self.question:
            return f"{self.question} ({self.caller.tenant}: {', '.join(self.caller.audiences)})"
        return f"Fields of {', '.join(self.fields)}"

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys([*self.must_find, *self.must_not_find, *self.fields]))


class Golden(Strict):
    format: Literal[1] = Field(default=1, description="The version of this file's format.")
    cases: list[Case] = Field(min_length=1, description="The cases to run.")


def says(text: str, words: str) -> bool:
    """Return whether the text has these whole words: "120 weeks" does not say "20 weeks", nor "unpaid" "paid"."""
    return bool(re.search(_EDGE + re.escape(_folded(words)) + _EDGE, _folded(text)))


def agrees(known: Value, found: list[Value]) -> bool:
    """Return whether the values are the same, apart from case, spacing, order and the spelling of a number.

    "007" agrees with 7 only if a parser has read it as a number.
    """
    are_numbers = all(type(value) in (int, float) for value in found)
    return bool(found) and _comparable([known], are_numbers) == _comparable(found, are_numbers)


def _comparable(values: list[Value], are_numbers: bool) -> set[object]:
    words: list[str] = []
    for value in values:
        items = value if isinstance(value, list) else [value]
        words.extend(as_string(item) for item in items)
    if are_numbers:
        with suppress(ValueError):
            return {float(word) for word in words}
    return {_folded(word) for word in words}


def _folded(text: str) -> str:
    straight = unicodedata.normalize("NFC", text).translate(_STRAIGHT_QUOTES)
    return " ".join(straight.casefold().split())
