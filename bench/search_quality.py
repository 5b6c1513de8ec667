"""Measures each search mode and each rule for the rank on four judged collections, and the error of estimated dimensions."""

from contextlib import ExitStack

import harness
import retrieval
from retrieval import COLLECTIONS, RULES

RANKINGS = (
    (),
    ("--mode", "bm25"),
    ("--mode", "cosine"),
    ("--mode", "lsi"),
    *(("--mode", "lsi", "--rank", rank) for rank in ("pl", "amdl", "100")),
    *(("--rank", rank) for rank in ("pl", "amdl", "100")),
    *(("--rank", rank, "--max-rank", "2000") for rank in ("pl", "pa")),
    *(("--weighting", weighting) for weighting in ("none", "tf-idf", "gf-idf", "log-entropy")),
    ("--no-normalize",),
)


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    titles = [name.upper() for name in COLLECTIONS]
    with ExitStack() as stack:
        stores = {name: stack.enter_context(retrieval.fed(args.binary, retrieval.collection(args.corpora, name))) for name in COLLECTIONS}
        exact = [store.cuts() for store in stores.values()]
        estimated = [store.cuts("--estimate") for store in stores.values()]
        results = {
            flags: [s.evaluate(args.corpora / name / "queries.jsonl", args.corpora / name / "qrels.txt", *flags) for name, s in stores.items()]
            for flags in RANKINGS
        }
    harness.table(
        ("MAP", *titles, "Mean"),
        (
            (f"`{' '.join(flags)}`" if flags else "The default", *(f"{e['map']:.3f}" for e in row), f"{sum(e['map'] for e in row) / len(row):.3f}")
            for flags, row in results.items()
        ),
    )
    harness.table(
        ("The default", *titles),
        (("nDCG@10", *(f"{e['ndcg_10']:.3f}" for e in results[()])), ("P@10", *(f"{e['p_10']:.3f}" for e in results[()]))),
    )
    harness.table(
        ("Exact, estimated", *titles),
        ((f"`{r}`", *(f"{x[r]}, {e[r]} ({e[r] / x[r] - 1:+.1%})" for x, e in zip(exact, estimated))) for r in RULES),
    )


if __name__ == "__main__":
    main()
