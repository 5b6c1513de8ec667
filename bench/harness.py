"""What the benchmarks share: their arguments, running the binary, and printing tables."""

import argparse
import gzip
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict


class Document(TypedDict, total=False):
    id: str
    title: str
    story: str
    text: str
    labels: list[str]
    time: str
    keyphrases: list[str]


@dataclass(frozen=True)
class Usage:
    """What one run of a program printed and cost."""

    output: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Server:
    pid: int
    broker_url: str
    http_url: str


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--binary", type=Path, required=True, help="the built fqstream")
    parser.add_argument("--corpora", type=Path, required=True, help="the folder of test collections")
    return parser


def measure(*command: str | Path | int) -> Usage:
    """Runs a command to its end, and fails if it does."""
    with tempfile.NamedTemporaryFile("r") as costs:
        began = time.perf_counter()
        # GNU time reports the peak, since a child of this process would inherit this one's.
        timed = ["/usr/bin/time", "--format", "%U %S %M", "--output", costs.name, *map(str, command)]
        output = subprocess.run(timed, stdout=subprocess.PIPE, text=True, check=True).stdout
        seconds = time.perf_counter() - began
        user, system, kibibytes = map(float, costs.read().split())
    return Usage(output, seconds, user + system, kibibytes * 1024 / 1e6)


@contextmanager
def serving(binary: Path, store: Path, *flags: str) -> Iterator[Server]:
    """Starts `fqstream serve` on free ports, waits until it is ready, and stops it however the block ends."""
    command = [str(binary), "serve", "--data", str(store), "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", *flags]
    # The log goes to a file, since a pipe that nobody reads would fill up and block the server.
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log) as process:
        try:
            while not (found := re.search(rb'.*"message":"ready"}\n', Path(log.name).read_bytes())):
                if process.poll() is not None:
                    raise RuntimeError(f"serve ended before it was ready: {Path(log.name).read_text()}")
                time.sleep(0.05)
            ready = json.loads(found[0])
            yield Server(process.pid, ready["broker"], ready["http"])
        finally:
            process.terminate()


def documents(paths: Iterable[Path]) -> Iterator[Document]:
    """Reads gzipped JSON Lines."""
    for path in paths:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            yield from map(json.loads, lines)


def cpu_seconds(pid: int) -> float:
    """Returns the CPU that a running process has used so far."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def written_bytes(pid: int) -> int:
    """Returns what a running process has sent to the disk so far."""
    return int(Path(f"/proc/{pid}/io").read_text().partition("\nwrite_bytes:")[2].split()[0])


def wait_until_idle(pid: int) -> None:
    """Returns once a service has made its fits, and uses under a twentieth of a core."""
    before = -1.0
    while (now := cpu_seconds(pid)) - before > 0.2:
        before = now
        time.sleep(4)


def folder_megabytes(folder: Path) -> float:
    return sum(os.path.getsize(Path(parent, name)) for parent, _, names in os.walk(folder) for name in names) / 1e6


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)
