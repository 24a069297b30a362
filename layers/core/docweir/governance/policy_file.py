"""Reads the policy and its golden files from YAML. Each error names the file and the line."""

import re
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from docweir.errors import UsageError
from docweir.governance.golden import Golden
from docweir.model.policy import Policy

Model = TypeVar("Model", bound=BaseModel)

_TAG = "tag:yaml.org,2002:"
_CURLY_QUOTED = re.compile("[“‘„].*[”’“]")


class _Loader(yaml.SafeLoader):
    """Keeps words as typed. YAML's usual loader reads the audience `no` as false, and the tenant `010` as 8."""

    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012

    def compose_scalar_node(self, anchor: Any) -> yaml.ScalarNode:
        """Refuse an escape for a lone surrogate, which cannot be stored as UTF-8."""
        node = super().compose_scalar_node(anchor)
        if re.search("[\ud800-\udfff]", node.value):
            raise yaml.MarkedYAMLError(problem="a \\u code stands for half a character", problem_mark=node.start_mark)
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Refuse two mistakes that YAML would accept silently: a repeated key, and a value in curly quotes."""
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, value in node.value:
            name = str(key.value)
            if name in seen:
                problem = f'"{name}" is given twice (a new entry starts with "- ")'
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            if isinstance(value, yaml.ScalarNode) and not value.style and _CURLY_QUOTED.fullmatch(value.value):
                problem = f"{name}: curly quotes would become part of the value, so use straight quotes"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(name)
        return node


# These are the only unquoted values that are not read as strings.
for _kind, _pattern in {"null": "(~|null|)$", "merge": "<<$", "int": "(0|[1-9][0-9]{0,17})$"}.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(_pattern), None)


def read_policy(path: Path) -> tuple[Policy, dict[str, Golden]]:
    """Return the policy, and the golden files that it names, by those names."""
    policy, root = _read(path, Policy, "collections")
    golden: dict[str, Golden] = {}
    for number, collection in enumerate(policy.collections):
        name = collection.golden
        if not name or name in golden:
            continue
        try:
            golden[name] = read_golden(path.parent / name)
        except UsageError as error:
            line = _line(root, ("collections", number, "golden"))
            raise UsageError(f"{path}:{line}: its golden file cannot be used.\n{error}") from error
    return policy, golden


def read_golden(path: Path) -> Golden:
    """Return the cases of one golden file."""
    golden, _ = _read(path, Golden, "cases")
    return golden


def _read(path: Path, model: type[Model], first_key: str) -> tuple[Model, yaml.Node]:
    """Return the file as a checked model, and its YAML tree, which knows each value's line.

    Raises UsageError for any mistake. The message for an empty file suggests `first_key`.
    """
    try:
        loader = _Loader(path.read_bytes())
        root = loader.get_single_node()
        if root is None:
            raise UsageError(f'{path} is empty. It should start with "{first_key}:".')
        return model.model_validate(loader.construct_document(root)), root
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except yaml.reader.ReaderError as error:
        raise UsageError(f"{path} is not plain UTF-8 text: {error.reason} at position {error.position}.") from error
    except yaml.MarkedYAMLError as error:
        raise UsageError(_explain_syntax(path, error)) from error
    except RecursionError as error:
        raise UsageError(f"{path} is nested too deeply.") from error
    except ValidationError as error:
        problems = (f"{path}:{_line(root, found['loc'])}: {_explain(found)}." for found in error.errors())
        raise UsageError(*problems) from error
    except (ValueError, LookupError, AttributeError) as error:  # PyYAML's ways to refuse a tagged value
        raise UsageError(f"{path} has a value that does not fit its !! tag: {error}.") from error


def _explain_syntax(path: Path, error: yaml.MarkedYAMLError) -> str:
    """Return the message for invalid YAML. It quotes the line, with invisible characters spelled out."""
    mark: Any = error.problem_mark
    message = f"{path}:{mark.line + 1}: {error.problem}."
    lines = mark.buffer.rstrip("\0").splitlines()
    typed = lines[mark.line] if mark.line < len(lines) else ""
    if typed:
        message += f" The line reads {typed[:200]!r}."
    # YAML reports the error some lines after a no-break space, so look at all of the text before it.
    position = mark.buffer.find("\xa0", 0, mark.pointer)
    if position >= 0:
        number = len(mark.buffer[: position + 1].splitlines())
        message += f" Line {number} has a no-break space, which YAML does not count as a space."
    return message


def _line(node: Any, location: tuple[int | str, ...]) -> int:
    """Return the line of the value at this location. If it is missing, return the line of what should contain it."""
    line: int = node.start_mark.line
    for step in location:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            mark = node = node.value[step]
        elif isinstance(node, yaml.MappingNode):
            pairs = [(key, value) for key, value in node.value if key.value == step]
            if not pairs:
                break
            mark, node = pairs[-1]
        else:
            break
        line = mark.start_mark.line
    return line + 1


def _explain(found: ErrorDetails) -> str:
    """Return one of pydantic's errors in the words of the policy file."""
    name = next((step for step in reversed(found["loc"]) if isinstance(step, str)), "file")
    if found["type"] == "missing":
        return f'"{name}" is missing'
    if found["input"] is None:
        return f'"{name}" has no value'
    if found["type"] == "extra_forbidden":
        return f'"{name}" is not a setting'
    if found["type"] == "model_type":
        return f'{name}: expected lines of the form "key: value"'
    if found["type"] == "string_pattern_mismatch" and name == "retention":
        return 'retention: expected "forever" or a number of days, such as "365d"'
    if found["type"] == "string_pattern_mismatch" and name == "freshness":
        return 'freshness: expected minutes, hours or days, such as "15m", "4h" or "1d"'
    if found["type"] == "string_type" and name == "tenant":
        return "tenant: expected one name, since a document has one tenant"
    if found["type"] == "list_type":
        return f"{name}: expected a list, such as [a, b]"
    return f"{name}: {found['msg'].removeprefix('Value error, ')}"
