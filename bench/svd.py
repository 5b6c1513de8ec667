"""Times a rank-200 SVD of the arXiv abstracts beside three peers, and a refit after 1% new documents.

Every solver gets the same matrix: lower-case words, log-idf, min-df 2, rows at unit length. fqstream's
time is that of a whole command, which also opens the store and folds in every document. A peer's is that of its solver alone.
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


def peer(solve: Callable[[], Values]) -> Fit:
    began, cpu = time.perf_counter(), time.process_time()
    values = solve()
    return Fit(time.perf_counter() - began, time.process_time() - cpu, np.sort(values)[::-1])


def ours(binary: Path, store: Path, repeats: int, *flags: str) -> Fit:
    """Fits copies of a store, and leaves the last in its place."""
    runs, before = [], store.rename(store.with_name("before"))
    for _ in range(repeats):
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(before, store)
        runs.append(harness.measure(binary, "topics", "--json", "--data", store, *flags))
    shutil.rmtree(before)
    values = np.array(json.loads(runs[-1].output)["singular_values"])
    return Fit(statistics.median(r.seconds for r in runs), statistics.median(r.cpu_seconds for r in runs), values)


def cold_and_refit(binary: Path, folder: Path, repeats: int, rank: str) -> tuple[Fit, Fit]:
    """Fits and stores the corpus's own model: of all the documents at once, and of the last 1% after the rest."""
    fits = []
    for name, feeds in (("cold", [("old", "new")]), ("warm", [("old",), ("new",)])):
        store = folder / f"{name}-{rank}"
        for parts in feeds:
            harness.measure(binary, "feed", *(folder / f"{p}.jsonl" for p in parts), "--tokenizer", "whitespace", "--rank", rank, "--data", store)
            fit = ours(binary, store, repeats if "new" in parts else 1)
        fits.append(fit)
    return fits[0], fits[1]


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
        refits = {f"fqstream, `--rank {rank}`": cold_and_refit(args.binary, folder, args.repeats, rank) for rank in ("auto", str(RANK))}
        one_off = ours(args.binary, folder / "cold-auto", args.repeats, "--rank", str(RANK))

    a = weighted(documents)
    arpack = peer(lambda: svds(a, RANK, tol=1e-3, random_state=0)[1])
    randomized = peer(lambda: randomized_svd(a, RANK, n_iter=5, random_state=0)[1])
    online = LsiModel(num_topics=RANK, id2word={i: str(i) for i in range(a.shape[1])}, dtype=np.float32, random_seed=0)

    def add(rows: sparse.csr_matrix) -> Values:
        online.add_documents(Sparse2Corpus(rows, documents_columns=False))
        return online.projection.s

    # gensim is given the final vocabulary and weights from the start, which a live feed would not have.
    gensim = refits["gensim `LsiModel`"] = peer(lambda: add(a[:old])), peer(lambda: add(a[old:]))

    def error(fit: Fit) -> str:
        return f"{np.abs(fit.values / arpack.values - 1).max():.2%}"

    print(f"{a.shape[0]:,} documents, {a.shape[1]:,} terms, {a.nnz:,} entries\n")
    whole_gensim = Fit(gensim[0].seconds + gensim[1].seconds, gensim[0].cpu_seconds + gensim[1].cpu_seconds, gensim[1].values)
    solvers = {
        f"fqstream `topics --rank {RANK}`": one_off, "SciPy `svds` (ARPACK)": arpack,
        "scikit-learn `randomized_svd`": randomized, "gensim `LsiModel`": whole_gensim,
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
