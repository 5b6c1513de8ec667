"""What the benchmarks of LSI and search share: the four judged collections, and stores to ask."""

import http.client
import json
import random
import re
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict
from urllib.parse import urlsplit

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import harness

COLLECTIONS = ("med", "cran", "cacm", "cisi")
RULES = ("pl", "amdl", "pa")
Argument = str | Path | int


class Reply(TypedDict, total=False):
    model_as_of: int
    hits: list[object]
    singular_values: list[float]


class Evaluation(TypedDict):
    map: float
    ndcg_10: float
    p_10: float
    interpolated_precision: list[float]


def plain_words(documents: Iterable[harness.Document]) -> list[harness.Document]:
    """Keeps lower-case words that are not on scikit-learn's stop list, for `--tokenizer whitespace`."""
    return [
        {"id": d["id"], "text": " ".join(w for w in re.findall("[a-z]{2,40}", d["text"].lower()) if w not in ENGLISH_STOP_WORDS)}
        for d in documents
    ]


def first_words(texts: list[str]) -> list[str]:
    """Returns 1,000 queries, each the first eight words of a text."""
    return [" ".join(re.findall("[a-z]+", text.lower())[:8]) for text in random.Random(0).sample(texts, 1000)]


def write(path: Path, documents: Iterable[harness.Document]) -> Path:
    path.write_text("".join(json.dumps(document) + "\n" for document in documents), encoding="utf-8")
    return path


@dataclass(frozen=True)
class Store:
    binary: Path
    folder: Path

    def run(self, *command: Argument) -> harness.Usage:
        return harness.measure(self.binary, *command, "--json", "--data", self.folder / "store")

    def cuts(self, *flags: Argument) -> dict[str, int]:
        reply = json.loads(self.run("dimensions", *flags).output)
        return {rule: reply[rule] for rule in RULES}

    def evaluate(self, queries: Path, judgments: Path, *flags: Argument) -> Evaluation:
        evaluation: Evaluation = json.loads(self.run("eval", "search", queries, judgments, *flags).output)
        return evaluation


@contextmanager
def fed(binary: Path, documents: Iterable[harness.Document], *flags: Argument) -> Iterator[Store]:
    with tempfile.TemporaryDirectory() as folder:
        store = Store(binary, Path(folder))
        store.run("feed", write(store.folder / "documents.jsonl", documents), *flags)
        yield store


@dataclass(frozen=True)
class Service:
    pid: int
    connection: http.client.HTTPConnection

    def ask(self, command: str, query: Mapping[str, object], corpus: str = "default") -> Reply:
        self.connection.request("POST", f"/v1/corpora/{corpus}/{command}", json.dumps(query), {"Content-Type": "application/json"})
        response = self.connection.getresponse()
        reply: Reply = json.loads(response.read())
        if response.status != 200:
            raise RuntimeError(f"{command} {query} gave {reply}")
        return reply

    def time_searches(self, texts: list[str], mode: str) -> list[float]:
        """Returns the milliseconds that each search for ten hits takes, the second time round."""
        milliseconds = []
        for text in 2 * texts:
            began = time.perf_counter()
            reply = self.ask("search", {"text": text, "mode": mode, "top": 10})
            milliseconds.append(1000 * (time.perf_counter() - began))
            if mode != "bm25" and not reply["model_as_of"]:
                raise RuntimeError(f"{mode} search for {text!r} had no model")
        return milliseconds[len(texts) :]

    def cpu_seconds(self) -> float:
        return harness.cpu_seconds(self.pid)


@contextmanager
def served(store: Store) -> Iterator[Service]:
    with harness.serving(store.binary, store.folder / "store") as server:
        yield connect(server)


def connect(server: harness.Server) -> Service:
    return Service(server.pid, http.client.HTTPConnection(urlsplit(server.http_url).netloc))


def collection(corpora: Path, name: str) -> Iterator[harness.Document]:
    return harness.documents([corpora / name / "docs.jsonl.gz"])
