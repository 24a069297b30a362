"""What BDA's moderation labels do to a picture or a recording."""

import json

import pytest
from pydantic import ValidationError

from docweir.errors import UsageError
from docweir.model import moderation
from docweir.model.blocks import Extraction
from docweir.model.policy import Collection
from docweir.readers.bda import read_bda
from docweir.review import decisions
from docweir.review.service import Decision, ReviewService
from docweir.search.search import Query, search
from tests import world
from tests.media import audio, picture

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
