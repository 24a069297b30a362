"""The table of hold codes, from model/holds.py."""

from docweir.model.holds import HoldCode
from scripts.docs.tables import table


def hold_codes() -> str:
    """Return the table. Codes with the same repair stand together, and the repair is written once."""
    codes_by_repair: dict[str, list[HoldCode]] = {}
    for code in sorted(HoldCode):
        codes_by_repair.setdefault(code.repair, []).append(code)
    rows = []
    for repair, (first, *others) in codes_by_repair.items():
        rows.append((f"`{first}`", first.cause, repair))
        rows.extend((f"`{code}`", code.cause, "The same.") for code in others)
    return table(("Code", "Cause", "Repair"), rows)
