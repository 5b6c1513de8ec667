"""Times feeding and fitting 20 Newsgroups against scikit-learn, and then classifying it on one core."""

import os
import tempfile
import time
from pathlib import Path

import harness
import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

# The test set is classified this many times over, so that starting the program counts for little.
PASSES = 4


def fit_scikit_learn(train: Path) -> Pipeline:
    documents = list(harness.documents([train]))
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True), CalibratedClassifierCV(LinearSVC(), cv=3))
    return model.fit([d["text"] for d in documents], np.array([d["labels"][0] for d in documents]))


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    train, tests = args.corpora / "20news/train.jsonl.gz", [args.corpora / "20news/test.jsonl.gz"] * PASSES
    one_core = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    with tempfile.TemporaryDirectory() as store:
        feed = harness.measure(args.binary, "feed", train, "--no-keep-text", "--data", store)
        fit = harness.measure(args.binary, "classify", "--text", "The first answer waits for the fit.", "--data", store)
        answers = harness.measure(*one_core, args.binary, "classify", *tests, "--top", 1, "--json", "--data", store)
    count = answers.output.count("\n")

    began, cpu_began = time.perf_counter(), time.process_time()
    model = fit_scikit_learn(train)
    fitted, cpu_fitted = time.perf_counter(), time.process_time()
    model.predict_proba([d["text"] for d in harness.documents(tests)])
    ended, cpu_ended = time.perf_counter(), time.process_time()

    def row(name: str, fitting: float, fitting_cpu: float, answering: float, answering_cpu: float) -> list[str]:
        return [name, f"{fitting:.1f}", f"{fitting_cpu:.1f}", f"{count / answering:,.0f}", f"{count / answering_cpu:,.0f}"]

    harness.table(
        ["", "Read and fit, s", "CPU s", "Documents classified a second, one core", "per CPU second"],
        [
            row("fqstream `auto`", feed.seconds + fit.seconds, feed.cpu_seconds + fit.cpu_seconds, answers.seconds, answers.cpu_seconds),
            row("scikit-learn", fitted - began, cpu_fitted - cpu_began, ended - fitted, cpu_ended - cpu_fitted),
        ],
    )


if __name__ == "__main__":
    main()
