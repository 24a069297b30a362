"""Helpers for reading the replies of Bedrock Data Automation (BDA) and of Textract."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic
from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from docweir.errors import Hold
from docweir.model.blocks import Block, Box, Field
from docweir.model.holds import HoldCode

T = TypeVar("T")
# Both services take at most 3,000 pages. The limit keeps a wrong number from starting an endless loop.
Count = Annotated[int, pydantic.Field(ge=0, le=100_000)]
Measure = Annotated[float, pydantic.Field(ge=-1e12, le=1e12)]


class Rectangle(pydantic.BaseModel):
    """A bounding box. BDA writes its keys in lower case, and Textract with a capital."""

    model_config = pydantic.ConfigDict(alias_generator=str.title, populate_by_name=True)

    left: Measure
    top: Measure
    width: Measure
    height: Measure

    @property
    def box(self) -> Box:
        right, bottom = self.left + self.width, self.top + self.height
        return round(self.left, 4), round(self.top, 4), round(right, 4), round(bottom, 4)


def not_a_reply(service: str, problem: str) -> Hold:
    reason = f"This is not a reply of {service}: {problem}."
    return Hold(HoldCode.BAD_REPLY, reason, "Use the JSON as the service wrote it.")


def load(path: Path, service: str) -> Any:
    """Return the JSON of a saved reply. Raises Hold, which names the `service`, if the file is not JSON."""
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise not_a_reply(service, f"{path.name} is not JSON, or is cut short") from None


def checked(shape: TypeAdapter[T], reply: object, service: str) -> T:
    """Validate a reply against its expected shape. Raises Hold if it does not fit."""
    try:
        # Go through JSON, so that whatever passes can also be stored.
        return shape.validate_json(to_json(reply, inf_nan_mode="strings"))
    except PydanticSerializationError:
        raise not_a_reply(service, "it has half a character, or is nested too deeply") from None
    except ValidationError as error:  # its own message would quote the document, and holds are logged
        place = ".".join(map(str, error.errors()[0]["loc"])) or "the top level"
        raise not_a_reply(service, f"{place} is missing, of the wrong type or out of range") from None


def is_repeat(text: str, seen: set[str]) -> bool:
    """Return whether this header or footer was seen before, and add it to `seen`.

    Parsers also label titles and notes as headers and footers, so only a repeat is safe to leave out.
    """
    key = re.sub(r"(?i)\bpage \d+", "", text)
    repeated = key in seen
    seen.add(key)
    return repeated


def field_table(fields: list[Field], caption: str, page: int | None) -> Block:
    """Return the fields that have a value, as a table of names and values."""
    rows = [[field.name, str(field.value)] for field in fields if field.value != ""]
    return Block("table", caption, rows=[["Field", "Value"], *rows], header_rows=1, page=page)
