"""The table of hold codes, from model/holds.py."""

from docweir.model.holds import HoldCode, Trait
from scripts.docs.tables import table

_COMMANDS = {Trait.RETRY: "`retry`", Trait.REVIEW: "`review`", Trait.APPROVE: "`review` (approve only)"}


def hold_codes() -> str:
    rows = []
    for code in sorted(HoldCode):
        commands = [command for trait, command in _COMMANDS.items() if trait in code.traits]
        rows.append((f"`{code}`", code.cause, code.repair, ", ".join(commands)))
    return table(("Code", "Cause", "Repair", "Commands that accept it"), rows)
