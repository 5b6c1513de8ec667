"""Times HTTP posts of one abstract each, from one connection and from many."""

import asyncio
import itertools
import json
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

import harness

POSTS = 5000


async def send(address: str, bodies: list[bytes]) -> None:
    host, _, port = address.partition(":")
    reader, writer = await asyncio.open_connection(host, port)
    for body in bodies:
        writer.write(f"POST /v1/corpora/default/docs HTTP/1.1\r\nHost: {address}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)
        reply = await reader.readuntil(b"}")
        if b'"accepted":1,' not in reply:
            raise RuntimeError(f"a post gave {reply!r}")
    writer.close()


async def send_all(address: str, bodies: list[bytes], connections: int) -> None:
    await asyncio.gather(*(send(address, bodies[first::connections]) for first in range(connections)))


def row(binary: Path, bodies: list[bytes], connections: int) -> list[str]:
    with tempfile.TemporaryDirectory() as store, harness.serving(binary, Path(store)) as server:
        began = time.perf_counter()
        asyncio.run(send_all(urlsplit(server.http_url).netloc, bodies, connections))
        seconds = time.perf_counter() - began
        messages = json.loads(harness.measure(binary, "stats", "--json", "--data", store).output)["as_of"]
    return [str(connections), f"{len(bodies) / seconds:,.0f}", f"{len(bodies) / messages:.1f}"]


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    bodies = [json.dumps(d).encode() for d in itertools.islice(harness.documents(sorted(args.corpora.glob("arxiv/*.jsonl.gz"))), POSTS)]
    harness.table(["Connections", "Posts a second", "Posts that share a sync"], (row(args.binary, bodies, n) for n in (1, 50)))


if __name__ == "__main__":
    main()
