"""Nova Multimodal Embeddings for the Bedrock double. A picture's vector is that of the names of its colours.

So a picture lies close to a like picture, and to words that name its colours. It says nothing about Nova's quality.
"""

import base64
import io

from PIL import Image

from tests.doubles.originals import MAX_IMAGE_BYTES, Ignored
from tests.doubles.server import invalid

NOVA = "amazon.nova-2-multimodal-embeddings-v1:0"
_MARK = "<<>>"  # it has no letters, so it is no part of the vector
_COLOURS = ("black", "blue", "green", "cyan", "red", "magenta", "yellow", "white")


def is_look(text):
    return text.startswith(_MARK)


def of_file(body, model):
    """Return the words for an image file in a data source."""
    if model != NOVA or len(body) > MAX_IMAGE_BYTES or Image.open(io.BytesIO(body)).format not in ("JPEG", "PNG"):
        raise Ignored("their file format was not supported")
    return _words(body)


def of_query(query, model):
    """Return the words for the image in a retrieval's query."""
    if model != NOVA:
        raise invalid("The embedding model of this knowledge base does not support image queries.")
    if query.get("type") != "IMAGE" or "text" in query:
        raise invalid("An image query must have the type IMAGE, and no text.")
    body = base64.b64decode(query["image"]["inlineContent"])
    if Image.open(io.BytesIO(body)).format.lower() != query["image"]["format"]:
        raise invalid("The image does not have the given format.")
    return _words(body)


def _words(body):
    pixels = Image.open(io.BytesIO(body)).convert("RGB").resize((8, 8)).tobytes()
    names = []
    for at in range(0, len(pixels), 3):
        red, green, blue = (level > 127 for level in pixels[at : at + 3])
        names.append(_COLOURS[4 * red + 2 * green + blue])
    return " ".join([_MARK, *names])
