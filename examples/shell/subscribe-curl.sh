#!/bin/sh
# Prints the best terms now, and whenever they change: subscribe-curl.sh [CORPUS]
exec curl --silent --show-error --fail-with-body --no-buffer --header "Authorization: Bearer ${FQSTREAM_TOKEN:-}" \
  "${FQSTREAM_URL:-http://127.0.0.1:8080}/v1/corpora/${1:-default}/events?subject=scores.terms"
