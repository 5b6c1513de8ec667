"""What one `serve` costs with many small corpora and nothing to do. It reads /proc, so it needs Linux."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import harness

EXAMPLES = Path(__file__).parent.parent / "examples" / "news.jsonl"


def resident_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def main() -> None:
    parser = harness.arguments(__doc__)
    parser.add_argument("--count", type=int, default=100, help="how many corpora, of 50 documents each")
    parser.add_argument("--settle", type=float, default=75, help="seconds for the jobs to end their periods")
    parser.add_argument("--seconds", type=float, default=60, help="how long to measure")
    args = parser.parse_args()
    documents = b"".join(EXAMPLES.read_bytes().splitlines(keepends=True)[:50])
    with tempfile.TemporaryDirectory() as folder, harness.serving(args.binary, Path(folder, "store"), "--corpus", "c0") as server:
        for number in range(args.count):
            for command in (["create"], ["feed", "-"], ["terms"]):
                subprocess.run([args.binary, *command, "--nats", server.broker_url, "--corpus", f"c{number}"],
                               input=documents, capture_output=True, check=True)
        time.sleep(args.settle)
        before = harness.cpu_seconds(server.pid)
        time.sleep(args.seconds)
        share = (harness.cpu_seconds(server.pid) - before) / args.seconds
        row = [str(args.count), f"{share:.1%}", f"{resident_megabytes(server.pid):.0f} MB"]
    harness.table(["Idle corpora", "Share of a core", "Memory"], [row])


if __name__ == "__main__":
    main()
