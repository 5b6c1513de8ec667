"""Measures every classifier's accuracy on five collections, beside scikit-learn's LinearSVC."""

import json
import tempfile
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


class Method(TypedDict, total=False):
    method: str
    smoothing: str
    micro_f1: float


class Report(TypedDict):
    macro_f1: float
    calibration_error: float
    methods: list[Method]


def evaluate(binary: Path, corpora: Path, collection: Collection) -> Report:
    with tempfile.TemporaryDirectory() as store:
        harness.measure(binary, "feed", collection.path(corpora, "train"), "--language", collection.language, "--no-keep-text", "--data", store)
        run = harness.measure(binary, "eval", "categories", collection.path(corpora, "test"), "--compare", "--json", "--data", store)
    report: Report = json.loads(run.output)
    return report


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
    reports = [evaluate(args.binary, args.corpora, collection) for collection in COLLECTIONS]
    rows = [
        [f"`{methods[0]['method']}` {methods[0].get('smoothing', '')}".strip(), *(f"{m['micro_f1']:.4f}" for m in methods)]
        for methods in zip(*(report["methods"] for report in reports))
    ]
    rows.append(["scikit-learn LinearSVC", *(f"{linear_svc(args.corpora, c):.4f}" for c in COLLECTIONS)])
    rows.append(["`auto`, macro-F1", *(f"{report['macro_f1']:.4f}" for report in reports)])
    rows.append(["`auto`, calibration error", *(f"{report['calibration_error']:.4f}" for report in reports)])
    harness.table(["Method", *(collection.name for collection in COLLECTIONS)], rows)


if __name__ == "__main__":
    main()
