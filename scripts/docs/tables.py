"""Writes Markdown tables."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [_line(header), "|---" * len(header) + "|"]
    lines.extend(_line(row) for row in rows)
    return "\n".join(lines)


def code_list(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _line(cells: Sequence[str]) -> str:
    escaped = [" ".join(cell.split()).replace("|", r"\|") for cell in cells]
    return f"| {' | '.join(escaped)} |"
