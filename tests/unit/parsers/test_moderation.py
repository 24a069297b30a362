"""What BDA's moderation labels do to a picture or a recording."""

import io
import json
from types import SimpleNamespace

import pytest
from PIL import Image
from pydantic import ValidationError

from docweir.errors import UsageError
from docweir.model import moderation, prices
from docweir.model.blocks import Extraction
from docweir.model.parsing import ParseJob
from docweir.model.policy import Collection
from docweir.parsers import jobs, planning
from docweir.parsers.tiff_moderation import MAX_PAGES
from docweir.readers.bda import read_bda
from docweir.readers.media import read_media
from docweir.review import decisions
from docweir.review.service import Decision, ReviewService
from docweir.search.search import Query, search
from tests import world
from tests.media import audio, picture, writing

KEY = "in/a.png"
SCHEMA = json.dumps({"class": "Scanned", "properties": {"total": {}}})


def collection(**keys):
    """A collection that a search with no tenant or audience can see."""
    return world.collection(tenant="default", audience="private", **keys)


def label(category, confidence=0.99, parent=""):
    return {"category": category, "confidence": confidence, "parent_category": parent}


def image_with(*labels):
    image = {"summary": "A scene.", "content_moderation": list(labels)}
    return read_bda([({"metadata": {"semantic_modality": "IMAGE"}, "image": image}, None)])


def code_for(extraction, rules=None):
    held = moderation.judge(extraction, Collection(**collection(moderation=rules or {})).moderation)
    return held and held.code


def upload(aws, *categories, key=KEY, body=None):
    aws.bda.harms = [label(category) for category in categories]
    aws.upload(key, body or picture())
    return settled(aws, key)


def settled(aws, key=KEY):
    aws.drain()
    return aws.document(key)


@pytest.mark.parametrize(
    ("labels", "rules", "code"),
    [
        ([label("Explicit")], {}, "moderation"),
        ([label("Explicit", 0.3)], {}, None),
        ([label("Alcohol")], {}, None),
        ([label("Exposed Male Genitalia")], {"Alcohol": "review"}, "moderation"),
        ([label("Exposed Male Genitalia")], {"explicit": "exclude"}, "moderation-excluded"),
        ([label("Violence"), label("Weapons")], {"Weapons": "index"}, None),
        ([label("Violence"), label("Weapons"), label("Self-Harm")], {"Weapons": "index"}, "moderation"),
        ([label("Weapons")], {"Violence": "exclude", "Weapons": "index"}, None),
        ([label("A new kind")], {}, "moderation"),
        ([label("Cocktails", parent="Alcoholic Beverages")], {}, None),
        ([label("Cocktails", parent="Alcoholic Beverages")], {"Alcohol": "exclude"}, "moderation-excluded"),
        ([label("Explicit")], {"*": "index"}, None),
        ([label("Gambling")], {"*": "exclude", "Alcohol": "index"}, "moderation-excluded"),
    ],
)
def test_the_most_specific_rule_decides_and_the_defaults_cover_the_rest(labels, rules, code):
    assert code_for(image_with(*labels), rules) == code


def test_a_label_keeps_its_parent_categories():
    found = image_with(label("Cocktails", parent="Alcoholic Beverages"))
    assert found.attributes["moderation"] == ["Alcohol", "Alcoholic Beverages", "Cocktails"]


def test_many_labels_fit_the_metadata_and_all_are_still_judged():
    found = image_with(*map(label, moderation.CATEGORIES))
    kept = found.attributes["moderation"]
    assert len(kept) == 10
    assert {"Explicit", "Violence", "Hate Symbols"} <= set(kept)
    assert code_for(found, {"*": "index", "Pills": "exclude"}) == "moderation-excluded"


def test_the_hold_of_a_video_names_the_time_of_the_frame():
    frames = [{"timestamp_millis": 754_000, "content_moderation": [label("Self-Harm", 0.8)]}]
    found = read_bda([({"metadata": {"semantic_modality": "VIDEO"}, "chapters": [{"frames": frames}]}, None)])
    held = moderation.judge(found, {})
    assert "Violence > Graphic Violence > Self-Harm (0.80, at 12:34)" in held.reason
    assert held.weakest == "second 754"


@pytest.mark.parametrize("modality", ["image", "audio", "video"])
def test_harmless_real_replies_are_not_held(shared, modality):
    reply = json.loads((shared / "aws/samples/bda" / modality / "result.json").read_bytes())
    assert code_for(read_bda([(reply, None)])) is None


def test_a_reading_stored_by_the_last_release_is_judged_by_its_attribute():
    assert code_for(Extraction([], attributes={"moderation": ["Explicit Nudity"]})) == "moderation"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"moderation": {"Explict": "exclude"}}, 'Did you mean "Explicit"'),
        ({"moderation": {"Explicit": "exclude"}, "parser": "textract"}, "would have no effect"),
        ({"moderation": {"Explicit": "exclude"}, "native": "bda"}, "would have no effect"),
    ],
)
def test_a_rule_that_could_never_apply_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        Collection(**collection(**keys))


@pytest.mark.slow
def test_by_default_an_explicit_picture_waits_for_a_reviewer_who_can_see_and_approve_it(aws):
    document = upload(aws, "Explicit")
    assert (document.held.code, aws.texts()) == ("moderation", [])
    service = ReviewService(aws.ports, lambda: "tester", lambda step: step(aws.ports))
    view = service.view(*service.queue())
    assert "Explicit (0.99)" in view["reason"]
    assert {"approve", "reject"} <= set(view["can"])
    service.decide(Decision(key=KEY, generation=view["generation"], action="approve"))
    assert settled(aws).state == "live"
    decisions.undo(aws.ports, KEY, "tester")
    assert (settled(aws).held.code, aws.texts()) == ("moderation", [])


@pytest.mark.slow
def test_harmful_speech_holds_a_recording(aws):
    assert upload(aws, "hate_speech", key="in/a.wav", body=audio()).held.code == "moderation"


@pytest.mark.slow
def test_a_new_rule_takes_a_file_down_and_back_without_paying_again(aws):
    upload(aws, "Alcohol")
    assert aws.texts()
    aws.apply(collection(moderation={"Alcohol": "exclude"}))
    assert (settled(aws).held.code, aws.texts()) == ("moderation-excluded", [])
    with pytest.raises(UsageError, match="cannot lift"):
        decisions.approve(aws.ports, KEY, "tester")
    aws.apply(collection())
    assert settled(aws).state == "live"
    assert len(aws.bda.jobs) == 1


@pytest.mark.slow
def test_an_approval_covers_only_the_categories_that_the_reviewer_was_told_of(aws):
    upload(aws, "Alcohol", "Weapons")
    decisions.approve(aws.ports, KEY, "tester")
    aws.apply(collection(sensitivity="secret"))
    assert settled(aws).state == "live"
    assert aws.texts()
    aws.apply(collection(moderation={"Alcohol": "review"}))
    assert (settled(aws).held.code, aws.texts()) == ("moderation", [])


@pytest.mark.slow
def test_a_harmful_update_leaves_the_harmless_version_live(aws):
    upload(aws)
    before = aws.texts()
    assert upload(aws, "Explicit", body=picture((310, 200))).held.code == "moderation"
    assert aws.texts() == before != []


@pytest.mark.slow
def test_a_sidecar_cannot_replace_the_labels(aws):
    aws.write(f"{KEY}.metadata.json", b'{"metadataAttributes": {"moderation": "clean"}}')
    document = upload(aws, "Alcohol")
    hit, *_ = search(aws.ports, Query(text="anything"))
    assert hit.metadata["moderation"] == ["Alcohol"]
    assert any('"moderation" is not used' in note for note in document.content.notes)


@pytest.mark.slow
@pytest.mark.parametrize("parsing", [{"blueprints": ["scan"]}, {"forms": True}, {}])
def test_a_picture_that_is_read_as_a_document_is_moderated_too(aws, parsing):
    aws.bda.takes_pictures_for = "document"
    aws.ports.parsers.engine("bda").blueprints.promote("scan", SCHEMA)
    aws.apply(collection(parsing=parsing))
    assert upload(aws, "Explicit").held.code == "moderation"
    paid = len(aws.bda.jobs)
    aws.apply(collection(parsing=parsing, moderation={"Explicit": "index"}))
    assert settled(aws).wanted.metadata["moderation"] == ["Explicit"]
    assert "Scanned words" in "".join(aws.texts())
    assert len(aws.bda.jobs) == paid


@pytest.mark.slow
def test_a_collection_that_chose_another_parser_sends_nothing_to_bda_and_says_so(aws):
    aws.apply(collection(parser="textract"))
    document = upload(aws, "Explicit")
    assert aws.bda.jobs == []
    assert any("not moderated" in note for note in document.content.notes)


def tiff(*pages):
    pages[0].save(body := io.BytesIO(), "TIFF", save_all=True, append_images=pages[1:])
    return body.getvalue()


def photo(colour="tan"):
    return Image.new("RGB", (300, 200), colour)


def fax():
    return writing().convert("1")


def planned_for(tmp_path, *pages):
    """Return the pages of each moderation job of a TIFF, and the plan's notes."""
    path = tmp_path / "a.tif"
    path.write_bytes(tiff(*pages))
    plan = planning.plan(path, read_media(path), Collection(**collection()))
    return [job.pages for job in plan.jobs if job.parser == "moderation"], plan.notes


@pytest.mark.slow
def test_a_harmful_picture_on_a_later_page_of_a_tiff_holds_it_and_is_named(aws):
    held = upload(aws, "Explicit", key="in/a.tif", body=tiff(fax(), photo())).held
    assert (held.code, held.weakest, aws.texts()) == ("moderation", "page 2", [])
    assert "Explicit (0.99, on page 2)" in held.reason
    [sent] = [Image.open(io.BytesIO(job.body)) for job in aws.bda.jobs if job.key.endswith(".jpeg")]
    assert (sent.format, sent.size) == ("JPEG", photo().size)


@pytest.mark.slow
def test_the_spend_cap_counts_a_tiffs_moderation_before_any_job_starts(aws):
    aws.apply(collection(spend_cap=2 * prices.BDA_PAGE + prices.BDA_IMAGE))
    document = upload(aws, key="in/a.tif", body=tiff(photo(), photo()))
    assert (document.held and document.held.code, aws.bda.jobs) == ("spend-cap", [])


def test_the_labels_of_all_pages_are_kept_each_once():
    replies = iter([image_with(label("Gambling", 0.7)), image_with(label("Gambling")), image_with(label("Alcohol"))])
    parsers = SimpleNamespace(engine=lambda _: SimpleNamespace(read=lambda _: next(replies)))
    done = [ParseJob(parser="moderation", pages=[page]) for page in (1, 2, 3)]
    found = jobs.merged(parsers, Extraction([], pages=3), done, [])
    assert found.attributes["moderation"] == ["Alcohol", "Gambling"]
    assert {harm.name: harm.page for harm in found.harms} == {"Gambling": 2, "Alcohol": 3}
    assert len(found.harms) == 2


def test_a_fax_costs_no_moderation_and_says_so(tmp_path):
    pages, [note] = planned_for(tmp_path, fax(), fax(), fax())
    assert pages == []
    assert "3 of its pages" in note
    assert "not moderated" in note


def test_a_photo_in_a_fax_is_moderated(tmp_path):
    assert planned_for(tmp_path, fax(), photo().convert("1"))[0] == [[2]]


def test_a_long_grey_scan_has_its_darkest_pages_moderated_and_says_so(tmp_path):
    paper = [Image.new("L", (90, 120), 240)] * (MAX_PAGES + 2)
    pages, [note] = planned_for(tmp_path, *paper, photo())
    assert len(pages) == MAX_PAGES
    assert [MAX_PAGES + 3] in pages
    assert "3 of its pages" in note
