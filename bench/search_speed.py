"""Times searches of the arXiv abstracts beside Lucene's, and a slow feed, in a service with every job on. Then it searches ten times as many."""

import statistics
import tempfile
import time
from pathlib import Path

import harness
import retrieval

TRICKLE_SECONDS = 60
COPIES = 10


def lucene(documents: list[harness.Document], texts: list[str]) -> tuple[float, float, list[float]]:
    """Returns the seconds of indexing, the index's megabytes, and the milliseconds of each search."""
    jars = [*Path("/usr/share/java").glob("lucene-core-8*.jar"), *Path("/usr/share/java").glob("lucene-analyzers-common-8*.jar")]
    with tempfile.TemporaryDirectory() as folder:
        index, lines, queries = (Path(folder, name) for name in ("index", "lines", "queries"))
        lines.write_text("".join(" ".join([d["id"], *d["text"].split()]) + "\n" for d in documents), encoding="utf-8")
        queries.write_text("\n".join(texts), encoding="utf-8")
        run = harness.measure("java", "-cp", ":".join(map(str, jars)), Path(__file__).with_name("Lucene.java"), index, lines, queries)
        seconds, *searches = map(float, run.output.split())
        return seconds, harness.folder_megabytes(index), searches


def trickle(service: retrieval.Service, documents: list[harness.Document]) -> tuple[float, float]:
    """Returns the share of a core that one document a second takes, and the megabytes written for each."""
    before, written, began = service.cpu_seconds(), harness.written_bytes(service.pid), time.perf_counter()
    for document in documents:
        service.ask("docs", {**document, "id": "again-" + document["id"]})
        time.sleep(1)
    return (service.cpu_seconds() - before) / (time.perf_counter() - began), (harness.written_bytes(service.pid) - written) / 1e6 / len(documents)


def refit(service: retrieval.Service) -> float:
    """Returns the CPU seconds of the fits that a slow feed brings in the end."""
    before = service.cpu_seconds()
    for command in ("dimensions", "topics", "themes"):
        service.ask(command, {"fresh": True})
    service.ask("classify", {"text": "model", "fresh": True})
    harness.wait_until_idle(service.pid)
    return service.cpu_seconds() - before


def tenfold(store: retrieval.Store, documents: list[harness.Document], texts: list[str]) -> dict[str, list[float]]:
    """Adds copies of the documents, and returns the milliseconds of each search."""
    # These jobs would take many minutes to catch up, and are idle afterwards.
    store.run("config", "set", "--off", "stories", "--off", "breaking", "--off", "predictions")
    for copy in range(1, COPIES):
        store.run("feed", retrieval.write(store.folder / "copy.jsonl", ({**d, "id": f"{copy}-{d['id']}"} for d in documents)))
    with retrieval.served(store) as service:
        harness.wait_until_idle(service.pid)
        return {f"`{mode}`, on {COPIES} copies": service.time_searches(texts, mode) for mode in ("hybrid", "bm25")}


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    documents = list(harness.documents(sorted((args.corpora / "arxiv").glob("part-*.jsonl.gz"))))
    texts = retrieval.first_words([d["text"] for d in documents])
    with retrieval.fed(args.binary, documents) as store:
        commands = {
            "`search`, which fits the model": store.run("search", texts[0]),
            "`search` again: a restart to the first hits": store.run("search", texts[0]),
            "`search --mode bm25`": store.run("search", texts[0], "--mode", "bm25"),
        }
        with retrieval.served(store) as service:
            harness.wait_until_idle(service.pid)
            times = {f"`{mode}`": service.time_searches(texts, mode) for mode in ("hybrid", "bm25", "cosine", "lsi")}
            share, written = trickle(service, documents[:TRICKLE_SECONDS])
            refitting = refit(service)
        times |= tenfold(store, documents, texts)
    seconds, megabytes, times["Lucene's BM25"] = lucene(documents, texts)
    harness.table(
        ("Whole command", "Time", "CPU", "Peak memory"),
        ((name, f"{u.seconds:.1f} s", f"{u.cpu_seconds:.1f} s", f"{u.peak_megabytes:.0f} MB") for name, u in commands.items()),
    )
    harness.table(
        ("Warm search", "Mean", "99th percentile"),
        ((name, f"{statistics.fmean(ms):.1f} ms", f"{sorted(ms)[len(ms) * 99 // 100]:.1f} ms") for name, ms in times.items()),
    )
    print(f"Lucene indexes in {seconds:.1f} s, and stores {megabytes:.0f} MB. A document a second takes {share:.1%} of a core, and writes {written:.2f} MB.")
    print(f"Refitting every model after that takes {refitting:.1f} CPU seconds.")


if __name__ == "__main__":
    main()
