"""Compare chunkers by the share of labelled evidence in the first 1,024 returned tokens.

    pip install -r benchmarks/requirements.txt
    python benchmarks/retrieval.py SETS [CHUNKER...] [--model NAME] [--chart FILE.svg]

Chunks are ranked over the whole set: by vector (dense), and by reciprocal rank fusion with BM25 (hybrid). They are
returned in order until the budget is spent. Prefixes count, and each chunk costs 10 more tokens for its citation.
`evidence.py` decides which words a chunk returns. "In one document" ranks only the right document's chunks, for the
bare question. The peers run with their own defaults. The results are in docs/explanation/figures.md.

SETS is a folder of sets. Each has `documents/` (Markdown or text, in UTF-8) and `questions.jsonl`. In a line of that
file, `start` counts characters, and `bare_question` is optional:

    {"question": "When is rent due?", "evidence": [{"document": "lease.txt", "start": 1041, "text": "on the first"}]}

These changes to the chunker scored no better: a sentence of overlap, keeping long sections or tables whole, a whole
long title as the prefix, the prefix at the end, and merging larger scraps.
"""

import argparse
import hashlib
import json
import sqlite3
import tempfile
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from html import escape
from pathlib import Path
from statistics import fmean
from typing import Any

import bm25s
import numpy as np
import Stemmer
from chunkers import chunks_of, spans, tokens
from evidence import Source, words_of
from numpy.typing import NDArray

from docweir.local.embedder import DEFAULT_MODEL, OnnxEmbedder

BUDGET = 1024
LABEL_TOKENS = 10  # what a citation adds to each returned chunk
FUSION_OFFSET = 60
CHUNKERS = ["docweir", "docling-128", "semchunk-128", "langchain-300", "chonkie-300", "default-300", "fixed-300"]

Embed = Callable[[list[str]], NDArray[np.float32]]


def cached_embedder(model: str, cache: Path) -> Embed:
    embedder, database = OnnxEmbedder(model), sqlite3.connect(cache, timeout=60)
    database.execute("create table if not exists vectors (key blob primary key, vector blob)")

    def embed(texts: list[str]) -> NDArray[np.float32]:
        keys = [hashlib.sha256(f"{model}\0{text}".encode()).digest() for text in texts]
        known = {key: database.execute("select vector from vectors where key = ?", [key]).fetchone() for key in keys}
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if not known[key]}:
            made = dict(zip(missing, map(np.ndarray.tobytes, embedder.embed(list(missing.values()))), strict=True))
            with database:
                database.executemany("insert or ignore into vectors values (?, ?)", made.items())
            known |= {key: (vector,) for key, vector in made.items()}
        vectors = np.array([np.frombuffer(known[key][0], np.float32) for key in keys])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    return embed


def rankings(texts: list[str], queries: list[str], embed: Embed) -> dict[str, NDArray[np.intp]]:
    """For each query, the chunks' numbers, best first."""
    options = {"stopwords": "en", "stemmer": Stemmer.Stemmer("english"), "return_ids": False, "show_progress": False}
    keywords = bm25s.BM25()
    keywords.index(bm25s.tokenize(texts, **options), show_progress=False)
    by_keyword = np.array([keywords.get_scores(terms or [""]) for terms in bm25s.tokenize(queries, **options)])
    orders = [np.argsort(-scores, kind="stable") for scores in (embed(queries) @ embed(texts).T, by_keyword)]
    fused = sum(1 / (FUSION_OFFSET + 1 + np.argsort(order)) for order in orders)
    return {"dense": orders[0], "hybrid": np.argsort(-fused, kind="stable")}


def score_set(folder: Path, chunker: str, embed: Embed) -> dict[str, float]:
    files = sorted((folder / "documents").iterdir())
    texts = {file.name: file.read_bytes().decode() for file in files}
    sources = {name: Source(text) for name, text in texts.items()}
    questions = [json.loads(line) for line in (folder / "questions.jsonl").read_bytes().splitlines() if line.strip()]
    chunks = chunks_of(chunker, files)
    sizes, depths = [], []  # of each chunk: its tokens, and how many of them it takes to return each word
    for name, text in chunks:
        starts, words = [start for start, _ in spans(text)], words_of(text)
        held = sources[name].returned_by([word for word, _ in words])
        sizes.append(len(starts))
        depths.append({(name, place): bisect_left(starts, words[at][1]) for place, at in held.items()})

    def recall(question: dict[str, Any], order: NDArray[np.intp], inside: bool) -> float:
        wanted = {}  # each word, and the places that can stand for it
        for span in question["evidence"]:
            name = span["document"]
            places = sources[name].positions(span["start"], span["start"] + len(span["text"]))
            shifts = sources[name].repeats(places)
            wanted |= {(name, place): [(name, place + shift) for shift in shifts] for place in places}
        right, found, left = {span["document"] for span in question["evidence"]}, set(), BUDGET
        for number in (number for number in order if not inside or chunks[number][0] in right):
            if (left := left - LABEL_TOKENS) <= 0:
                break
            found |= {word for word, at in wanted.items() if any(depths[number].get(p, BUDGET) <= left for p in at)}
            left -= sizes[number]
        return 100 * len(found) / max(len(wanted), 1)

    scores = {"index": sum(sizes) / sum(map(tokens, texts.values()))}
    for inside in (False, True):
        queries = [(inside and each.get("bare_question")) or each["question"] for each in questions]
        for retriever, orders in rankings([text for _, text in chunks], queries, embed).items():
            recalls = (recall(question, order, inside) for question, order in zip(questions, orders, strict=True))
            scores[f"{retriever} in one document" if inside else retriever] = fmean(recalls)
    return scores


def chart(rows: dict[str, dict[str, float]]) -> str:
    """Two bars for each chunker, from zero, as SVG."""
    colours, parts = {"hybrid": "#1f5fa8", "dense": "#e08a1e"}, []
    for row, (name, scores) in enumerate(rows.items()):
        parts.append(f'<text x="112" y="{row * 44 + 58}" text-anchor="end">{escape(name)}</text>')
        for bar, (retriever, colour) in enumerate(colours.items()):
            top, width = row * 44 + 38 + bar * 16, round(scores[retriever] * 5)
            parts.append(f'<rect x="120" y="{top}" width="{width}" height="14" fill="{colour}"/>')
            label = f"{scores[retriever]:.1f} {'' if row else retriever}".strip()
            parts.append(f'<text x="{width + 126}" y="{top + 12}">{label}</text>')
    size = f'width="660" height="{len(rows) * 44 + 40}"'
    title = f'<text x="120" y="22" font-weight="bold">Evidence found in the first {BUDGET:,} tokens (%)</text>'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', title, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, help="a folder of sets, each with documents/ and questions.jsonl")
    parser.add_argument("chunkers", nargs="*", default=CHUNKERS)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "docweir-benchmark.sqlite"))
    parser.add_argument("--chart", type=Path)
    arguments = parser.parse_args()
    folders = sorted(path.parent for path in arguments.sets.glob("*/questions.jsonl"))
    if not folders:
        parser.error(f"no folder in {arguments.sets} has a questions.jsonl")
    embed = cached_embedder(arguments.model, arguments.cache)
    rows: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for chunker in arguments.chunkers:
        by_set = {folder.name: score_set(folder, chunker, embed) for folder in folders}
        row = rows[chunker]
        for column in ("dense", "hybrid", "dense in one document", "hybrid in one document", "index"):
            row[column] = fmean(scores[column] for scores in by_set.values())
        row |= {f"hybrid: {name}": scores["hybrid"] for name, scores in by_set.items()}
        if len(rows) == 1:
            print(f"| chunker | {' | '.join(row)} |\n|{'---|' * (len(row) + 1)}")
        cells = (f"{value:.{2 if column == 'index' else 1}f}" for column, value in row.items())
        print(f"| {chunker} | {' | '.join(cells)} |", flush=True)
    if arguments.chart:
        arguments.chart.write_text(chart(rows))


if __name__ == "__main__":
    main()
