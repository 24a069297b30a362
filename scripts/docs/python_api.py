"""The reference of the Python API, from its signatures, docstrings and comments."""

import ast
import inspect
import re
import textwrap
from typing import Any

import docweir
from scripts.docs.tables import table

_FIELD = re.compile(r"^    (?P<name>\w+): (?P<type>[^=#\n]+)(?:=[^#\n]*)?(?:# (?P<comment>.*))?$", re.MULTILINE)
_METHODS_FOR_DOCWEIR_ITSELF = {"from_ports"}


def reference() -> str:
    public = {name: getattr(docweir, name) for name in docweir.__all__}
    del public["ChunkSettings"]  # its fields are listed with the policy's keys
    client = public.pop("Client")

    sections = [f"### Client\n\n`{_signature('Client', client.__init__)}`\n\n{inspect.getdoc(client)}"]
    for name, method in vars(client).items():
        if not name.startswith("_") and name not in _METHODS_FOR_DOCWEIR_ITSELF:
            sections.append(_function(f"Client.{name}", method))

    results, errors = [], []
    for name, value in public.items():
        if inspect.isfunction(value):
            sections.append(_function(name, value))
        elif issubclass(value, Exception):
            errors.append((f"`{name}`", inspect.getdoc(value) or ""))
        else:
            results.append(_result(name, value))
    return "\n\n".join([*sections, *results, "### Errors", table(("Error", "Meaning"), errors)])


def _function(name: str, function: Any) -> str:
    signature = textwrap.fill(_signature(name, function), 110, subsequent_indent="    ")
    return f"### {name}\n\n```py\n{signature}\n```\n\n{inspect.getdoc(function)}"


def _signature(name: str, function: Any) -> str:
    """Return the signature as the source has it, without `self` and the arguments' types."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    if not isinstance(definition, ast.FunctionDef):
        raise TypeError(f"{name} is not a function.")
    for argument in (*definition.args.args, *definition.args.kwonlyargs):
        argument.annotation = None
    arguments = ast.unparse(definition.args).removeprefix("self, ")
    result = ast.unparse(definition.returns) if definition.returns else "None"
    return f"{name}({arguments})" if result == "None" else f"{name}({arguments}) -> {result}"


def _result(name: str, result_type: type) -> str:
    fields = _FIELD.finditer(inspect.getsource(result_type))
    rows = [(f"`{field['name']}`", f"`{field['type'].strip()}`", field["comment"] or "") for field in fields]
    return f"### {name}\n\n{table(('Field', 'Type', 'Notes'), rows)}"
