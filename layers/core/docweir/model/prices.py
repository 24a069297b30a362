"""All prices, in US dollars in us-east-1, at the first tier, before tax and the free tier."""

AS_OF = "2026-11"

# Bedrock Data Automation, standard output
BDA_PAGE = 0.010
BDA_IMAGE = 0.003
BDA_MINUTE = {"audio": 0.006, "video": 0.050}
BDA_BLUEPRINT_PAGE = 0.040  # with up to 30 fields
# Textract. Layout and signatures are free beside tables.
TEXTRACT_PAGE = {"tables": 0.015, "forms": 0.050, "queries": 0.015}
MODEL_PAGE = 0.016  # 2,200 tokens in and 1,000 out, at Claude Sonnet's price; the default model costs a fifth
# A million input and output tokens, by a part of the model's id. The last row, Claude Sonnet's price, fits any id.
MODEL_MILLION_TOKENS = {
    "auto": (0.30, 2.50),
    "nova-2-lite": (0.30, 2.50),
    "nova-lite": (0.06, 0.24),
    "nova-pro": (0.80, 3.20),
    "haiku-4-5": (1.10, 5.50),
    "": (2.20, 11.00),
}
BATCH_SHARE = 0.5  # batch inference costs this share of the on-demand price
TOKEN_BYTES = 4
# Titan Text Embeddings V2 and S3 Vectors
EMBEDDING_MILLION_TOKENS = 0.02
VECTORS_GB_WRITTEN = 0.20
VECTORS_GB_MONTH = 0.06
# The other services
LAMBDA_GB_SECOND = 0.0000133334  # arm64
DOCUMENT_PLUMBING = 0.0005  # Lambda, Step Functions, S3 and DynamoDB for one document, as benchmarks/backfill bounds it
PARSER_PLUMBING = 0.0003  # on top of that, for a document that goes to a parser
CHUNK_BYTES, VECTOR_BYTES = 512, 1024 * 4 + 600  # a usual chunk's text; its embedding and metadata


def model_usd(model_id: str, question_bytes: int, attributes: int) -> float:
    """Return the price of asking the model for a document's attributes, at about 20 tokens for each answer."""
    reading, writing = next(price for name, price in MODEL_MILLION_TOKENS.items() if name in model_id)
    return (reading * question_bytes / TOKEN_BYTES + writing * 20 * attributes) / 1e6


def indexing_usd(text_bytes: float) -> float:
    """Return the price of embedding this much text and writing its vectors."""
    written = text_bytes * (1 + VECTOR_BYTES / CHUNK_BYTES) / 1e9
    return text_bytes / TOKEN_BYTES / 1e6 * EMBEDDING_MILLION_TOKENS + written * VECTORS_GB_WRITTEN


def parser_usd(modality: str, pages: int, seconds: float = 0) -> float:
    """Return what BDA charges for these pages, or for a recording of this length. An image counts as a page."""
    if modality in BDA_MINUTE:
        return seconds / 60 * BDA_MINUTE[modality]
    return pages * BDA_PAGE
