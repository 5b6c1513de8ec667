"""Scores themes and stories against people's groupings, and times them beside scikit-learn's NMF."""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import harness
from sklearn.metrics import normalized_mutual_info_score

NMF = """
import gzip, json, sys
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfVectorizer
texts = [json.loads(line)["text"] for line in gzip.open(sys.argv[1])]
matrix = TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True).fit_transform(texts)
print(json.dumps(NMF(int(sys.argv[2]), init="nndsvd", random_state=0).fit_transform(matrix).argmax(axis=1).tolist()))
"""


def grouped(binary: Path, path: Path, table: str, column: str, *flags: str | int) -> tuple[list[str], float, harness.Usage]:
    """Returns each document's group, or "" for none, the seconds of the feed, and the cost of the grouping."""
    with tempfile.TemporaryDirectory() as store:
        fed = harness.measure(binary, "feed", path, "--data", store, *flags)
        usage = harness.measure(binary, table, "--data", store)
        rows = map(json.loads, harness.measure(binary, "export", table, "--data", store).output.splitlines())
        groups = {row["id"]: str(row[column]) for row in rows}
    return [groups.get(d["id"], "") for d in harness.documents([path])], fed.seconds, usage


def themes(binary: Path, corpora: Path) -> None:
    rows = []
    for name, count in (("20news/train", 20), ("reuters/r8-train", 8), ("reuters/r52-train", 52)):
        path = corpora / f"{name}.jsonl.gz"
        labels = [d["labels"][0] for d in harness.documents([path])]
        ours, feeding, usage = grouped(binary, path, "themes", "theme", "--themes", count)
        peer = harness.measure(sys.executable, "-c", NMF, path, count)
        scores = (normalized_mutual_info_score(labels, groups) for groups in (ours, json.loads(peer.output)))
        rows.append([name, str(count), *(f"{score:.3f}" for score in scores), f"{feeding + usage.seconds:.1f}", f"{peer.seconds:.1f}"])
    harness.table(["Collection", "Themes", "NMI", "NMF's", "Seconds", "NMF's"], rows)


def b_cubed(got: list[str], want: list[str]) -> float:
    shared = Counter(zip(got, want, strict=True))
    precision, recall = (sum(n * n / sizes[pair[side]] for pair, n in shared.items()) / len(got) for side, sizes in enumerate(map(Counter, (got, want))))
    return 2 * precision * recall / (precision + recall)


def stories(binary: Path, corpora: Path) -> None:
    rows = []
    for name in ("uci-news", "uci-sample", "giveme5w"):
        path = corpora / f"stories/{name}.jsonl.gz"
        got = [group or f"alone {i}" for i, group in enumerate(grouped(binary, path, "stories", "story")[0])]
        rows.append([name, f"{len(got):,}", f"{b_cubed(got, [str(d['story']) for d in harness.documents([path])]):.3f}"])
    harness.table(["Collection", "Documents", "B-cubed F1"], rows)


def story_speed(binary: Path, corpora: Path) -> None:
    """The abstracts' first twelve words stand in for headlines, since no collection of those is large enough to time."""
    abstracts, rows = list(harness.documents(sorted(corpora.glob("arxiv/*.jsonl.gz")))), []
    for kind, words in (("Headlines", 12), ("Abstracts", None)):
        with tempfile.TemporaryDirectory() as folder:
            path, store = Path(folder, "documents.jsonl"), Path(folder, "store")
            path.write_text("\n".join(json.dumps({"time": d["time"], "text": " ".join(d["text"].split()[:words])}) for d in abstracts))
            harness.measure(binary, "feed", path, "--data", store)
            rows.append([kind, f"{len(abstracts) / harness.measure(binary, 'stories', '--data', store).cpu_seconds:,.0f}"])
    harness.table([f"{len(abstracts):,}", "Assigned per CPU second"], rows)


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    for part in (themes, stories, story_speed):
        part(args.binary, args.corpora)


if __name__ == "__main__":
    main()
