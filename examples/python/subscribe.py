#!/usr/bin/env python3
"""Prints the best terms now, and whenever they change: subscribe.py [CORPUS]"""

import json
import os
import sys
import urllib.error
import urllib.request
from collections.abc import Iterator

URL = os.environ.get("FQSTREAM_URL", "http://127.0.0.1:8080")
HEADERS = {"Authorization": "Bearer " + os.environ.get("FQSTREAM_TOKEN", "")}


def events(corpus: str, subject: str) -> Iterator[tuple[str, str]]:
    """Yields each event's name and data. A live server is never silent for a minute."""
    request = urllib.request.Request(f"{URL}/v1/corpora/{corpus}/events?subject={subject}", headers=HEADERS)
    with urllib.request.urlopen(request, timeout=60) as stream:
        name = ""
        for line in stream:
            field, _, value = line.decode().rstrip("\n").partition(": ")
            if field == "event":
                name = value
            elif field == "data":
                yield name, value


def main() -> None:
    for name, data in events(sys.argv[1] if len(sys.argv) > 1 else "default", "scores.terms"):
        message = json.loads(data)
        if name == "dropped":
            sys.exit(message["error"]["message"])
        print(f"as of {message['as_of']}:", [term["display"] for term in message["terms"][:5]], flush=True)


if __name__ == "__main__":
    try:
        main()
    except urllib.error.HTTPError as refusal:
        sys.exit(json.load(refusal)["error"]["message"])
