"""Feeds the arXiv abstracts past many monitors, and times their matches as a NATS subscriber gets them."""

import http.client
import json
import random
import re
import shutil
import socket
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, TypedDict
from urllib.parse import urlsplit

import snowballstemmer

import harness

PACE = 5000  # documents a second
PER_UPLOAD = 500
ADDERS = 16
# The last document matches a monitor whose name sorts last, so that its event ends a run.
LAST = "zzlast"
EVENT = re.compile(rb'"monitor":"(\w+)"[^\n]*?"id":"(\d+)"')


class Trial(NamedTuple):
    monitors: int
    holders: int  # the most abstracts that have a word which is a filter by itself


TRIALS = (Trial(10_000, 20), Trial(10_000, 200), Trial(100_000, 20))


class Settings(TypedDict):
    analyzer: dict[str, list[str]]


def words_of(documents: Sequence[harness.Document], stop_words: set[str]) -> tuple[list[list[str]], dict[str, int]]:
    """Returns each abstract's words of five letters or more, and how many abstracts have each word's stem."""
    words = [[word for word in re.findall("[a-z]+", document["text"].lower()) if word not in stop_words] for document in documents]
    stemmer = snowballstemmer.stemmer("english")
    stems = {word: stemmer.stemWord(word) for word in {word for some in words for word in some}}
    holders = Counter(stem for some in words for stem in {stems[word] for word in some})
    return [[word for word in some if len(word) >= 5] for some in words], {word: holders[stem] for word, stem in stems.items()}


def filters(documents: Sequence[harness.Document], words: Sequence[list[str]], holders: dict[str, int], trial: Trial) -> list[str]:
    """Draws each filter from one abstract. A word that is narrowed by another clause may be ten times as common as one alone."""
    rng, drawn = random.Random(0), dict[str, None]()
    while len(drawn) < trial.monitors - 1:
        at = rng.randrange(len(documents))
        rare, uncommon = ([word for word in words[at] if holders[word] <= most] for most in (trial.holders, 10 * trial.holders))
        if not rare:
            continue
        a, b, c, other = rng.choice(rare), rng.choice(rare), rng.choice(uncommon), rng.choice(words[at])
        phrase = re.search(rf"\b{c} [a-z]{{5,}}\b", documents[at]["text"].lower())
        kinds = [a, f"{c} {other}", f"({a} OR {b}) -{other}", f"{c} label:{documents[at]['labels'][0]}", f"{a}*"]
        drawn[rng.choice(kinds + ([f'"{phrase[0]}"'] if phrase else []))] = None
    return list(drawn)


def connect(server: harness.Server) -> closing[http.client.HTTPConnection]:
    return closing(http.client.HTTPConnection(urlsplit(server.http_url).netloc))


def post(connection: http.client.HTTPConnection, route: str, body: bytes) -> None:
    connection.request("POST", "/v1/corpora/default/" + route, body)
    reply = connection.getresponse()
    if (text := reply.read()) and reply.status != 200:
        raise RuntimeError(f"{route}: {text!r}")


def create(binary: Path, store: Path) -> Settings:
    harness.measure(binary, "create", "default", "--data", store)
    settings: Settings = json.loads(harness.measure(binary, "config", "--json", "--data", store).output)["settings"]
    return settings


def prepare(binary: Path, store: Path, wheres: Sequence[str]) -> None:
    """Makes an empty corpus with these monitors, and every job on."""
    create(binary, store)
    harness.measure(binary, "config", "set", "--off", "monitors", "--data", store)  # Or it would index them after each is added.
    named = [(f"m{i}", where) for i, where in enumerate(wheres)] + [(LAST, LAST)]
    with harness.serving(binary, store) as server, ThreadPoolExecutor(ADDERS) as pool:

        def add(first: int) -> None:
            with connect(server) as connection:
                for name, where in named[first::ADDERS]:
                    post(connection, "monitors/add", json.dumps({"name": name, "where": where}).encode())

        list(pool.map(add, range(ADDERS)))
    harness.measure(binary, "config", "set", "--on", "monitors", "--data", store)


def listen(broker: socket.socket, ends_with: int) -> list[tuple[float, bytes]]:
    """Returns whole lines with the time that they came, up to the last monitor's event for a document."""
    heard, rest, end = [], b"", re.compile(rb'"monitor":"%s"[^\n]*?"id":"%d"' % (LAST.encode(), ends_with))
    while received := broker.recv(1 << 20):
        lines, _, rest = (rest + received).rpartition(b"\n")
        heard.append((time.perf_counter(), lines))
        if b"PING\r" in lines:
            broker.sendall(b"PONG\r\n")
        if LAST.encode() in lines and end.search(lines):
            return heard
    raise RuntimeError("the broker closed the connection")


def run(binary: Path, store: Path, uploads: Sequence[bytes], pace: float) -> tuple[float, list[float], float]:
    """Returns the seconds until the last match, each match's delay since its document was due to be sent, and the service's peak MB."""
    with harness.serving(binary, store) as server, connect(server) as connection, ThreadPoolExecutor(1) as pool:
        address, last = urlsplit(server.broker_url), len(uploads) * PER_UPLOAD
        with socket.create_connection((address.hostname, address.port or 0), timeout=120) as broker:
            broker.sendall(b'CONNECT {"verbose":false}\r\nSUB fq.default.monitors 1\r\n')
            post(connection, "docs", json.dumps({"id": str(last + 1), "text": LAST}).encode())
            listen(broker, last + 1)  # The monitors are now loaded.
            listening, began = pool.submit(listen, broker, last), time.perf_counter()
            for i, upload in enumerate([*uploads, json.dumps({"id": str(last), "text": LAST}).encode()]):
                time.sleep(max(0.0, began + i * PER_UPLOAD / pace - time.perf_counter()))
                post(connection, "docs", upload)
            heard = listening.result()
        peak = int(Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    delays = [at - began - int(number) // PER_UPLOAD * PER_UPLOAD / pace for at, lines in heard for _, number in EVENT.findall(lines)]
    return heard[-1][0] - began, sorted(delays), peak


def uploads_of(documents: Sequence[harness.Document]) -> list[bytes]:
    lines = [json.dumps({**document, "id": str(i)}) for i, document in enumerate(documents)]
    return ["\n".join(lines[i : i + PER_UPLOAD]).encode() for i in range(0, len(lines), PER_UPLOAD)]


def main() -> None:
    args, rows = harness.arguments(__doc__).parse_args(), []
    documents = list(harness.documents(sorted((args.corpora / "arxiv").glob("part-*.jsonl.gz"))))
    uploads = uploads_of(documents)
    with tempfile.TemporaryDirectory() as folder:
        words, holders = words_of(documents, set(create(args.binary, Path(folder))["analyzer"]["stop_words"]))
    for trial in TRIALS:
        with tempfile.TemporaryDirectory() as folder:
            paced, hurried = Path(folder, "paced"), Path(folder, "hurried")
            prepare(args.binary, paced, filters(documents, words, holders, trial))
            shutil.copytree(paced, hurried)
            _, delays, _ = run(args.binary, paced, uploads, PACE)
            seconds, again, peak = run(args.binary, hurried, uploads, float("inf"))
        if len(again) != len(delays):
            raise RuntimeError(f"one run had {len(delays)} matches, and the other {len(again)}")
        percentiles = (f"{delays[len(delays) * percent // 100]:.2f} s" for percent in (50, 99))
        rows.append((f"{trial.monitors:,}", f"{len(delays):,}", *percentiles, f"{len(documents) / seconds:,.0f}", f"{peak:,.0f} MB"))
    harness.table(("Monitors", "Matches", f"Median delay at {PACE:,} a second", "99th percentile", "Documents a second, flat out", "Peak memory"), rows)


if __name__ == "__main__":
    main()
