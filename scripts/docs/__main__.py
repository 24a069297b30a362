"""`make docs`: writes the generated parts of every page."""

from scripts.docs import regenerated
from scripts.toolchain import ROOT

for path in (ROOT / "docs").rglob("*.md"):
    path.write_text(regenerated(path.read_text(encoding="utf-8")), encoding="utf-8")
