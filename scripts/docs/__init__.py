"""Generates the parts of the docs that come from the code. A test fails when one of them is out of date.

A generated part stands between the lines `<!-- generated: NAME -->` and `<!-- end -->`.
"""

import re
from collections.abc import Callable

from scripts import bill, diagram, regions
from scripts.docs import commands, holds, keys, limits, python_api, stack

PART = re.compile(r"(<!-- generated: (?P<name>[a-z-]+) -->\n).*?(<!-- end -->)", re.DOTALL)

GENERATORS: dict[str, Callable[[], str]] = {
    "bill-example": bill.bill_example,
    "commands": commands.reference,
    "embedding-models": stack.embedding_models,
    "golden-keys": keys.golden_keys,
    "hold-codes": holds.hold_codes,
    "limits": limits.limits,
    "outputs": stack.outputs,
    "parameters": stack.parameters,
    "policy-keys": keys.policy_keys,
    "python-api": python_api.reference,
    "regions": regions.docs_table,
    "state-diagrams": diagram.state_diagrams,
}


def regenerated(page: str) -> str:
    """Return the page with each generated part written anew."""
    return PART.sub(lambda part: f"{part[1]}{GENERATORS[part['name']]()}\n{part[3]}", page)
