"""Measures a service with every job on as its corpus grows tenfold, under a window, and with very short documents."""

import json
import os
import random
import re
import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import harness

ROUNDS = 10
EDITS = 40_000
# At the larger size about one round in thirty rewrites the whole term table. Fewer rounds would miss it or overweigh it.
EDIT_ROUNDS = 40
# A large heap is collected about every other round, so one round alone is either too cheap or too dear.
AVERAGED_ROUNDS = 4
# Longer than the aggregator keeps replaced objects for slow readers.
SETTLE_SECONDS = 20
# The store rises and falls between rewrites, so its size at one moment says little.
ROUNDS_PER_SIZE = 8


@dataclass(frozen=True)
class Abstract:
    text: str
    labels: list[str]


@dataclass(frozen=True)
class Cost:
    """The microseconds of time, and of the service's and the client's CPU, that a line took."""

    time: float
    cpu: float

    def __str__(self) -> str:
        return f"{self.time:.1f} ({self.cpu:.1f})"


def mean_and_slowest(costs: list[Cost]) -> list[str]:
    mean = Cost(statistics.fmean(cost.time for cost in costs), statistics.fmean(cost.cpu for cost in costs))
    return [str(mean), str(max(costs, key=lambda cost: cost.time))]


@dataclass(frozen=True)
class Size:
    """What a service holds, and in megabytes its peak memory so far, its stored counts and its disk."""

    documents: int
    terms: int
    peak_memory: float
    counts: float
    disk: float

    def cells(self) -> list[str]:
        megabytes = (self.peak_memory, self.counts, self.disk)
        return [f"{self.documents:,}", f"{self.terms:,}", *(f"{size:,.0f} MB" for size in megabytes)]


def spread(megabytes: list[float]) -> str:
    return f"{statistics.fmean(megabytes):,.0f} MB ({min(megabytes):,.0f} to {max(megabytes):,.0f})"


@dataclass(frozen=True)
class Service:
    binary: Path
    folder: Path
    pid: int

    def ask(self, *command: str | Path) -> harness.Usage:
        return harness.measure(self.binary, *command, "--json", "--data", self.folder / "store")

    def feed(self, lines: Iterable[str]) -> Cost:
        with open(self.folder / "feed.jsonl", "w", encoding="utf-8") as file:
            count = sum(file.write(line + "\n") > 0 for line in lines)
            file.flush()
            os.fsync(file.fileno())
        before = harness.cpu_seconds(self.pid)
        client = self.ask("feed", self.folder / "feed.jsonl")
        cpu = harness.cpu_seconds(self.pid) - before + client.cpu_seconds
        return Cost(client.seconds / count * 1e6, cpu / count * 1e6)

    def settled_size(self) -> Size:
        time.sleep(SETTLE_SECONDS)
        stats = json.loads(self.ask("stats").output)
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]
        counts = json.loads(self.ask("status").output)["storage"]["counts_bytes"]
        disk = harness.folder_megabytes(self.folder / "store")
        return Size(stats["documents"], stats["terms"], int(peak) * 1024 / 1e6, counts / 1e6, disk)


@contextmanager
def new_service(binary: Path, *flags: str) -> Iterator[Service]:
    with tempfile.TemporaryDirectory() as folder, harness.serving(binary, Path(folder, "store"), "--no-keep-text", *flags) as server:
        yield Service(binary, Path(folder), server.pid)


def line(texts: list[Abstract], number: int, version: int = 0) -> str:
    """A labelled abstract with an id and two words that no other document has."""
    abstract = texts[number % len(texts)]
    return json.dumps({"id": number, "text": f"{abstract.text} v{version}a{number} v{version}b{number}", "labels": abstract.labels})


def edit(service: Service, texts: list[Abstract], documents: int) -> Iterator[list[str]]:
    """Gives rows for rounds of replacements and of deletions, and leaves as many documents as it found."""
    samples = [random.Random(seed).sample(range(documents), EDITS) for seed in range(EDIT_ROUNDS)]
    replacing, deleting, sizes = [], [], []
    for done, chosen in enumerate(samples, 1):
        replacing.append(service.feed(line(texts, n, version=done) for n in chosen))
        if done % ROUNDS_PER_SIZE == 0:
            sizes.append(service.settled_size())
    for done, chosen in enumerate(samples, 1):
        deleting.append(service.feed(json.dumps({"id": n, "delete": True}) for n in chosen))
        service.feed(line(texts, n) for n in chosen)
        if done % ROUNDS_PER_SIZE == 0:
            sizes.append(service.settled_size())
    stored = [spread([size.counts for size in sizes]), spread([size.disk for size in sizes])]
    yield ["Replaced", *[""] * 5, *mean_and_slowest(replacing)]
    yield ["Deleted", *[""] * 5, *mean_and_slowest(deleting)]
    yield ["During the edits", *sizes[-1].cells()[:3], *stored, "", ""]


def tenfold(binary: Path, texts: list[Abstract]) -> Iterator[list[str]]:
    with new_service(binary) as service:
        adding = []
        for done in range(ROUNDS):
            end = (done + 1) * len(texts)
            adding.append(service.feed(line(texts, n) for n in range(done * len(texts), end)))
            if done in (0, ROUNDS - 1):
                yield ["Added", *service.settled_size().cells(), *mean_and_slowest(adding[-AVERAGED_ROUNDS:])]
                yield from edit(service, texts, end)


def windows(binary: Path, texts: list[Abstract], size: int = 50_000) -> Iterator[list[str]]:
    with new_service(binary, "--window-documents", str(size)) as service:
        for done in range(ROUNDS):
            cost = service.feed(line(texts, n) for n in range(done * size, (done + 1) * size))
            figures = service.settled_size().cells()
            if done in (1, ROUNDS - 1):
                yield [f"After window {done + 1}", *figures, str(cost)]


def five_words(binary: Path, texts: list[Abstract], count: int = 2_000_000) -> list[str]:
    words = " ".join(abstract.text for abstract in texts).split()
    with new_service(binary) as service:
        cost = service.feed(json.dumps({"id": n, "text": " ".join(words[5 * n : 5 * n + 5])}) for n in range(count))
        return ["Five-word documents", *service.settled_size().cells(), str(cost)]


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    texts = [Abstract(d["text"], d["labels"]) for d in harness.documents(sorted(args.corpora.glob("arxiv/*.jsonl.gz")))]
    sizes = ["Documents", "Terms", "Peak memory", "Counts", "Disk"]
    harness.table(["Work", *sizes, "µs (CPU)", "Slowest round"], tenfold(args.binary, texts))
    harness.table(["Feed", *sizes, "Add, µs (CPU)"], [*windows(args.binary, texts), five_words(args.binary, texts)])


if __name__ == "__main__":
    main()
