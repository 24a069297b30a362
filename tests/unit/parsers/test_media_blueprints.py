"""Blueprints for pictures, audio and video, with the examples that the project ships."""

import json
from dataclasses import replace

import pytest

from docweir.errors import Misconfigured, Retry, UsageError
from docweir.governance import blueprints
from docweir.model.blocks import Extraction, HardPage
from docweir.model.policy import Collection
from docweir.model.regions import BdaQuotas
from docweir.parsers import preflight
from docweir.parsers.laptop import media as laptop
from docweir.parsers.stack import trials
from docweir.readers.bda import read_bda
from docweir.readers.media import Probe
from scripts.toolchain import ROOT
from tests.media import audio, pdf, picture, video
from tests.world import collection

EXAMPLES = {
    "image": ("site-photo", "in/a.png", picture),
    "audio": ("support-call", "in/a.wav", audio),
    "video": ("training-video", "in/a.mp4", video),
}
ALL = {f"{modality}_blueprint": name for modality, (name, _, _) in EXAMPLES.items()}


def example(name):
    return blueprints.read_blueprint(ROOT / f"blueprints/{name}.json")


def upload(aws, modality, promote=None, **keys):
    name, key, make = EXAMPLES[modality]
    for each in promote or [name]:
        blueprints.promote(aws.ports, example(each))
    aws.apply(collection(**{"parsing": ALL} | keys))
    aws.upload(key, make())
    aws.read()
    return aws.document(key)


@pytest.mark.parametrize(
    ("modality", "field", "value"),
    [
        ("image", "setting", "indoors"),
        ("audio", "reason", "fault"),
        ("video", "level", "beginner"),
        ("video", "step", "step"),
        ("video", "tools", "tools"),
    ],
)
def test_one_job_gives_a_files_text_and_its_blueprints_fields(aws, modality, field, value):
    document = upload(aws, modality, field_metadata={"found": field})
    assert document.wanted.metadata["found"] == value
    assert len(aws.bda.jobs) == 1


def test_a_required_field_that_a_recording_lacks_holds_it(aws):
    document = upload(aws, "audio", gate={"required_fields": {"support-call": ["account_number"]}})
    assert document.held.code == "missing-field"


def test_a_picture_gets_its_blueprint_beside_the_blueprints_for_documents(aws):
    parsing = ALL | {"blueprints": ["invoice"]}
    document = upload(aws, "image", ["invoice", "site-photo"], parsing=parsing, field_metadata={"found": "setting"})
    assert document.wanted.metadata["found"] == "indoors"
    assert len(aws.bda.jobs) == 2


@pytest.mark.parametrize("parser", ["auto", "textract"])
def test_the_job_of_a_pictures_blueprint_also_moderates_it(aws, parser):
    aws.bda.harms = [{"category": "Explicit", "confidence": 0.99}]
    assert upload(aws, "image", parser=parser).held.code == "moderation"
    assert len(aws.bda.jobs) == 1


def test_a_recording_says_that_it_got_none_of_its_collections_blueprints(aws):
    document = upload(aws, "audio", parsing={"blueprints": ["invoice"]})
    assert any("Set `parsing.audio_blueprint`" in note for note in document.content.notes)


def test_on_a_laptop_a_recording_says_that_blueprints_need_a_stack(local, monkeypatch):
    monkeypatch.setattr(laptop, "installed", lambda: True)
    plan = local.ports.parsers.plan(None, Extraction([], modality="audio"), Collection(**collection(parsing=ALL)))
    assert plan.notes == ["It gave no fields, because blueprints run only on a stack."]


def test_a_new_blueprint_for_video_does_not_pay_again_for_audio_or_documents(aws):
    aws.upload("in/scan.pdf", pdf(501))
    upload(aws, "audio")
    aws.apply(collection(parsing=ALL | {"video_blueprint": "another"}))
    aws.read()
    assert len(aws.bda.jobs) == 2


def test_a_blueprint_that_the_policy_names_for_another_modality_is_refused_before_a_job(aws):
    with pytest.raises(Misconfigured, match="modality document, but the policy names it for audio"):
        upload(aws, "audio", ["invoice"], parsing={"audio_blueprint": "invoice"})
    assert aws.bda.jobs == []


def test_a_blueprints_modality_cannot_change(aws):
    blueprints.promote(aws.ports, example("support-call"))
    with pytest.raises(UsageError, match="cannot change that to video"):
        blueprints.promote(aws.ports, example("training-video")._replace(name="support-call"))


def test_bda_gets_the_modality_as_the_type_and_not_in_the_schema(aws):
    blueprints.promote(aws.ports, example("support-call"))
    [stored] = aws.bda.blueprints.values()
    assert stored["type"] == "AUDIO"
    assert "modality" not in json.loads(stored["LIVE"])


def test_a_videos_schema_without_its_modality_is_refused(tmp_path):
    (tmp_path / "a.json").write_text(example("training-video").schema)
    with pytest.raises(UsageError, match='needs "modality": "video"'):
        blueprints.read_blueprint(tmp_path / "a.json")


def trial_of(aws, tmp_path, blueprint, sample_modality):
    _, key, make = EXAMPLES[sample_modality]
    path = tmp_path / key.removeprefix("in/")
    path.write_bytes(make())
    return blueprints.Trial.plan(aws.ports, example(blueprint), blueprints.read_samples([path]), max_usd=1)


@pytest.mark.parametrize(("modality", "field"), [("image", "setting"), ("audio", "reason"), ("video", "step[1]")])
def test_a_trial_shows_the_fields_of_a_picture_or_a_recording(aws, tmp_path, modality, field):
    trial = trial_of(aws, tmp_path, EXAMPLES[modality][0], modality)
    assert field in [row.field for row in trial.run()]


def test_a_trial_names_a_sample_whose_job_failed(aws, tmp_path):
    aws.bda.on_start = lambda job: aws.bda.finish(job, "ClientError", "The file is corrupt")
    trial = trial_of(aws, tmp_path, "support-call", "audio")
    assert list(trial.run()) == []
    assert "The file is corrupt" in trial.failures[0]


def test_a_trial_that_never_gets_a_slot_gives_up(aws, tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(trials, "TIMEOUT_SECONDS", 0.1)
    trial = trial_of(aws, tmp_path, "support-call", "audio")
    trial.bda = replace(trial.bda, quotas=BdaQuotas(audio=0))
    with pytest.raises(Retry, match="had not read the sample"):
        list(trial.run())


def test_a_trial_pays_nothing_for_a_sample_of_another_modality(aws, tmp_path):
    trial = trial_of(aws, tmp_path, "training-video", "audio")
    assert trial.jobs == []
    assert "Try a video." in trial.failures[0]


@pytest.mark.parametrize(
    ("ours", "probe", "usd"),
    [
        (Extraction([], modality="image", pages=1, hard_pages=[HardPage(1, "scan")]), Probe("image", "png", 1), 0.005),
        (Extraction([], modality="audio"), Probe("audio", "wav", seconds=600), 0.09),
        (Extraction([], modality="video"), Probe("video", "mp4", seconds=600), 0.84),
    ],
)
def test_a_job_with_a_blueprint_has_the_price_of_custom_output(ours, probe, usd):
    [job] = preflight.plan(ours, probe.format, probe, Collection(**collection(parsing=ALL))).jobs
    assert job.usd == pytest.approx(usd)


def test_real_replies_for_a_recording_give_its_speech_and_its_fields(shared):
    folder = shared / "aws/samples/bda/audio"
    replies = [json.loads((folder / name).read_bytes()) for name in ("result.json", "custom_output.json")]
    extraction = read_bda([replies])
    assert any(block.kind == "utterance" for block in extraction.blocks)
    assert {field.name: field.value for field in extraction.parts[0].fields}["issue_resolution"] is True
