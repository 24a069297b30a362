"""Each embedding model has its own range of scores. Neither the order of hits nor `relevant` may depend on it."""

from dataclasses import replace

import pytest

from docweir.search.search import Query, search

FILES = {
    "leave.md": "Staff get 25 days of annual leave.",
    "laptops.md": "Report a stolen laptop to the help desk at once.",
    "hotels.md": "A hotel may cost up to 180 euros a night.",
    "trains.md": "Trains are booked in second class.",
    "comets.md": "When will the office be open again?",
}
QUESTIONS = ["How many days of annual leave?", "sourdough starter", "to the desk at once a muffin scone bagel waffle"]
SCALES = {
    "narrow and high": lambda score: 0.8 + score / 10,
    "wide and negative": lambda score: 4 * score - 3,
    "as OpenSearch turns a distance into a score": lambda score: 1 / (3 - 2 * score),
}


@pytest.mark.parametrize("scale", SCALES)
def test_the_hits_are_the_same_on_another_scale(local, monkeypatch, scale):
    for name, text in FILES.items():
        local.upload(f"in/{name}", text)
    local.drain()

    def answers():
        hits = [search(local.ports, Query(text=question)) for question in QUESTIONS]
        return [[(hit.key, hit.relevant) for hit in some] for some in hits]

    before = answers()
    assert [any(relevant for _, relevant in hits) for hits in before[:2]] == [True, False]
    index = type(local.ports.knowledge_base)
    retrieve = index.retrieve

    def rescaled(*arguments):
        return [replace(each, score=SCALES[scale](each.score)) for each in retrieve(*arguments)]

    monkeypatch.setattr(index, "retrieve", rescaled)
    assert answers() == before
