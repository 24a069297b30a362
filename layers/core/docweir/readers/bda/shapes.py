"""The parts of BDA's JSON that we read. Nearly all are optional, because a project chooses what is returned."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, model_validator

from docweir.model.blocks import Box
from docweir.readers.replies import Count, Measure, Rectangle

SERVICE = "Bedrock Data Automation"


class Shape(BaseModel):
    """The base class. A key whose value is null counts as absent."""

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {key: item for key, item in value.items() if item is not None}


class Location(Shape):
    page_index: Count | None = None
    bounding_box: Rectangle | None = None


def _as_list(value: object) -> object:
    return [value] if isinstance(value, dict) else value


class Located(Shape):
    """Something with a place in the document."""

    # Real replies have a list here, and the user guide shows one object.
    locations: Annotated[list[Location], BeforeValidator(_as_list)] = []
    page_index: Count | None = None
    page_indices: list[Count] = []

    @property
    def pages(self) -> list[int]:
        """Return the page numbers, counted from 1."""
        indices = [self.page_index, *self.page_indices, *(place.page_index for place in self.locations)]
        return sorted({index + 1 for index in indices if index is not None})

    @property
    def box(self) -> Box | None:
        return next((place.bounding_box.box for place in self.locations if place.bounding_box), None)


class Representation(Shape):
    text: str = ""
    markdown: str = ""


class Represented(Located):
    """Something that BDA gives as plain text, as Markdown or as both."""

    representation: Representation = Representation()
    summary: str = ""


class Element(Represented):
    """A text, a table or a figure."""

    type: str
    sub_type: str = ""
    title: str = ""
    footers: list[str] = []
    crop_images: list[str] = []


class Statistics(Shape):
    element_count: Count = 0


class Page(Represented):
    statistics: Statistics = Statistics()


class Text(Located):
    """A word or a line."""

    text: str = ""
    confidence: Measure | None = None


class Timed(Shape):
    start_timestamp_millis: Measure | None = None
    end_timestamp_millis: Measure | None = None


class Label(Timed):
    """A moderation label, an IAB category or a logo."""

    category: str = ""
    parent_category: str = ""
    name: str = ""
    confidence: Measure = 1
    moderation_categories: list["Label"] = []


class Speaker(Shape):
    speaker_label: str | None = None


class Speech(Timed):
    text: str = ""
    speaker: Speaker = Speaker()


class Scene(Timed):
    """An image, a recording, a chapter, a topic or a frame."""

    summary: str = ""
    transcript: Represented = Represented()
    timestamp_millis: Measure | None = None
    audio_segments: list[Speech] = []
    frames: list["Scene"] = []
    text_lines: list[Text] = []
    text_words: list[Text] = []
    content_moderation: list[Label] = []
    iab_categories: list[Label] = []
    logos: list[Label] = []


class Facts(Shape):
    """The `metadata` of a standard output."""

    semantic_modality: str
    start_page_index: Count = 0
    end_page_index: Count | None = None
    number_of_pages: Count = 1
    duration_millis: Measure | None = None

    @property
    def pages(self) -> range:
        """Return the segment's page numbers, counted from 1."""
        first = self.start_page_index + 1
        if self.end_page_index is None:
            return range(first, first + self.number_of_pages)
        last = self.end_page_index + 1
        return range(first, last + 1)


class Standard(Shape):
    """The standard output of one segment."""

    metadata: Facts
    document: Represented = Represented()
    pages: list[Page] = []
    elements: list[Element] = []
    text_words: list[Text] = []
    image: Scene = Scene()
    audio: Scene = Scene()
    video: Scene = Scene()
    topics: list[Scene] = []
    chapters: list[Scene] = []
    audio_segments: list[Speech] = []


class Geometry(Shape):
    page: int = -1  # from 1, unlike every other page number of BDA's
    boundingBox: Rectangle | None = None


class Leaf(Shape):
    """One value in `explainability_info`."""

    value: bool | int | float | str = ""
    confidence: Measure
    geometry: list[Geometry] = []


class Blueprint(Shape):
    name: str | None = None
    confidence: Measure | None = None


class Entity(Shape):
    """A thing that a video's blueprint found in a frame."""

    label: str = ""


class CustomFrame(Shape):
    inference_result: dict[str, list[Entity]] = {}


class CustomChapter(Shape):
    inference_result: dict[str, Any] = {}
    frames: list[CustomFrame] = []


class Custom(Shape):
    """The custom output of one segment."""

    inference_result: dict[str, Any] = {}  # a video's blueprint may have fields for its chapters only
    chapters: list[CustomChapter] = []
    explainability_info: list[dict[str, Any]] = []
    matched_blueprint: Blueprint = Blueprint()
    split_document: Located = Located()


class Segment(Shape):
    standard_output_path: str | None = None
    custom_output_path: str | None = None


class Asset(Shape):
    segment_metadata: list[Segment]


class Job(Shape):
    """The file job_metadata.json."""

    output_metadata: list[Asset]
