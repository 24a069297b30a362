"""The reference of the Python API, from its signatures, docstrings and comments."""

import ast
import inspect
import re
import textwrap
from typing import Any

import docweir
from scripts.docs.tables import table

_FIELD = re.compile(r"^    (?P<name>\w+): (?P<type>[^=#\n]+)(?:=[^#\n]*)?(?:# (?P<comment>.*))?$", re.MULTILINE)
_SERVICES = ("Client", "Reindex")
_METHODS_FOR_DOCWEIR_ITSELF = {"from_ports"}


def reference() -> str:
    calls, results, errors = [], [], []
    for name in docweir.__all__:
        value = getattr(docweir, name)
        if name == "ChunkSettings":
            continue  # its fields are listed with the policy's keys
        if inspect.isfunction(value):
            calls.append(_function(name, value))
        elif name in _SERVICES:
            calls.append(_service(name, value))
        elif issubclass(value, Exception):
            errors.append((f"`{name}`", inspect.getdoc(value) or ""))
        else:
            results.append(_result(name, value))
    all_results = "\n\n\n".join(results)
    sections = [*calls, "### Results", f"```py\n{all_results}\n```", "### Errors", table(("Error", "Meaning"), errors)]
    return "\n\n".join(sections)


def _service(name: str, service: Any) -> str:
    sections = [f"### {name}\n\n```py\n{_signature(name, service.__init__)}\n```\n\n{inspect.getdoc(service)}"]
    for method_name, method in vars(service).items():
        if not method_name.startswith("_") and method_name not in _METHODS_FOR_DOCWEIR_ITSELF:
            sections.append(_function(f"{name}.{method_name}", method, heading="####"))
    return "\n\n".join(sections)


def _function(name: str, function: Any, heading: str = "###") -> str:
    signature = textwrap.fill(_signature(name, function), 110, subsequent_indent="    ")
    return f"{heading} {name}\n\n```py\n{signature}\n```\n\n{inspect.getdoc(function)}"


def _signature(name: str, function: Any) -> str:
    """Return the signature as the source has it, without `self` and the arguments' types."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    if not isinstance(definition, ast.FunctionDef):
        raise TypeError(f"{name} is not a function.")
    for argument in (*definition.args.args, *definition.args.kwonlyargs):
        argument.annotation = None
    arguments = ast.unparse(definition.args).removeprefix("self").removeprefix(", ")
    result = ast.unparse(definition.returns) if definition.returns else "None"
    return f"{name}({arguments})" if result == "None" else f"{name}({arguments}) -> {result}"


def _result(name: str, result_type: type) -> str:
    """Return the class with only its fields and their comments."""
    lines = [f"class {name}:"]
    for field in _FIELD.finditer(inspect.getsource(result_type)):
        comment = f"  # {field['comment']}" if field["comment"] else ""
        lines.append(f"    {field['name']}: {field['type'].strip()}{comment}")
    if len(lines) == 1:
        raise ValueError(f"{name} has no fields. If it has methods for users, add it to _SERVICES.")
    return "\n".join(lines)
