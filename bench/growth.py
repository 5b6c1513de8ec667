"""Measures a service with every job on as its corpus grows tenfold, and under a window."""

import json
import os
import random
import re
import statistics
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import harness

ROUNDS = 10
# When a windowed service is measured: after these rounds at full speed, and after these arrivals at a steady pace.
WINDOW_ROUNDS = (1, 5, 10, 20, 30)
PACED_ARRIVALS = (100_000, 500_000, 1_000_000)
EDITS = 40_000
EDIT_ROUNDS = 4
# A large heap is collected about every other round, so one round alone is either too cheap or too dear.
AVERAGED_ROUNDS = 4
# Longer than the aggregator keeps replaced objects for slow readers.
SETTLE_SECONDS = 20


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
    """What a service holds, and in megabytes the peak of its own memory since it was last asked, and its store and cache."""

    documents: int
    terms: int
    peak_memory: float
    store: float
    cache: float

    def cells(self) -> list[str]:
        megabytes = (self.peak_memory, self.store, self.cache)
        return [f"{self.documents:,}", f"{self.terms:,}", *(f"{size:,.0f} MB" for size in megabytes)]


class Service:
    def __init__(self, binary: Path, folder: Path, server: harness.Server) -> None:
        self.binary, self.folder, self.server, self.pid, self.peak_kilobytes = binary, folder, server, server.pid, 0
        threading.Thread(target=self.watch_memory, daemon=True).start()

    def watch_memory(self) -> None:
        """Samples anonymous memory. The kernel's own peak also counts mapped files, which it can drop at will."""
        with suppress(OSError, IndexError):
            while True:
                now = re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]
                self.peak_kilobytes = max(self.peak_kilobytes, int(now))
                time.sleep(0.05)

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
        peak, self.peak_kilobytes = self.peak_kilobytes, 0
        store, cache = (harness.folder_megabytes(self.folder / name) for name in ("store", "cache"))
        return Size(stats["documents"], stats["terms"], peak * 1024 / 1e6, store, cache)


@contextmanager
def new_service(binary: Path, *flags: str) -> Iterator[Service]:
    with tempfile.TemporaryDirectory() as folder, harness.serving(binary, Path(folder, "store"), "--cache", f"{folder}/cache", *flags) as server:
        yield Service(binary, Path(folder), server)


def line(texts: list[Abstract], number: int, version: int = 0) -> str:
    """A labelled abstract with an id and two words that no other document has."""
    abstract = texts[number % len(texts)]
    return json.dumps({"id": number, "text": f"{abstract.text} v{version}a{number} v{version}b{number}", "labels": abstract.labels})


def edit(service: Service, texts: list[Abstract], documents: int) -> Iterator[list[str]]:
    """Gives rows for rounds of replacements and of deletions, and leaves as many documents as it found."""
    samples = [random.Random(seed).sample(range(documents), EDITS) for seed in range(EDIT_ROUNDS)]
    replacing = [service.feed(line(texts, n, version=done) for n in chosen) for done, chosen in enumerate(samples, 1)]
    deleting = []
    for chosen in samples:
        deleting.append(service.feed(json.dumps({"id": n, "delete": True}) for n in chosen))
        service.feed(line(texts, n) for n in chosen)
    yield ["Replaced", *[""] * 5, *mean_and_slowest(replacing)]
    yield ["Deleted", *service.settled_size().cells(), *mean_and_slowest(deleting)]


def report_catching_up(service: Service, documents: int) -> None:
    """Prints how long a feed's end is followed by work."""
    began = time.perf_counter()
    topics = service.ask("topics", "--fresh").seconds
    harness.wait_until_idle(service.pid)
    busy = time.perf_counter() - began
    print(f"{documents:,} documents: fresh topics in {topics:.0f} s, idle after {busy:.0f} s", flush=True)


def tenfold(binary: Path, texts: list[Abstract]) -> Iterator[list[str]]:
    with new_service(binary) as service:
        adding = []
        for done in range(ROUNDS):
            end = (done + 1) * len(texts)
            adding.append(service.feed(line(texts, n) for n in range(done * len(texts), end)))
            if done in (0, ROUNDS - 1):
                report_catching_up(service, end)
                yield ["Added", *service.settled_size().cells(), *mean_and_slowest(adding[-AVERAGED_ROUNDS:])]
                yield from edit(service, texts, end)


def windows(binary: Path, texts: list[Abstract], size: int = 1000, arrivals: int = 100_000) -> Iterator[list[str]]:
    with new_service(binary, "--window-documents", str(size)) as service:
        for done in range(1, WINDOW_ROUNDS[-1] + 1):
            cost = service.feed(line(texts, n) for n in range((done - 1) * arrivals, done * arrivals))
            if done in WINDOW_ROUNDS:
                yield [f"{done * arrivals:,} arrivals", *service.settled_size().cells(), str(cost)]


def paced_window(binary: Path, texts: list[Abstract], size: int = 1000, per_second: int = 5000) -> Iterator[list[str]]:
    with new_service(binary, "--window-documents", str(size)) as service:
        for sent in range(per_second, PACED_ARRIVALS[-1] + 1, per_second):
            began = time.perf_counter()
            service.feed(line(texts, n) for n in range(sent - per_second, sent))
            time.sleep(max(0.0, began + 1 - time.perf_counter()))
            if sent in PACED_ARRIVALS:
                yield [f"{sent:,} arrivals", *service.settled_size().cells()]


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    texts = [Abstract(d["text"], d["labels"]) for d in harness.documents(sorted(args.corpora.glob("arxiv/*.jsonl.gz")))]
    sizes = ["Documents", "Terms", "Peak memory", "Store", "Cache"]
    harness.table(["Work", *sizes, "µs (CPU)", "Slowest round"], tenfold(args.binary, texts))
    harness.table(["Feed", *sizes, "Add, µs (CPU)"], windows(args.binary, texts))
    harness.table(["Paced feed", *sizes], paced_window(args.binary, texts))


if __name__ == "__main__":
    main()
