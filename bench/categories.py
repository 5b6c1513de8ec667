"""Measures every classifier's accuracy on five collections, beside scikit-learn's LinearSVC, and then `auto` on short texts and with few labels."""

import json
import random
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import harness
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC


@dataclass(frozen=True)
class Collection:
    name: str
    prefix: str
    language: str = "en"

    def path(self, corpora: Path, split: str) -> Path:
        return corpora / f"{self.prefix}{split}.jsonl.gz"


COLLECTIONS = (
    Collection("20 Newsgroups", "20news/"),
    Collection("R8", "reuters/r8-"),
    Collection("R52", "reuters/r52-"),
    Collection("ModApte", "reuters/"),
    Collection("livedoor", "ja/", "ja"),
)
SHORT = (Collection("Banking77", "banking77/"), Collection("TREC-6", "trec6/"), Collection("AG News", "agnews/"))


class Method(TypedDict, total=False):
    method: str
    smoothing: str
    micro_f1: float


class Report(TypedDict):
    micro_f1: float
    macro_f1: float
    calibration_error: float
    methods: list[Method]


def evaluate(binary: Path, train: Path, test: Path, feed_flags: tuple[str, ...] = (), eval_flags: tuple[str, ...] = ()) -> Report:
    with tempfile.TemporaryDirectory() as store:
        harness.measure(binary, "feed", train, *feed_flags, "--data", store)
        run = harness.measure(binary, "eval", "categories", test, *eval_flags, "--json", "--data", store)
    report: Report = json.loads(run.output)
    return report


def with_few_labels(binary: Path, train: Path, test: Path, feed_unlabelled: bool) -> str:
    """Returns the mean accuracy over three draws of five labelled documents a category."""
    total = 0.0
    for seed in range(3):
        documents, seen = list(harness.documents([train])), Counter[str]()
        random.Random(seed).shuffle(documents)
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
            for d in documents:
                seen[d["labels"][0]] += 1
                if (kept := seen[d["labels"][0]] <= 5) or feed_unlabelled:
                    print(json.dumps({"id": d["id"], "text": d["text"], "labels": d["labels"] if kept else []}), file=file)
            file.flush()
            total += evaluate(binary, Path(file.name), test)["micro_f1"]
    return f"{total / 3:.3f}"


def short_texts(binary: Path, corpora: Path, collection: Collection) -> list[str]:
    train, test = collection.path(corpora, "train"), collection.path(corpora, "test")
    whole, counts = evaluate(binary, train, test), evaluate(binary, train, test, ("--no-keep-text",))
    figures = (whole["micro_f1"], whole["calibration_error"], counts["micro_f1"])
    return [collection.name, *(f"{x:.3f}" for x in figures), *(with_few_labels(binary, train, test, others) for others in (False, True))]


def linear_svc(corpora: Path, collection: Collection) -> float:
    """Returns micro-F1 at the default cost, on log tf-idf of words, or of character pairs for Japanese."""
    train, test = (list(harness.documents([collection.path(corpora, split)])) for split in ("train", "test"))
    if collection.language == "ja":
        vectorizer = TfidfVectorizer(sublinear_tf=True, analyzer="char", ngram_range=(2, 2))
    else:
        vectorizer = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    known = vectorizer.fit_transform(d["text"] for d in train)
    unknown = vectorizer.transform(d["text"] for d in test)
    if all(len(d["labels"]) == 1 for d in train):
        predicted = LinearSVC(random_state=0).fit(known, [d["labels"][0] for d in train]).predict(unknown)
        return float(f1_score([d["labels"][0] for d in test], predicted, average="micro"))
    sets = MultiLabelBinarizer()
    model = OneVsRestClassifier(LinearSVC(random_state=0)).fit(known, sets.fit_transform(d["labels"] for d in train))
    return float(f1_score(sets.transform(d["labels"] for d in test), model.predict(unknown), average="micro"))


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    reports = [
        evaluate(args.binary, c.path(args.corpora, "train"), c.path(args.corpora, "test"), ("--language", c.language), ("--compare",)) for c in COLLECTIONS
    ]
    rows = [
        [f"`{methods[0]['method']}` {methods[0].get('smoothing', '')}".strip(), *(f"{m['micro_f1']:.4f}" for m in methods)]
        for methods in zip(*(report["methods"] for report in reports))
    ]
    rows.append(["scikit-learn LinearSVC", *(f"{linear_svc(args.corpora, c):.4f}" for c in COLLECTIONS)])
    rows.append(["`auto`, macro-F1", *(f"{report['macro_f1']:.4f}" for report in reports)])
    rows.append(["`auto`, calibration error", *(f"{report['calibration_error']:.4f}" for report in reports)])
    harness.table(["Method", *(collection.name for collection in COLLECTIONS)], rows)
    harness.table(
        ["Collection", "All labels", "Calibration error", "With `--no-keep-text`", "5 labels a category", "The same, and the rest unlabelled"],
        [short_texts(args.binary, args.corpora, collection) for collection in (*SHORT, COLLECTIONS[0])],
    )


if __name__ == "__main__":
    main()
