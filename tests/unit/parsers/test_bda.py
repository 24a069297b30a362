import json
import re
from collections import Counter

import pytest

from docweir.errors import Hold
from docweir.model.gate import GateSettings, decide
from docweir.readers.bda import read_bda, read_bda_reply


def element(markdown, sub_type="PARAGRAPH", **more):
    return {"type": "TEXT", "sub_type": sub_type, "representation": {"markdown": markdown}} | more


def segment(first, last, **more):
    return {"metadata": {"semantic_modality": "DOCUMENT", "start_page_index": first, "end_page_index": last}} | more


def sample(shared, name):
    return read_bda_reply(shared / "aws/samples/bda" / name)


def test_elements_find_their_page_with_boxes_on_or_off():
    place = {"page_index": 2, "bounding_box": {"left": 0.1, "top": 0.2, "width": 0.3, "height": 0.4}}
    elements = [element("**one**", page_indices=[0]), element("two"), element("three", locations=place)]
    reply = segment(0, 2, elements=elements, pages=[{"statistics": {"element_count": 1}}] * 3)
    blocks = read_bda([(reply, None)]).blocks
    assert [(block.page, block.text) for block in blocks] == [(1, "one"), (2, "two"), (3, "three")]
    assert blocks[2].box == (0.1, 0.2, 0.4, 0.6)


def test_a_running_header_is_kept_once_and_page_numbers_never():
    elements = [element("# Acme", "HEADER"), element("7", "PAGE_NUMBER"), element("# Acme", "HEADER")]
    blocks = read_bda([(segment(0, 1, elements=elements), None)]).blocks
    assert [(block.kind, block.text) for block in blocks] == [("paragraph", "Acme")]


def test_word_scores_are_judged_and_line_scores_ignored():
    def outcome(confidence):
        words = [{"text": "word", "confidence": confidence, "page_index": 0}]
        reply = segment(0, 0, elements=[element("word")], text_words=words, text_lines=[{"confidence": 0.01}])
        return decide(read_bda([(reply, None)]), GateSettings()).outcome

    assert (outcome(0.99), outcome(0.4)) == ("auto_index", "reject")


def test_pages_between_segments_are_unread():
    pages = [{"representation": {"markdown": "text"}}]
    assert read_bda([(segment(0, 0, pages=pages), None), (segment(3, 3, pages=pages), None)]).unread_pages == [2, 3]


def test_a_field_may_be_named_confidence_and_have_no_place():
    leaf = {"confidence": 0.9, "value": "high", "geometry": [{"page": -1}]}
    custom = {"inference_result": {"a": {"confidence": "high"}}, "explainability_info": [{"a": {"confidence": leaf}}]}
    [field] = read_bda([(None, custom)]).parts[0].fields
    assert (field.name, field.value, field.confidence, field.page) == ("a.confidence", "high", 0.9, None)


def test_an_images_likely_harm_becomes_an_attribute():
    harms = [{"category": "Alcohol", "confidence": 0.97}, {"category": "Violence", "confidence": 0.1}]
    image = {"summary": "A bar.", "content_moderation": harms}
    found = read_bda([({"metadata": {"semantic_modality": "IMAGE"}, "image": image}, None)])
    assert (found.attributes, decide(found, GateSettings()).band) == ({"moderation": ["Alcohol"]}, "unscored")


def video_with(chapter):
    return read_bda([({"metadata": {"semantic_modality": "VIDEO"}, "chapters": [chapter]}, None)])


def test_only_likely_harm_becomes_an_attribute():
    categories = [{"category": "profanity", "confidence": 0.9}, {"category": "insult", "confidence": 0.2}]
    found = video_with({"content_moderation": [{"moderation_categories": categories}]})
    assert found.attributes == {"moderation": ["profanity"]}


def test_only_the_commonest_logos_are_kept():
    found = video_with({"frames": [{"logos": [{"name": name} for name in "abcdefgg"]}]})
    assert found.attributes == {"logos": list("abcdg")}
    assert "7 values of logos" in found.notes[0]


def test_a_video_with_labels_but_no_text_is_empty():
    found = video_with({"frames": [{"logos": [{"name": "a"}]}]})
    assert decide(found, GateSettings()).code == "empty"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("%PDF-1.7", "not JSON"),
        ('{"Blocks": []}', "no standard output"),
        ('{"metadata": {"semantic_modality": 3}}', "metadata.semantic_modality"),
        ('{"output_metadata": [{"segment_metadata": [{"standard_output_path": "s3://b/../x"}]}]}', "lacks result.json"),
    ],
)
def test_anything_else_is_held_with_its_cause(tmp_path, content, cause):
    (tmp_path / "reply.json").write_text(content)
    with pytest.raises(Hold, match=cause):
        read_bda_reply(tmp_path / "reply.json")


def test_every_real_reply_is_read_and_passes_the_gate(shared):
    replies = [path for path in (shared / "aws/samples/bda").rglob("*.json") if path.parent.name != "blueprints"]
    assert len(replies) >= 36
    assert {decide(read_bda_reply(path), GateSettings()).outcome for path in replies} == {"auto_index"}


def words(text):
    return Counter(re.findall(r"[^\W_]+", text))


def test_a_real_packet_keeps_each_pages_words_on_that_page(shared):
    found = sample(shared, "split-packet/job_metadata.json")
    for path in (shared / "aws/samples/bda/split-packet").glob("0/standard_output/*/result.json"):
        reply = json.loads(path.read_bytes())
        furniture = [e for e in reply["elements"] if e.get("sub_type") in ("HEADER", "FOOTER", "PAGE_NUMBER")]
        spared = words(" ".join(e["representation"]["markdown"] for e in furniture))
        for page in reply["pages"]:
            blocks = [block for block in found.blocks if block.page == page["page_index"] + 1]
            ours = words(" ".join(text for b in blocks for text in [b.text, *map(" ".join, b.rows or [])]))
            assert not words(re.sub(r"!\[.*?\)", "", page["representation"]["markdown"])) - ours - spared
    assert (found.pages, len(found.parts), found.parts[-1].document_type) == (22, 13, None)
    amount = next(field for field in found.parts[7].fields if field.name == "dollar_amount")
    assert (amount.value, amount.page, found.parts[7].pages) == (291.9, 17, [17])


def test_a_real_document_has_its_tables_figures_and_summary(shared):
    found = sample(shared, "document-full/result.json")
    kinds = Counter(block.kind for block in found.blocks)
    assert (found.title, kinds["table"], kinds["figure"]) == ("Monthly Treasury Statement", 8, 10)
    chart = next(block for block in found.blocks if block.text.startswith("Figure 3."))
    assert (chart.page, chart.crop[:5]) == (6, "s3://")
    assert "532.0" not in chart.text  # a number that BDA made up
    assert found.blocks[-1].text.startswith("This is the Monthly Treasury Statement")


def test_a_real_call_has_chapters_speakers_and_times(shared):
    found = sample(shared, "audio/result.json")
    speech = [block for block in found.blocks if block.kind == "utterance"]
    assert (len(speech), speech[0].speaker, speech[0].start_seconds, found.seconds) == (51, "spk_1", 1.62, 273.16)
    assert found.blocks[found.blocks.index(speech[1]) - 2].text == "Chapter 2"
    assert not found.attributes


def test_a_real_video_gives_the_text_on_its_screen(shared):
    video = sample(shared, "video/result.json")
    assert [block.start_seconds for block in video.blocks if "Bedrock\nData Automation" in block.text] == [0.5]


def test_a_real_image_gives_its_text_and_logos(shared):
    image = sample(shared, "image/job_metadata.json")
    assert (image.attributes["logos"], image.blocks[1].text) == (["amazon"], "Find more suitcases on Amazon.com")
