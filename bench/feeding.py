"""Times a file to ranked terms beside scikit-learn, the cost of kept text and of phrases, and a restart."""

import gzip
import statistics
import sys
import tempfile
from pathlib import Path

import harness

RUNS = 5
PEER = """
import json, sys
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
with open(sys.argv[1], encoding="utf-8") as lines:
    counts = CountVectorizer(stop_words="english").fit_transform(json.loads(line)["text"] for line in lines)
TfidfTransformer().fit_transform(counts).sum(axis=0)
"""

Run = list[harness.Usage]


def feed_and_ask(binary: Path, feed: Path, flags: list[str], command: str) -> tuple[Run, float]:
    """Returns the cost of the feed and of the question, and the megabytes that were stored."""
    with tempfile.TemporaryDirectory() as store:
        run = [harness.measure(binary, "feed", feed, "--data", store, *flags), harness.measure(binary, command, "--data", store)]
        return run, harness.folder_megabytes(Path(store))


def row(name: str, runs: list[Run], stored: str = "") -> list[str]:
    seconds = statistics.median(sum(step.seconds for step in run) for run in runs)
    cpu = statistics.median(sum(step.cpu_seconds for step in run) for run in runs)
    peak = max(step.peak_megabytes for run in runs for step in run)
    return [name, f"{seconds:.2f} s", f"{cpu:.2f} s", f"{peak:.0f} MB", stored]


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as file:
        for part in sorted(args.corpora.glob("arxiv/*.jsonl.gz")):
            file.write(gzip.decompress(part.read_bytes()))
        file.flush()
        feed = Path(file.name)
        plain = [feed_and_ask(args.binary, feed, ["--no-keep-text"], "terms") for _ in range(RUNS)]
        text = [feed_and_ask(args.binary, feed, [], "terms") for _ in range(RUNS)]
        phrases = [feed_and_ask(args.binary, feed, ["--no-keep-text", "--phrases"], "phrases") for _ in range(RUNS)]
        peer = [[harness.measure(sys.executable, "-c", PEER, feed)] for _ in range(3)]
    harness.table(
        ["Work", "Time", "CPU", "Peak memory", "Store"],
        [
            row("scikit-learn: CountVectorizer, TfidfTransformer", peer),
            row("`feed`, then `terms`", [run for run, _ in plain]),
            row("`feed` alone", [run[:1] for run, _ in plain], f"{plain[0][1]:.0f} MB"),
            row("`feed`, keeping the text", [run[:1] for run, _ in text], f"{text[0][1]:.0f} MB"),
            row("`terms` alone: a restart to the first answer", [run[1:] for run, _ in plain]),
            row("`feed --phrases`", [run[:1] for run, _ in phrases], f"{phrases[0][1]:.0f} MB"),
            row("`phrases` after a restart", [run[1:] for run, _ in phrases]),
        ],
    )


if __name__ == "__main__":
    main()
