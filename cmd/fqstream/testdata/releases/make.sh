#!/usr/bin/env bash
# Usage: make.sh FQSTREAM FOLDER. Saves a small store and its backup as that program writes them.
# Run it once for each new format version, into a new folder; never over an old one.
set -euo pipefail
fqstream=$(realpath "$1")
mkdir "$2"
out=$(realpath "$2")
cd "$(mktemp -d)"

await() { until "$fqstream" "${@:2}" --json | grep -q "$1"; do sleep 0.1; done; }

# Version 1 has no such corpus.
"$fqstream" feed - --corpus again --dedupe --no-stem <<<'{"id": "a", "text": "The WHO said C++ is not working at the café"}' >/dev/null
"$fqstream" reindex --corpus again --stem --add-stop-words said >/dev/null

"$fqstream" create --phrases --dedupe --window-documents 100 --min-df 1 --rank 2 >/dev/null
"$fqstream" serve --listen 127.0.0.1:0 --http 127.0.0.1:0 2>log &
service=$!
trap 'kill -9 $service 2>/dev/null || true' EXIT
until grep -q '"ready"' log; do sleep 0.1; done
http=$(sed -n 's/.*"http":"\([^"]*\)".*/\1/p' log)
post() { curl -fsS "$http/v1/corpora/default/docs" --data-binary @-; }

post <<'END'
{"id": "a", "time": "2026-01-01T00:00:00Z", "text": "Heavy rain, and heavy rain again", "labels": ["weather"], "tags": ["north"], "meta": {"page": 1}}
{"id": "b", "time": "2026-01-02T00:00:00Z", "text": "Heavy rain floods roads", "labels": ["weather"]}
{"id": "c", "time": "2026-01-03T00:00:00Z", "text": "Late goals win matches", "labels": ["sport"]}
{"id": "d", "time": "2026-01-04T00:00:00Z", "text": "Goals decide finals", "labels": ["weather"]}
{"id": "e", "time": "2026-01-05T00:00:00Z", "text": "Snow"}
{"id": "copy", "time": "2026-01-05T00:00:00Z", "text": "snow"}
{"id": "no text"}
END
await '"as_of":1' stats
post <<'END'
{"id": "d", "relabel": ["sport"]}
{"id": "e", "delete": true}
END
"$fqstream" config set --window-documents 5 --off classifier,topics,dimensions >/dev/null
for model in topics dimensions; do "$fqstream" "$model" --fresh >/dev/null; done
"$fqstream" classify --fresh --text rain >/dev/null
await '"id":"e"\|"id":"a"' predictions
"$fqstream" backup "$out/default.backup"

# The service dies with this message confirmed, and not yet committed.
post <<<'{"id": "f", "time": "2026-01-06T00:00:00Z", "text": "Rain stops matches"}'
kill -9 $service
wait $service || true
rm fqstream-data/holder.json
python3 -m zipfile -c "$out/store.zip" fqstream-data
