"""The keys of the policy and of a golden file, from their JSON Schemas."""

import json
from typing import Any

from pydantic import BaseModel

from docweir.governance.golden import Golden
from docweir.model.policy import Policy
from scripts.docs.tables import code_list, table

Schema = dict[str, Any]


def policy_keys() -> str:
    return _tables(Policy)


def golden_keys() -> str:
    return _tables(Golden)


def _tables(model: type[BaseModel]) -> str:
    schema = model.model_json_schema()
    return "\n\n".join(_describe(schema, schema["$defs"], "At the top of the file"))


def _describe(schema: Schema, definitions: dict[str, Schema], title: str) -> list[str]:
    """Return the table of one group of keys, and then those of the groups inside it."""
    rows, inner = [], []
    for name, key in schema["properties"].items():
        if "description" not in key:
            raise ValueError(f"Give {schema['title']}.{name} a Field(description=...). The docs are made from it.")
        group = _group(key, definitions)
        default = "" if group else _default(key)
        if name in schema.get("required", []):
            default = "required"
        rows.append((f"`{name}`", default, f"{key['description']} {_allowed(key)}"))
        if group:
            inner += _describe(group, definitions, _title(name, key))
    return [f"**{title}**", table(("Key", "Default", "Meaning"), rows), *inner]


def _forms(key: Schema) -> list[Schema]:
    """Return the forms that a value can take, such as a string and null."""
    forms: list[Schema] = key.get("anyOf", [key])
    return forms


def _group(key: Schema, definitions: dict[str, Schema]) -> Schema | None:
    """Return the keys that this key's value has, or that each of its entries has."""
    for form in _forms(key):
        entries = [form.get("items"), form.get("additionalProperties"), *form.get("patternProperties", {}).values()]
        for candidate in (form, *entries):
            if isinstance(candidate, dict) and "$ref" in candidate:
                definition = definitions[candidate["$ref"].removeprefix("#/$defs/")]
                return definition if "properties" in definition else None
    return None


def _title(name: str, key: Schema) -> str:
    has_entries = key.get("type") in ("array", "object")
    return f"In each entry of `{name}`" if has_entries else f"Under `{name}`"


def _default(key: Schema) -> str:
    default = key.get("default")
    if default in (None, "", [], {}):
        return ""
    return f"`{default}`" if isinstance(default, str) else f"`{json.dumps(default)}`"


def _allowed(key: Schema) -> str:
    for form in _forms(key):
        most_entries = form.get("maxItems") or form.get("maxProperties")
        if "enum" in form:
            return f"One of {code_list(form['enum'])}."
        if "minimum" in form and "maximum" in form:
            return f"From {form['minimum']:,} to {form['maximum']:,}."
        if most_entries:
            return f"At most {most_entries}."
    return ""
