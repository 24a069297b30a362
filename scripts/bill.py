"""The worked example of the docs: `python -m scripts.bill`. `make docs` writes it into the page on costs."""

from docweir.costs.bill import Files, bills
from docweir.model import prices
from docweir.model.embedding import DEFAULT, MODELS

FILES = 10_000
SEARCHES = 50_000
# Each file.
PAGES = 10
MEGABYTES = 1
PAGE_BYTES = 3000  # of text
PAGE_CHUNKS = 6
SCANNED_SHARE = 0.1  # of the files, whose pages all go to Data Automation


def example_files() -> Files:
    scans = FILES * SCANNED_SHARE
    parser_usd = scans * (PAGES * prices.BDA_PAGE + prices.PARSER_PLUMBING)
    return Files(
        count=FILES,
        chunks=FILES * PAGES * PAGE_CHUNKS,
        text_bytes=FILES * PAGES * PAGE_BYTES,
        file_bytes=FILES * MEGABYTES * 1e6,
        reading_usd=FILES * prices.DOCUMENT_PLUMBING + parser_usd,
    )


def bill_example() -> str:
    """Return the example's assumptions and its table, in Markdown."""
    model = MODELS[DEFAULT]
    lines = [
        f"{FILES:,} files of {PAGES} pages and {MEGABYTES} MB each, {SCANNED_SHARE:.0%} of them scans, with "
        f"{SEARCHES:,} searches a month.",
        f"The model is {model.title}, and the prices are us-east-1's of {prices.AS_OF}.",
        "",
        "| Route | Parameters | First load | A month | Stack | Storage | Searches |",
        "|---|---|---:|---:|---:|---:|---:|",
    ]
    for bill in bills(model, example_files(), SEARCHES):
        cells = " | ".join(f"${usd:,.2f}" for usd in bill.columns)
        lines.append(f"| `{bill.route}` | {bill.how} | {cells} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(bill_example())
