"""The stack's parameters and outputs, from template.yaml, and its embedding models."""

from typing import Any

import yaml

from docweir.model.embedding import MODELS
from scripts.docs.tables import code_list, table
from scripts.toolchain import ROOT


def parameters() -> str:
    rows = []
    for name, parameter in read_template()["Parameters"].items():
        default = f"`{parameter['Default']}`" if parameter["Default"] else ""
        meaning = parameter["Description"].replace("<", r"\<")
        rows.append((f"`{name}`", default, f"{meaning} {_allowed(parameter)}"))
    return table(("Parameter", "Default", "Meaning"), rows)


def outputs() -> str:
    """Return the outputs that have a description. The others are for `docweir --stack`."""
    described = {name: output for name, output in read_template()["Outputs"].items() if "Description" in output}
    return table(("Output", "Meaning"), [(f"`{name}`", output["Description"]) for name, output in described.items()])


def embedding_models() -> str:
    rows = []
    for name, model in MODELS.items():
        numbers = (f"{model.dimensions:,}", f"{model.max_tokens:,}", f"{model.million_tokens_usd:g}")
        rows.append((f"`{name}`", model.title, *numbers))
    return table(("Value", "Model", "Dimensions", "Tokens in one chunk", "$ for a million tokens"), rows)


def read_template(name: str = "template.yaml") -> Any:
    # BaseLoader reads every value as a string, and ignores CloudFormation's tags.
    return yaml.load((ROOT / name).read_text(encoding="utf-8"), yaml.BaseLoader)


def _allowed(parameter: dict[str, Any]) -> str:
    if "AllowedValues" in parameter:
        return f"One of {code_list(value for value in parameter['AllowedValues'] if value)}."
    if "MinValue" in parameter and "MaxValue" in parameter:
        return f"From {parameter['MinValue']} to {parameter['MaxValue']}."
    return ""
