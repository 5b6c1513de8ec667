#!/usr/bin/env python3
"""Sends each line of standard input as a document: produce.py [CORPUS]"""

import itertools
import json
import os
import sys
import time
import urllib.error
import urllib.request
import uuid

URL = os.environ.get("FQSTREAM_URL", "http://127.0.0.1:8080")
HEADERS = {"Authorization": "Bearer " + os.environ.get("FQSTREAM_TOKEN", "")}
BATCH, ATTEMPTS = 1000, 10


def send(corpus: str, documents: list[dict[str, str]]) -> str:
    """Returns the receipt. Trying again is safe, because every document has an id."""
    request = urllib.request.Request(f"{URL}/v1/corpora/{corpus}/docs", json.dumps(documents).encode(), HEADERS)
    for _ in range(ATTEMPTS):
        try:
            with urllib.request.urlopen(request, timeout=60) as reply:
                return str(reply.read().decode())
        except urllib.error.HTTPError as refusal:
            if refusal.code not in (429, 503):
                sys.exit(json.load(refusal)["error"]["message"])
        except OSError as error:
            print(f"{error}; trying again", file=sys.stderr)
        time.sleep(1)
    sys.exit(f"gave up on {URL}")


def main() -> None:
    corpus = sys.argv[1] if len(sys.argv) > 1 else "default"
    documents = ({"id": uuid.uuid4().hex, "text": line.strip()} for line in sys.stdin if line.strip())
    while batch := list(itertools.islice(documents, BATCH)):
        print(send(corpus, batch), end="")


if __name__ == "__main__":
    main()
