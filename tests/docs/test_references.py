"""Whatever names a page, a heading, a make target or a stack parameter names one that exists."""

import re

import pytest

from scripts.docs import stack
from tests.examples import PAGES, ROOT, blocks, headings

LINKING = [*PAGES.values(), ROOT / "CHANGELOG.md", *ROOT.glob("examples/*/README.md")]
CODE = ("layers/core/**/*.py", "functions/*/*.py", "scripts/**/*.py", "template.yaml", "templates/*", "examples/*.yaml")


@pytest.mark.parametrize("page", LINKING, ids=lambda path: str(path.relative_to(ROOT)))
def test_each_link_leads_to_a_file_and_its_heading(page):
    broken = []
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        if not path.exists() or (anchor and anchor not in [each for each, _, _ in headings(path.read_text())]):
            broken.append(f"{target}#{anchor}")
    assert not broken


def test_each_page_that_the_code_names_exists():
    named = set()
    for pattern in CODE:
        for path in ROOT.glob(pattern):
            named.update(re.findall(r"\bdocs/[\w/-]+\.md", path.read_text()))
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_readme_lists_every_page():
    linked = set(re.findall(r"\]\((docs/[^)#]+\.md)\)", PAGES["README.md"].read_text()))
    assert linked == {path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md")}


@pytest.mark.parametrize("page", PAGES)
def test_each_make_target_exists(page):
    targets = re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text())
    shown = re.findall(r"(?m)^make ([a-z-]+)", "".join(blocks(page, "sh")))
    assert {*shown, *re.findall(r"`make ([a-z-]+)", PAGES[page].read_text())} <= set(targets)


@pytest.mark.parametrize("page", PAGES)
def test_each_parameter_of_a_deploy_exists(page):
    template = "examples/chunker-only/template.yaml" if page == "chunker-alone.md" else "template.yaml"
    for line in re.findall(r"sam deploy .*", "".join(blocks(page, "sh"))):
        assert set(re.findall(r" (\w+)=", line)) <= set(stack.read_template(template)["Parameters"])
