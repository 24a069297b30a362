import json

import jsonschema
import pytest
import yaml

from docweir.errors import UsageError
from docweir.governance.policy_file import read_golden, read_policy
from scripts.schemas import MODELS, ROOT, schema

POLICY = """\
collections:
  - prefix: hr/
    tenant: acme
    audience: hr
    owner: people-ops@example.com
    purpose: Leave and pay
    trust: reviewed
    retention: forever
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "p.yaml").write_bytes(text.encode(encoding))
        return read_policy(tmp_path / "p.yaml")[0]

    return read


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_policy_saved_on_windows_is_the_same(read, encoding):
    assert read(POLICY.replace("\n", "\r\n"), encoding) == read(POLICY)


@pytest.mark.parametrize("word", ["no", "010", "1.10", "42", "2026-01-01", "12:30"])
def test_names_stay_as_typed(read, word):
    assert read(POLICY.replace("acme", word)).collections[0].tenant == word


def test_collections_can_share_settings(read):
    text = (
        POLICY.replace("- prefix", "- &base\n    prefix")
        + "  - {<<: *base, prefix: it/, chunking: {max_tokens: 300}}\n"
    )
    second = read(text).collections[1]
    assert (second.prefix, second.tenant, second.chunking.max_tokens) == ("it/", "acme", 300)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (POLICY + "    audience: everyone\n", 'p.yaml:9: "audience" is given twice'),
        (POLICY.replace("audience", "audiance"), 'p.yaml:2: "audience" is missing.\n.*p.yaml:4: "audiance" is not a'),
        (POLICY.replace("hr/", "hr"), 'p.yaml:2: prefix: a prefix ends in "/"'),
        (POLICY.replace("acme", ""), 'p.yaml:3: "tenant" has no value'),
        (POLICY.replace("acme", "“acme”"), "p.yaml:3: .*straight quotes"),
        (POLICY.replace("forever", "1 year"), 'p.yaml:8: retention: expected "forever"'),
        (POLICY.replace("    owner", "\towner"), r"p.yaml:5: .* reads '\\towner"),
        (POLICY.replace("acme", "!!python/name:os.getcwd"), "p.yaml:3: "),
        (POLICY + POLICY.partition("\n")[2], 'p.yaml:9: prefix: two collections claim the prefix "hr/"'),
        (POLICY + "owners: [it@example.com]\n", 'p.yaml:5: owner: "people-ops@example.com" is not among'),
        (POLICY + "    rollback_owner: b\nowners: [people-ops@example.com]\n", "p.yaml:9: rollback_owner: "),
        (POLICY.replace("    purpose: Leave and pay\n", ""), 'p.yaml:2: "purpose" is missing'),
        (POLICY.replace("reviewed", "authoritative"), "p.yaml:7: .*needs rollback_owner, freshness, golden"),
        (POLICY + "    on_failed_check: rollback\n", "p.yaml:9: .*names a golden file"),
        (POLICY + "    freshness: an hour\n", "p.yaml:9: freshness: expected minutes"),
        (POLICY + "    golden: typo.yaml\n", "p.yaml:9: its golden file .*\nCannot read .*typo.yaml"),
        (POLICY.replace("acme", "docweir-drill"), "p.yaml:3: .*is reserved"),
        (POLICY.replace("hr/", ".docweir-drill/open/x/"), "p.yaml:2: .*is reserved"),
        ("# nothing\n", "is empty"),
        ("[" * 5000, "nested too deeply"),
    ],
    ids=range(20),
)
def test_a_mistake_is_named_with_its_line(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("{question: q}", "needs must_find, must_not_find or fields"),
        ("{must_not_find: [a]}", "need a question"),
        ("{question: q, must_find: a}", "must_find: expected a list"),
        ("{question: q, must_find: [a], must_not_find: [a]}", "a is in both"),
        ("{question: q, must_not_find: [a], must_say: [b]}", "must_say needs must_find"),
        ("{question: q, must_find: [a], caller: {tenant: acme}}", '"audiences" is missing'),
        ("{fields: {a: {total: {net: 1}}}}", "total: a known value is"),
    ],
)
def test_a_golden_case_that_could_not_work_is_named_with_its_line(tmp_path, case, message):
    (tmp_path / "g.yaml").write_text(f"cases:\n  - {case}\n")
    with pytest.raises(UsageError, match=f"g.yaml:2: .*{message}"):
        read_golden(tmp_path / "g.yaml")


@pytest.mark.parametrize(("name", "example"), [("policy", "docweir"), ("golden", "golden")])
def test_the_published_schema_is_current_and_fits_the_example(name, example):
    published = (ROOT / f"schemas/{name}.schema.json").read_text()
    assert published == schema(MODELS[name]), "Run `python -m scripts.schemas`."
    document = yaml.safe_load((ROOT / f"examples/{example}.yaml").read_text())
    jsonschema.validate(document, json.loads(published))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document | {"typo": 1}, json.loads(published))


@pytest.mark.parametrize(("line", "cause"), [("spend_cap: inf", "9: spend_cap"), ("spend_cap: !!int a", "tag")])
def test_a_value_that_could_not_be_stored_is_refused(read, line, cause):
    with pytest.raises(UsageError, match=cause):
        read(f"{POLICY}    {line}\n")


def test_a_no_break_space_is_named_where_it_stands(read):
    with pytest.raises(UsageError, match="Line 2 has a no-break space"):
        read(POLICY.replace("prefix: ", "prefix:\xa0"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (POLICY.replace("acme", r'"\ud800"'), "half a character"),
        (POLICY.replace("acme", "[acme, rival]"), "a document has one tenant"),
        ("collections:\n  - hr/\n", 'lines of the form "key: value"'),
    ],
    ids=["lone surrogate", "two tenants", "no keys"],
)
def test_a_rare_mistake_is_explained(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(text)
