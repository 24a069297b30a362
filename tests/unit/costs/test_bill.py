"""The bill of each route, and `docweir estimate`, which prints it."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner
from PIL import Image

from docweir.cli import main
from docweir.costs.bill import Files, bills
from docweir.model.embedding import DEFAULT, MODELS

FILES = Files(count=1000, chunks=60_000, text_bytes=40e6, file_bytes=2e9, reading_usd=3)


def by_route(model=DEFAULT, files=FILES, searches=0):
    return {bill.route: bill for bill in bills(MODELS[model], files, searches)}


@pytest.fixture
def estimate(tmp_path):
    (tmp_path / "a.md").write_text("The supplier keeps the records. " * 2000)
    return lambda *options: CliRunner().invoke(main, ["estimate", str(tmp_path), *options])


def test_a_plain_managed_knowledge_base_bills_the_files_size_and_each_search():
    plain = by_route(searches=50_000)["plain-managed"]
    assert (plain.first_load_usd, plain.monthly_usd) == (0, pytest.approx(2 * 5.023 + 50))


def test_our_managed_route_stores_only_the_text_there():
    assert by_route()["managed"].storage_usd == pytest.approx(0.04 * 5 + 2.12 * 0.023, abs=0.01)


def test_the_first_load_follows_the_models_price():
    extra = by_route("cohere-english")["chunker"].first_load_usd - by_route()["chunker"].first_load_usd
    assert extra == pytest.approx(10 * (0.10 - 0.02), abs=0.01)


def test_only_a_model_that_takes_pictures_bills_them():
    with_pictures = replace(FILES, pictures=10_000)
    extra = by_route("nova-multimodal", with_pictures)["opensearch"].first_load_usd
    assert extra - by_route("nova-multimodal")["opensearch"].first_load_usd == pytest.approx(0.60)


@pytest.mark.parametrize("model", ["titan2-256", "nova-multimodal"])
def test_a_model_that_a_managed_knowledge_base_refuses_has_no_bill_there(model):
    assert "managed" not in by_route(model)


def test_the_command_prints_every_route(estimate):
    lines = estimate("--searches", "1000").stdout.splitlines()
    assert {"chunker", "direct", "managed", "opensearch", "plain-managed"} <= {line.split(" ")[0] for line in lines}


def test_json_keeps_one_line_for_each_file(estimate):
    [file] = map(json.loads, estimate("--json").stdout.splitlines())
    assert {"key", "route", "usd", "monthly_usd"} <= file.keys()


def test_json_totals_are_one_line_for_each_route(estimate):
    found = {line["route"]: line for line in map(json.loads, estimate("--json", "--totals").stdout.splitlines())}
    [file] = map(json.loads, estimate("--json").stdout.splitlines())
    assert found["chunker"]["first_load_usd"] == pytest.approx(file["usd"], rel=0.05)
    assert found["chunker"]["monthly_usd"] < found["managed"]["monthly_usd"] < found["opensearch"]["monthly_usd"]


def test_a_folder_can_stand_for_more_files(estimate):
    def first_load(*options):
        return json.loads(estimate("--json", "--totals", *options).stdout.splitlines()[0])["first_load_usd"]

    assert first_load("--files", "1000") == pytest.approx(1000 * first_load(), rel=0.01)


def test_an_empty_folder_costs_what_the_stack_does(tmp_path):
    result = CliRunner().invoke(main, ["estimate", str(tmp_path), "--files", "10", "--json", "--totals"])
    chunker = json.loads(result.stdout.splitlines()[0])
    assert (chunker["first_load_usd"], chunker["monthly_usd"]) == (0, chunker["stack_usd"])


def test_pictures_are_counted_only_for_a_model_that_takes_them(estimate, tmp_path):
    Image.effect_noise((400, 300), 60).save(tmp_path / "photo.png")

    def pictures(*options):
        return sum(json.loads(line)["pictures"] for line in estimate("--json", *options).stdout.splitlines())

    assert (pictures(), pictures("--embedding-model", "nova-multimodal")) == (0, 1)


def test_a_model_that_the_region_lacks_is_named(estimate):
    assert "cannot use Nova" in estimate("--embedding-model", "nova-multimodal", "--region", "eu-west-1").stderr
