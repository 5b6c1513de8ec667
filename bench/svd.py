"""Times a rank-200 SVD of the arXiv abstracts beside three peers, and a refit after 1% new documents.

Every solver gets the same matrix: lower-case words, log-idf, min-df 2, rows at unit length. A peer's time is that of its
solver alone. fqstream's is given as a running service pays it, and as a whole command, which also opens the store.
"""

import json
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sparse
from gensim.matutils import Sparse2Corpus
from gensim.models import LsiModel
from numpy.typing import NDArray
from scipy.sparse.linalg import svds
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

import harness
import retrieval

RANK = 200
Values = NDArray[np.float64]


class Fit(NamedTuple):
    seconds: float
    cpu_seconds: float
    values: Values


def weighted(documents: list[harness.Document]) -> sparse.csr_matrix:
    counts = CountVectorizer(analyzer=str.split, min_df=2).fit_transform(d["text"] for d in documents).astype(np.float32)
    idf = np.log(counts.shape[0] / np.bincount(counts.indices))
    counts.data = ((1 + np.log(counts.data)) * idf[counts.indices]).astype(np.float32)
    return normalize(counts)


def timed(solve: Callable[[], Values], cpu_clock: Callable[[], float] = time.process_time) -> Fit:
    began, cpu = time.perf_counter(), cpu_clock()
    values = solve()
    return Fit(time.perf_counter() - began, cpu_clock() - cpu, np.sort(values)[::-1])


def both(first: Fit, second: Fit) -> Fit:
    return Fit(first.seconds + second.seconds, first.cpu_seconds + second.cpu_seconds, second.values)


def median(fits: list[Fit]) -> Fit:
    return Fit(statistics.median(f.seconds for f in fits), statistics.median(f.cpu_seconds for f in fits), fits[-1].values)


def ours(binary: Path, store: Path, repeats: int, *flags: str) -> Fit:
    """Fits copies of a store, and leaves the last in its place."""
    runs, before = [], store.rename(store.with_name("before"))
    for _ in range(repeats):
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(before, store)
        run = harness.measure(binary, "topics", "--json", "--data", store, *flags)
        runs.append(Fit(run.seconds, run.cpu_seconds, np.array(json.loads(run.output)["singular_values"])))
    shutil.rmtree(before)
    return median(runs)


def in_commands(binary: Path, folder: Path, repeats: int, rank: str) -> tuple[Fit, Fit]:
    """Fits and stores the corpus's own model: of all the documents at once, and of the last 1% after the rest."""
    fits = []
    for name, feeds in (("cold", [("old", "new")]), ("warm", [("old",), ("new",)])):
        store = folder / f"{name}-{rank}"
        for parts in feeds:
            harness.measure(binary, "feed", *(folder / f"{p}.jsonl" for p in parts), "--tokenizer", "whitespace", "--rank", rank, "--data", store)
            fit = ours(binary, store, repeats if "new" in parts else 1)
        fits.append(fit)
    return fits[0], fits[1]


def fit_and_fold(service: retrieval.Service, corpus: str, document: str) -> tuple[Fit, Fit]:
    """Times a service's weighing, solving and storing, and then that with folding in every document."""
    service.ask("weights", {"term": "model", "top": 1}, corpus)  # A service has the postings loaded.
    query = {"fresh": True, "topics": 1, "top": 1, "examples": 0}
    fit = timed(lambda: np.array(service.ask("topics", query, corpus)["singular_values"]), service.cpu_seconds)

    def fold() -> Values:
        service.ask("similar", {"id": document, "top": 1}, corpus)
        return fit.values

    return fit, both(fit, timed(fold, service.cpu_seconds))


def in_service(binary: Path, folder: Path, repeats: int, rank: str, document: str) -> dict[str, tuple[Fit, Fit]]:
    """Is `in_commands` in one running service, whose jobs are off so that it does nothing else."""
    store = retrieval.Store(binary, folder)
    cold, warm = [], []
    with retrieval.served(store) as service:
        jobs = ",".join(json.loads(store.run("config").output)["settings"]["jobs"])
        for _ in range(repeats):
            for corpus in ("warm", "cold"):
                store.run("create", "--corpus", corpus, "--tokenizer", "whitespace", "--rank", rank, "--off", jobs)
                store.run("feed", "--corpus", corpus, folder / "old.jsonl")
                if corpus == "warm":
                    fit_and_fold(service, corpus, document)
                store.run("feed", "--corpus", corpus, folder / "new.jsonl")
                (warm if corpus == "warm" else cold).append(fit_and_fold(service, corpus, document))
                store.run("drop", corpus, "--yes")
    return {
        stage: (median([fits[i] for fits in cold]), median([fits[i] for fits in warm]))
        for i, stage in enumerate(("a service's fit", "that and folding in"))
    }


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="runs of fqstream to take the median of")
    args = parser.parse_args()
    documents = retrieval.plain_words(harness.documents(sorted((args.corpora / "arxiv").glob("part-*.jsonl.gz"))))
    old = len(documents) * 100 // 101
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        retrieval.write(folder / "old.jsonl", documents[:old])
        retrieval.write(folder / "new.jsonl", documents[old:])
        refits = {}
        for rank in ("auto", str(RANK)):
            stages = in_service(args.binary, folder, args.repeats, rank, documents[0]["id"])
            stages["the whole `topics` command"] = in_commands(args.binary, folder, args.repeats, rank)
            refits |= {f"`--rank {rank}`: {stage}": fits for stage, fits in stages.items()}
        one_off = ours(args.binary, folder / "cold-auto", args.repeats, "--rank", str(RANK))

    a = weighted(documents)
    arpack = timed(lambda: svds(a, RANK, tol=1e-3, random_state=0)[1])
    randomized = timed(lambda: randomized_svd(a, RANK, n_iter=5, random_state=0)[1])
    online = LsiModel(num_topics=RANK, id2word={i: str(i) for i in range(a.shape[1])}, dtype=np.float32, random_seed=0)

    def add(rows: sparse.csr_matrix) -> Values:
        online.add_documents(Sparse2Corpus(rows, documents_columns=False))
        return online.projection.s

    # gensim is given the final vocabulary and weights from the start, which a live feed would not have.
    gensim = refits["gensim `LsiModel`"] = timed(lambda: add(a[:old])), timed(lambda: add(a[old:]))

    def error(fit: Fit) -> str:
        return f"{np.abs(fit.values / arpack.values - 1).max():.2%}"

    print(f"{a.shape[0]:,} documents, {a.shape[1]:,} terms, {a.nnz:,} entries\n")
    solvers = {
        f"fqstream `topics --rank {RANK}`": one_off, "SciPy `svds` (ARPACK)": arpack,
        "scikit-learn `randomized_svd`": randomized, "gensim `LsiModel`": both(*gensim),
    }
    harness.table(
        ("Cold fit", "Seconds", "CPU seconds", "Times ours", "Worst singular value, against ARPACK"),
        ((name, f"{f.seconds:.1f}", f"{f.cpu_seconds:.1f}", f"{f.seconds / one_off.seconds:.1f}", error(f)) for name, f in solvers.items()),
    )
    harness.table(
        ("After 1% new documents", "Cold, seconds", "Refit, seconds", "Ratio", "Ratio of CPU", "Worst singular value of the refit"),
        (
            (name, f"{c.seconds:.1f}", f"{w.seconds:.1f}", f"{c.seconds / w.seconds:.1f}", f"{c.cpu_seconds / w.cpu_seconds:.1f}", error(w))
            for name, (c, w) in refits.items()
        ),
    )


if __name__ == "__main__":
    main()
