"""Regenerates Kumar and Srinivas's Tables 2 to 5 and Figure 4, and Aizawa's Table 1 and Figure 2, beside the published figures."""

import json
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

import harness
import retrieval
from retrieval import COLLECTIONS, RULES, Store

# Kumar and Srinivas, "A Note on the Effect of Term Weighting on Selecting Intrinsic Dimensionality of Data", 2009.
WEIGHTINGS = ("none", "tf-idf", "gf-idf", "log-idf")
TABLE_2 = {
    "22": (1, 3.8957, 0.4730, 3.8957), "144": (3, 11.6871, 0.9461, 8.1756), "145": (1, 3.8957, 0.4730, 3.8957),
    "146": (2, 3.8957, 0.4730, 3.8957), "147": (2, 7.7914, 0.7498, 6.5960), "194": (4, 7.7914, 0.7498, 6.5960),
    "195": (3, 15.5828, 1.0984, 9.2963), "196": (1, 11.6871, 0.9461, 8.1756), "197": (2, 3.8957, 0.4730, 3.8957),
    "198": (2, 7.7914, 0.7498, 6.5960), "199": (1, 7.7914, 0.7498, 6.5960), "473": (1, 3.8957, 0.4730, 3.8957),
    "483": (1, 3.8957, 0.4730, 3.8957),
}
# By rule, a row for each weighting and a column for each collection.
TABLES_3_TO_5 = {
    "pl": ((165, 158, 430, 195), (238, 296, 739, 398), (132, 105, 415, 151), (327, 406, 927, 501)),
    "amdl": ((103, 105, 88, 96), (69, 54, 48, 40), (103, 118, 93, 98), (27, 28, 27, 19)),
    "pa": ((106, 118, 134, 135), (124, 164, 244, 223), (102, 105, 181, 125), (424, 197, 292, 253)),
}
FIGURE_4_BEST = {"none": "`amdl`", "tf-idf": "`pa`", "gf-idf": "`pa` and `amdl` alike", "log-idf": "`pl`"}

# Aizawa, "The Feature Quantity: An Information Theoretic Perspective of Tfidf-like Measures", 2000.
TABLE_1_TERMS = ("share", "merger", "acquir", "sharehold", "usair", "stake", "cyclop", "twa", "gencorp", "inc")
TABLE_1_COUNTS = {
    1: (5140, 696, 977, 934, 313, 847, 221, 215, 268, 4060),
    1000: (696, 313, 977, 934, 221, 847, 215, 268, 5140, 901),
    100_000: (221, 215, 154, 102, 77, 60, 54, 50, 47, 44),
}
FIGURE_2_CORRELATIONS = {"document": "0.9 to 1.0", "category": "0.6 to 0.7"}


def save(figure: Figure, path: Path | None) -> None:
    if path:
        with matplotlib.rc_context({"svg.hashsalt": "fqstream", "svg.fonttype": "none"}):
            figure.savefig(path, metadata={"Date": None, "Creator": None})


def table_2(med: Store) -> None:
    columns = [
        {row["id"]: row["weight"] for row in json.loads(med.run("weights", "bacillus", "--weighting", w, "--no-normalize", "--top", 0).output)["weights"]}
        for w in WEIGHTINGS
    ]

    def cell(ours: float, printed: float) -> str:
        return f"{round(ours, 4):.6g}" + ("" if abs(ours - printed) < 2e-4 else f" **({printed:g})**")

    harness.table(
        ("Table 2: document", *(f"`{w}`" for w in WEIGHTINGS)),
        ((document, *(cell(column.get(document, 0), p) for column, p in zip(columns, printed))) for document, printed in TABLE_2.items()),
    )


def tables_3_to_5(cuts: dict[str, dict[str, dict[str, int]]]) -> None:
    harness.table(
        ("Rule", "Weighting", *(name.upper() for name in COLLECTIONS)),
        (
            (f"`{rule}`, Table {3 + t}" if i == 0 else "", f"`{w}`", *(f"{cuts[c][w][rule]} ({p})" for c, p in zip(COLLECTIONS, TABLES_3_TO_5[rule][i])))
            for t, rule in enumerate(RULES)
            for i, w in enumerate(WEIGHTINGS)
        ),
    )


def figure_4(med: Store, folder: Path, ranks: dict[str, dict[str, int]], plot: Path | None) -> None:
    with open(folder / "queries.jsonl", encoding="utf-8") as lines:
        queries = retrieval.write(med.folder / "queries.jsonl", retrieval.plain_words(map(json.loads, lines)))
    figure, rows = Figure(figsize=(8, 6), layout="constrained"), []
    for weighting, axes in zip(WEIGHTINGS, figure.subplots(2, 2, sharex=True, sharey=True).flat):
        means = {}
        for rule, marker in zip(RULES, "os^"):
            flags = ("--mode", "lsi", "--weighting", weighting, "--no-normalize", "--rank", ranks[weighting][rule])
            curve = med.evaluate(queries, folder / "qrels.txt", *flags)["interpolated_precision"]
            axes.plot([level / 10 for level in range(11)], curve, marker=marker, markersize=4, label=f"{rule}, rank {ranks[weighting][rule]}")
            means[rule] = sum(curve) / len(curve)
        axes.set(title=weighting, ylim=(0, 1), xlabel="recall", ylabel="interpolated precision")
        axes.label_outer()
        axes.legend()
        cells = (f"**{mean:.3f}**" if mean == max(means.values()) else f"{mean:.3f}" for mean in means.values())
        rows.append((f"`{weighting}`", *cells, FIGURE_4_BEST[weighting]))
    save(figure, plot)
    harness.table(("Figure 4: mean of the 11 points", *(f"`{rule}`" for rule in RULES), "Best in the paper"), rows)


def table_1(reuters: Store) -> None:
    columns = [[f"{term} {count}" for term, count in zip(TABLE_1_TERMS, TABLE_1_COUNTS[1])]]
    for draws, printed in TABLE_1_COUNTS.items():
        terms = json.loads(reuters.run("terms", "--category", "acq", "--measure", "tfidf", "--draws", draws, "--top", 10).output)["terms"]
        if draws > 1:
            columns.append([str(count) for count in printed])
        columns.append([f"{t['term']} {t['frequency']}" for t in terms])
    harness.table([f"k = {draws:,}, {whose}" for draws in TABLE_1_COUNTS for whose in ("paper", "ours")], zip(*columns))


def in_24_groups(corpora: Path) -> list[harness.Document]:
    """The paper's second data set has 24 groups that do not overlap; these are the commonest first labels."""
    abstracts = list(harness.documents([corpora / "arxiv/part-00.jsonl.gz"]))
    groups = dict(Counter(d["labels"][0] for d in abstracts).most_common(24))
    return [{**d, "labels": d["labels"][:1]} for d in abstracts if d["labels"][0] in groups]


def figure_2(abstracts: Store, plot: Path | None) -> None:
    figure, rows = Figure(figsize=(8, 6), layout="constrained"), []
    for (unit, published), (mean, total) in zip(FIGURE_2_CORRELATIONS.items(), figure.subplots(2, 2, sharex=True)):
        classes = [c for c in json.loads(abstracts.run("compare", "--unit", unit, "--top", 0).output)["frequencies"] if c["frequency"] <= 300]
        for axes, kind in ((mean, "mean"), (total, "total")):
            for measure in ("tfidf", "tfkli"):
                axes.loglog([c["frequency"] for c in classes], [c[f"{kind}_{measure}"] for c in classes], linewidth=1, label=measure)
            axes.set(title=f"{kind}, by {unit}", xlabel="term frequency")
            axes.legend()
        middle = sorted(c["correlation"] for c in classes if 10 <= c["frequency"] <= 100)
        rows.append((unit, f"{middle[len(middle) // 2]:.2f}", f"{middle[len(middle) // 10]:.2f} to {middle[-1 - len(middle) // 10]:.2f}", published))
    save(figure, plot)
    harness.table(("Figure 2: unit", "Median correlation, frequencies 10 to 100", "10th to 90th percentile", "Paper"), rows)


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--plots", type=Path, help="the folder to write the two figures to, such as docs/plots")
    args = parser.parse_args()
    with ExitStack() as stack:
        stores = {
            name: stack.enter_context(retrieval.fed(args.binary, retrieval.plain_words(retrieval.collection(args.corpora, name)), "--tokenizer", "whitespace"))
            for name in COLLECTIONS
        }
        table_2(stack.enter_context(retrieval.fed(args.binary, retrieval.collection(args.corpora, "med"))))
        cuts = {name: {w: store.cuts("--weighting", w, "--no-normalize") for w in WEIGHTINGS} for name, store in stores.items()}
        tables_3_to_5(cuts)
        figure_4(stores["med"], args.corpora / "med", cuts["med"], args.plots and args.plots / "precision.svg")
    with retrieval.fed(args.binary, harness.documents([args.corpora / "reuters/train.jsonl.gz"])) as reuters:
        table_1(reuters)
    with retrieval.fed(args.binary, in_24_groups(args.corpora)) as abstracts:
        figure_2(abstracts, args.plots and args.plots / "tfidf-tfkli.svg")


if __name__ == "__main__":
    main()
