"""Times filtered lists, timelines and contrasts on the arXiv abstracts, warm and over HTTP."""

import random
import re
import time
from collections.abc import Mapping, Sequence
from datetime import date, timedelta

import harness
import retrieval

Request = Mapping[str, object]


def latencies(service: retrieval.Service, command: str, requests: Sequence[Request]) -> tuple[str, str, str]:
    """Returns the median, the 99th percentile and the service's mean CPU in milliseconds, after a pass that warms it."""
    for request in requests:
        service.ask(command, request)
    took, cpu_before = [], service.cpu_seconds()
    for request in requests:
        began = time.perf_counter()
        service.ask(command, request)
        took.append(1000 * (time.perf_counter() - began))
    cpu = 1000 * (service.cpu_seconds() - cpu_before) / len(requests)
    took.sort()
    return f"{took[len(took) // 2]:.1f}", f"{took[len(took) * 99 // 100]:.1f}", f"{cpu:.1f}"


def day_of(document: harness.Document) -> Request:
    day = date.fromisoformat(document["time"][:10])
    return {"since": str(day), "until": str(day + timedelta(days=1))}


def random_filter(rng: random.Random, document: harness.Document) -> Request:
    """Draws its words by their frequency in the text, so most are common ones, which cost most."""
    words = retrieval.plain_words([document])[0]["text"].split()
    a, b, c = (rng.choice([word for word in words if len(word) > 5] or ["theorem"]) for _ in range(3))
    label = document["labels"][0]
    return {"where": rng.choice((f"{a} {b}", f"({a} OR {b}) -{c}", f"label:{label}", f"{a} -label:{label}", f"{a[:4]}*"))}


def random_phrase(rng: random.Random, document: harness.Document) -> Request:
    pairs = re.findall(r"\b[a-z]{6,} [a-z]{6,}\b", document["text"])
    return {"where": '"' + rng.choice(pairs or ["neural network"]) + '"'}


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--requests", type=int, default=500, help="how many of each kind")
    args, rng = parser.parse_args(), random.Random(0)
    documents = list(harness.documents(sorted((args.corpora / "arxiv").glob("part-*.jsonl.gz"))))
    tenth, sample = len(documents) // 10, rng.sample(documents, args.requests)
    filters = [random_filter(rng, document) for document in sample]
    starts = [rng.randrange(len(documents) - tenth) for _ in sample]
    tenths = [{"since": documents[start]["time"], "until": documents[start + tenth]["time"]} for start in starts]
    days = sorted({document["time"] for document in documents})
    last_days = [document for document in documents if document["time"] >= days[-len(days) // 10]]
    one_day = [day_of(document) for document in rng.choices(last_days, k=args.requests)]
    trials: list[tuple[list[harness.Document], list[tuple[str, str, Sequence[Request]]]]] = [
        (
            documents,
            [
                ("A list, by words, prefixes and labels", "search", filters),
                ("A list, by a quoted phrase", "search", [random_phrase(rng, document) for document in sample]),
                ("A timeline of days", "timeline", filters),
                ("A contrast of a tenth of the corpus", "contrast", tenths),
                (f"A list of one day in {len(days)}", "search", one_day),
            ],
        ),
        (last_days, [(f"The same, with only the last {len({d['time'] for d in last_days})} days stored", "search", one_day)]),
    ]
    rows = []
    for stored, kinds in trials:
        with retrieval.fed(args.binary, stored) as store:
            with retrieval.served(store) as service:
                harness.wait_until_idle(service.pid)
                rows += [(name, *latencies(service, command, requests)) for name, command, requests in kinds]
    harness.table(("Warm request", "Median, ms", "99th percentile, ms", "Mean CPU, ms"), rows)


if __name__ == "__main__":
    main()
