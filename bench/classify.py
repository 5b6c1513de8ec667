"""Times reading and fitting a long and a short collection against scikit-learn and fastText, and then classifying them on one core."""

import json
import os
import re
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import harness
import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

# The test set is classified this many times over, so that starting a program counts for little.
PASSES = 4
ONE_CORE = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))


@dataclass(frozen=True)
class Outcome:
    fit_seconds: float
    fit_cpu_seconds: float
    answer_seconds: float
    answer_cpu_seconds: float
    predicted: list[str]


def fqstream(binary: Path, train: Path, tests: list[Path]) -> Outcome:
    with tempfile.TemporaryDirectory() as store:
        feed = harness.measure(binary, "feed", train, "--data", store)
        fit = harness.measure(binary, "classify", "--text", "The first answer waits for the fit.", "--data", store)
        answers = harness.measure(*ONE_CORE, binary, "classify", *tests, "--top", 1, "--json", "--data", store)
    predicted = [json.loads(line)["predicted"][0] for line in answers.output.split("\n") if line]
    return Outcome(feed.seconds + fit.seconds, feed.cpu_seconds + fit.cpu_seconds, answers.seconds, answers.cpu_seconds, predicted)


def scikit_learn(train: Path, tests: list[Path], short: bool) -> Outcome:
    """Short texts get word pairs and runs of characters too, as they do from `auto`."""
    began, cpu_began = time.perf_counter(), time.process_time()
    features = TfidfVectorizer(sublinear_tf=True)
    if short:
        features = make_union(TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2)), TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=(2, 5)))
    documents = list(harness.documents([train]))
    model = make_pipeline(features, CalibratedClassifierCV(LinearSVC(random_state=0), cv=3))
    model.fit([d["text"] for d in documents], np.array([d["labels"][0] for d in documents]))
    fitted, cpu_fitted = time.perf_counter(), time.process_time()
    predicted = list(model.predict([d["text"] for d in harness.documents(tests)]))
    return Outcome(fitted - began, cpu_fitted - cpu_began, time.perf_counter() - fitted, time.process_time() - cpu_fitted, predicted)


def fasttext(train: Path, tests: list[Path]) -> Outcome:
    """The texts are split into lower-case words beforehand, which is not timed."""

    def words(document: harness.Document) -> str:
        return " ".join(re.findall(r"[^\W_]+", document["text"].lower()))

    with tempfile.TemporaryDirectory() as folder:
        known, unknown, model = Path(folder, "train"), Path(folder, "test"), Path(folder, "model")
        lines = [f"__label__{d['labels'][0]} {words(d)}\n" for d in harness.documents([train])]
        known.write_text("".join(np.random.default_rng(0).permutation(np.array(lines, dtype=object))), encoding="utf-8")
        unknown.write_text("".join(f"{words(d)}\n" for d in harness.documents(tests)), encoding="utf-8")
        settings = ("-epoch", 25, "-lr", 1, "-wordNgrams", 2, "-bucket", 200_000, "-thread", len(os.sched_getaffinity(0)), "-verbose", 0)
        fit = harness.measure("fasttext", "supervised", "-input", known, "-output", model, *settings)
        answers = harness.measure(*ONE_CORE, "fasttext", "predict", f"{model}.bin", unknown)
    predicted = [line.removeprefix("__label__") for line in answers.output.splitlines()]
    return Outcome(fit.seconds, fit.cpu_seconds, answers.seconds, answers.cpu_seconds, predicted)


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    for name, folder, short in (("20 Newsgroups", "20news", False), ("Banking77", "banking77", True)):
        train, tests = args.corpora / folder / "train.jsonl.gz", [args.corpora / folder / "test.jsonl.gz"] * PASSES
        truth = np.array([d["labels"][0] for d in harness.documents(tests)])
        outcomes = {"fqstream `auto`": fqstream(args.binary, train, tests), "scikit-learn": scikit_learn(train, tests, short), "fastText": fasttext(train, tests)}
        harness.table(
            [name, "Accuracy", "Read and fit, s", "CPU s", "Documents classified a second, one core", "per CPU second"],
            [
                [
                    peer,
                    f"{np.mean(truth == np.array(o.predicted)):.3f}",
                    f"{o.fit_seconds:.1f}",
                    f"{o.fit_cpu_seconds:.1f}",
                    f"{len(truth) / o.answer_seconds:,.0f}",
                    f"{len(truth) / o.answer_cpu_seconds:,.0f}",
                ]
                for peer, o in outcomes.items()
            ],
        )


if __name__ == "__main__":
    main()
