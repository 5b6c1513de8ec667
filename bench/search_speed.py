"""Times `dimensions` on the arXiv abstracts, and warm searches of a running service over HTTP."""

import random
import time

import harness
import retrieval

QUERIES = 1000


def search(service: retrieval.Service, text: str, mode: str) -> float:
    """Returns the milliseconds that one search took."""
    began = time.perf_counter()
    reply = service.ask("search", {"text": text, "mode": mode})
    took = time.perf_counter() - began
    if "hits" not in reply or mode != "bm25" and not reply["model_as_of"]:
        raise RuntimeError(f"{mode} search for {text!r} gave {reply}")
    return 1000 * took


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    documents = list(harness.documents(sorted((args.corpora / "arxiv").glob("part-*.jsonl.gz"))))
    texts = [" ".join(d["text"].split()[:8]) for d in random.Random(0).sample(documents, QUERIES)]
    with retrieval.fed(args.binary, documents) as store:
        commands = {
            "`dimensions`": store.run("dimensions"),
            "`search`, which fits the model": store.run("search", texts[0]),
            "`search` again, from the stored model": store.run("search", texts[0]),
            "`search --mode bm25`": store.run("search", texts[0], "--mode", "bm25"),
        }
        # The categories job would otherwise be fitting its first classifier throughout.
        store.run("config", "set", "--off", "categories,classifier")
        with retrieval.served(store) as service:
            search(service, texts[0], "hybrid")
            times = {mode: sorted(search(service, text, mode) for text in texts) for mode in ("hybrid", "lsi", "cosine", "bm25")}
    harness.table(
        ("Whole command", "Seconds", "CPU seconds", "Peak MB"),
        ((name, f"{u.seconds:.1f}", f"{u.cpu_seconds:.1f}", f"{u.peak_megabytes:.0f}") for name, u in commands.items()),
    )
    harness.table(
        ("Warm search", "Median, ms", "99th percentile, ms"),
        ((f"`{mode}`", f"{ms[QUERIES // 2]:.1f}", f"{ms[QUERIES * 99 // 100]:.1f}") for mode, ms in times.items()),
    )


if __name__ == "__main__":
    main()
