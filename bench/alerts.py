"""Counts the alerts that Reuters-21578 gives, with its real times and with them shuffled."""

import json
import random
import tempfile
from pathlib import Path
from typing import TypedDict

import harness

SENSITIVITIES = ("low", "medium", "high")
SHUFFLES = 5


class Alert(TypedDict):
    time: str
    display: str


def histories(binary: Path, stories: list[harness.Document]) -> list[list[Alert]]:
    """Feeds the stories to a new store, and returns their alerts at each sensitivity."""
    with tempfile.TemporaryDirectory() as folder:
        feed, store = Path(folder, "feed.jsonl"), ("--data", Path(folder, "store"))
        feed.write_text("".join(json.dumps(story) + "\n" for story in stories), encoding="utf-8")
        harness.measure(binary, "feed", feed, *store)
        runs = [harness.measure(binary, "trends", "--history", "--sensitivity", s, "--json", *store) for s in SENSITIVITIES]
    return [json.loads(run.output)["alerts"] for run in runs]


def shuffled(stories: list[harness.Document], seed: int) -> list[harness.Document]:
    times = [story["time"] for story in stories]
    random.Random(seed).shuffle(times)
    return [{**story, "time": time} for story, time in zip(stories, times)]


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    stories = list(harness.documents([args.corpora / "reuters/all.jsonl.gz"]))
    real = histories(args.binary, stories)
    by_chance = [histories(args.binary, shuffled(stories, seed)) for seed in range(SHUFFLES)]
    harness.table(
        ("Sensitivity", "Alerts, real times", "First alert for `crash`", f"Alerts in each of {SHUFFLES} shuffles"),
        (
            (
                sensitivity,
                f"{len(real[i]):,}",
                next((alert["time"] for alert in real[i] if alert["display"].lower() == "crash"), "none"),
                ", ".join(str(len(shuffle[i])) for shuffle in by_chance),
            )
            for i, sensitivity in enumerate(SENSITIVITIES)
        ),
    )


if __name__ == "__main__":
    main()
