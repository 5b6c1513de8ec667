"""Times each view of the dashboard on the arXiv abstracts, in Chromium, once the models are fitted."""

import os
import subprocess
import tempfile
from pathlib import Path

import harness


def main() -> None:
    args = harness.arguments(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as store:
        harness.measure(args.binary, "feed", "--data", store, *sorted(args.corpora.glob("arxiv/part-*.jsonl.gz")))
        with harness.serving(args.binary, Path(store)) as server:
            harness.wait_until_idle(server.pid)
            command = ["go", "test", "-tags", "slow", "./internal/web", "-run", "^$", "-bench", "Views", "-benchtime", "3x"]
            subprocess.run(command, env=os.environ | {"FQTEST_SERVER": server.http_url}, check=True)


if __name__ == "__main__":
    main()
