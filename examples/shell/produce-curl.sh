#!/bin/sh
# Sends a file of JSON Lines, gzipped or not: produce-curl.sh FILE [CORPUS]
exec curl --silent --show-error --fail-with-body --header "Authorization: Bearer ${FQSTREAM_TOKEN:-}" \
  --data-binary "@${1:?name a file of JSON Lines}" "${FQSTREAM_URL:-http://127.0.0.1:8080}/v1/corpora/${2:-default}/docs"
