"""What the benchmarks of LSI and search share: the four judged collections, and stores to ask."""

import http.client
import json
import re
import tempfile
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

    def cpu_seconds(self) -> float:
        return harness.cpu_seconds(self.pid)


@contextmanager
def served(store: Store) -> Iterator[Service]:
    with harness.serving(store.binary, store.folder / "store") as server:
        yield Service(server.pid, http.client.HTTPConnection(urlsplit(server.http_url).netloc))


def collection(corpora: Path, name: str) -> Iterator[harness.Document]:
    return harness.documents([corpora / name / "docs.jsonl.gz"])
