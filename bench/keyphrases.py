"""Scores keyphrases against those of Inspec's indexers, and times predictions with and without them."""

import json
import re
import tempfile
import time
from pathlib import Path
from statistics import mean

import harness
import snowballstemmer

LABELLED = 2000
STEM = snowballstemmer.stemmer("porter").stemWords


def stemmed(phrase: str) -> str:
    return " ".join(STEM(re.findall(r"[^\W_]+", phrase.lower())))


def quality(binary: Path, inspec: Path) -> None:
    parts, rows = [inspec / "dev.jsonl.gz", inspec / "test.jsonl.gz"], []
    with tempfile.TemporaryDirectory() as store:
        harness.measure(binary, "feed", *parts, "--data", store)
        for part in parts:
            answers = harness.measure(binary, "keyphrases", part, "--top", 10, "--json", "--data", store).output.splitlines()
            scores = []
            for document, answer in zip(harness.documents([part]), map(json.loads, answers), strict=True):
                want, got = set(map(stemmed, document["keyphrases"])), {stemmed(p["text"]) for p in answer["keyphrases"]}
                scores.append(2 * len(want & got) / (len(want) + len(got)))
            rows.append([part.name, f"{len(scores):,}", f"{mean(scores):.3f}"])
    harness.table(["Inspec", "Abstracts", "F1@10"], rows)


def predicting(binary: Path, abstracts: list[harness.Document], switch: str) -> list[str]:
    """Lets unlabelled abstracts pile up while predictions are off, and times the scorer's catching up."""
    with tempfile.TemporaryDirectory() as folder:
        store, labelled, arriving = (Path(folder, name) for name in ("store", "labelled.jsonl", "arriving.jsonl"))
        labelled.write_text("\n".join(map(json.dumps, abstracts[:LABELLED])))
        arriving.write_text("\n".join(json.dumps({"id": d["id"], "text": d["text"]}) for d in abstracts[LABELLED:]))

        def run(*command: str | Path) -> str:
            return harness.measure(binary, *command, "--data", store, "--json").output

        run("feed", labelled, "--off", "terms,categories,classifier,dimensions,topics,trends,alerts")
        run("classify", "--text", "This waits for the fit.")
        with harness.serving(binary, store) as server:
            run("predictions")
            run("config", "set", "--off", "predictions")
            run("config", "set", switch, "keyphrases")
            time.sleep(5)  # The scorer hears of the settings.
            run("feed", arriving)
            as_of, cpu = json.loads(run("stats"))["as_of"], harness.cpu_seconds(server.pid)
            run("config", "set", "--on", "predictions")
            while json.loads(run("predictions", "--top", "1"))["as_of"] < as_of:
                pass
            cpu = harness.cpu_seconds(server.pid) - cpu
    return [switch.lstrip("-"), f"{(len(abstracts) - LABELLED) / cpu:,.0f}"]


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    quality(args.binary, args.corpora / "inspec")
    abstracts = list(harness.documents([args.corpora / "arxiv/part-00.jsonl.gz"]))
    harness.table(["Keyphrases", "Predictions per CPU second"], [predicting(args.binary, abstracts, switch) for switch in ("--on", "--off")])


if __name__ == "__main__":
    main()
