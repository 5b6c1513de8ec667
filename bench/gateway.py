"""Holds event streams and queries open over HTTP during a feed, and counts what goes wrong."""

import asyncio
import itertools
import json
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import urlsplit

import harness

STREAMS, QUERY_RATE, DOCUMENT_RATE, POST_RATE = 200, 200, 500, 10
BACKLOG = 5000
PREDICTION, DROPPED = b"event: predictions\n", b"event: dropped\n"
QUERIES = {
    "stats": "{}",
    "terms": "{}",
    "search": '{"text": "coffee export quotas"}',
    "classify": '{"text": "Oil prices rose after OPEC agreed to cut output"}',
}


class Load:
    def __init__(self, url: str) -> None:
        self.address = urlsplit(url)
        self.latencies: dict[str, list[float]] = defaultdict(list)
        self.errors: list[str] = []
        self.predictions = [0] * STREAMS

    async def open(self, method: str, path: str, body: str = "") -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Speaks HTTP/1.0, whose replies come in one piece: a library would take more CPU than the server."""
        reader, writer = await asyncio.open_connection(self.address.hostname, self.address.port)
        head = f"{method} /v1/corpora/default/{path} HTTP/1.0\r\nHost: localhost\r\nContent-Length: {len(body.encode())}\r\n\r\n"
        writer.write((head + body).encode())
        status = (await reader.readuntil(b"\r\n\r\n")).split()[1]
        if status != b"200":
            raise ConnectionError(f"{path}: {status.decode()} {(await reader.read()).decode()}")
        return reader, writer

    async def post(self, path: str, body: str, due: float) -> None:
        """Times a request from when it was due, so that a late start counts against it."""
        try:
            reader, writer = await self.open("POST", path, body)
            if json.loads(await reader.read()).get("rejections"):
                self.errors.append("a document was rejected")
            writer.close()
        except (OSError, EOFError, ValueError) as error:
            self.errors.append(str(error))
        self.latencies[path].append(time.monotonic() - due)

    async def listen(self, number: int, reader: asyncio.StreamReader) -> None:
        tail = b""
        while data := await reader.read(1 << 20):
            data = tail + data
            self.predictions[number] += data.count(PREDICTION)
            if DROPPED in data:
                break
            tail = data[1 - len(PREDICTION) :]
        self.errors.append("a stream ended")


async def steadily(rate: int, seconds: int, request: Callable[[float], Awaitable[None]]) -> None:
    """Starts requests on schedule, whether or not the earlier ones have been answered."""
    began, started = time.monotonic(), []
    for n in range(rate * seconds):
        await asyncio.sleep(began + n / rate - time.monotonic())
        started.append(asyncio.ensure_future(request(began + n / rate)))
    await asyncio.gather(*started)


async def hold(load: Load, stories: list[harness.Document], seconds: int) -> None:
    feed = (json.dumps({**story, "id": f"live-{n}"}) for n, story in enumerate(itertools.cycle(stories)))
    queries = itertools.cycle(QUERIES.items())
    streams = [await load.open("GET", "events") for _ in range(STREAMS)]
    listeners = [asyncio.create_task(load.listen(n, reader)) for n, (reader, _) in enumerate(streams)]
    await asyncio.gather(
        steadily(QUERY_RATE, seconds, lambda due: load.post(*next(queries), due)),
        steadily(POST_RATE, seconds, lambda due: load.post("docs", "\n".join(itertools.islice(feed, DOCUMENT_RATE // POST_RATE)), due)),
    )
    deadline = time.monotonic() + 60
    while min(load.predictions) < DOCUMENT_RATE * seconds and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
    for listener in listeners:
        listener.cancel()
    load.errors += ["a stream missed predictions" for count in load.predictions if count < DOCUMENT_RATE * seconds]


async def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--seconds", type=int, default=30)
    arguments = parser.parse_args()
    stories = list(harness.documents([arguments.corpora / "reuters/all.jsonl.gz"]))
    with tempfile.TemporaryDirectory() as folder:
        backlog, store = Path(folder, "backlog.jsonl"), Path(folder, "store")
        backlog.write_text("\n".join(map(json.dumps, stories[:BACKLOG])))
        for command in (["feed", backlog], ["topics"], ["classify", "--text=oil"]):
            harness.measure(arguments.binary, *command, "--data", store)
        with harness.serving(arguments.binary, store) as server:
            load = Load(server.http_url)
            await load.open("POST", "stats")
            began, cpu = time.monotonic(), harness.cpu_seconds(server.pid)
            await hold(load, stories[BACKLOG:], arguments.seconds)
            cores = (harness.cpu_seconds(server.pid) - cpu) / (time.monotonic() - began)

    rows = [
        [path, f"{len(times):,}", *(f"{1000 * statistics.quantiles(times, n=100)[p]:.0f}" for p in (49, 98))]
        for path, times in sorted(load.latencies.items())
    ]
    harness.table(["Request", "Count", "Median, ms", "99th percentile, ms"], rows)
    totals = [str(STREAMS), f"{sum(load.predictions):,}", str(len(load.errors)), f"{cores:.2f}"]
    harness.table(["Streams", "Predictions delivered", "Errors", "Server's cores"], [totals])
    if load.errors:
        sys.exit(f"the first error: {load.errors[0]}")


if __name__ == "__main__":
    asyncio.run(main())
