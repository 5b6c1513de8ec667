#!/usr/bin/env bash
# Brings the compose file up, feeds it, kills the active aggregator, checks the counts, and cleans up.
#
#   deploy/smoke.sh           one broker
#   deploy/smoke.sh cluster   three, of which it kills one too
#
# It builds on the images of deploy/stand-ins.sh, unless FQ_GO_IMAGE and FQ_NATS_IMAGE name others.
set -euo pipefail
cd "$(dirname "$0")/.."

files=(-f docker-compose.yml)
case ${1-} in
  "") ;;
  cluster) files+=(-f deploy/cluster/compose.yml) ;;
  *) echo "usage: $0 [cluster]" >&2 && exit 2 ;;
esac
program=(docker-compose)
if docker compose version >/dev/null 2>&1; then program=(docker compose); fi
export COMPOSE_PROJECT_NAME=fqsmoke$$ COMPOSE_HTTP_TIMEOUT=300
export FQ_NATS_PORT='' FQ_HTTP_PORT='' # Free ports, so that it can run beside a real one.

compose() { "${program[@]}" "${files[@]}" "$@"; }
say() { echo "smoke [${SECONDS}s]: $*"; }
fail() { say "FAIL: $*" >&2 && exit 1; }

for tool in docker "${program[0]}" curl; do
  command -v "$tool" >/dev/null || fail "$tool is not installed"
done

work=$(mktemp -d)
clean_up() {
  local status=$?
  if ((status != 0)); then compose logs --no-color --tail 20 >&2 || true; fi
  compose down --volumes --rmi local --timeout 5 >/dev/null 2>&1 || status=1
  docker image prune --force --filter label=fqstream.stage=build >/dev/null || status=1
  rm -rf "$work"
  exit "$status"
}

# await WHAT COMMAND... runs the command until it succeeds.
await() {
  local what=$1 deadline=$((SECONDS + 180))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || fail "gave up waiting until $what"
    sleep 1
  done
  say "$what"
}

fqstream() { docker exec -i "$gateway" fqstream "$@" --corpus smoke; }
http() { curl --fail --silent --show-error --noproxy '*' --max-time 120 "$gateway_url$1" "${@:2}"; }
container_count() { compose ps -q | wc -l; }
all_healthy() { ! compose ps -q | xargs docker inspect --format '{{.State.Health.Status}}' | grep -vx healthy >/dev/null; }
demo_is_live() { (($(compose logs --no-color subscriber | grep -o 'as of message [0-9]*' | sort -u | wc -l) >= 3)); }
workers_of() { fqstream status | awk -v stage="$1" -v state="$2" '$1 == stage && $2 == state { print $3 }'; }
has_workers() { (($(workers_of "$1" "$2" | wc -l) == $3)); }
heard() { grep -q "\"as_of\":$1," "$work/scores"; }
as_of() { sed -E 's/.*"as_of":([0-9]+).*/\1/'; }

# documents FROM TO TEXT writes documents with those ids. Each also has a word of its own.
documents() { seq "$1" "$2" | sed "s/.*/{\"id\":\"&\",\"text\":\"$3 own&\"}/"; }

if [[ -z ${FQ_GO_IMAGE-} || -z ${FQ_NATS_IMAGE-} ]]; then
  images=$(deploy/stand-ins.sh)
  eval "$images"
fi
trap clean_up EXIT
say "building"
compose build --force-rm >"$work/log" 2>&1 || fail "$(cat "$work/log")"
say "starting"
compose up -d >"$work/log" 2>&1 || fail "$(cat "$work/log")"
gateway=$(compose ps -q gateway)
await "all $(container_count) containers are healthy" all_healthy
await "the subscriber shows live scores of the demonstration feed" demo_is_live
[[ $(docker inspect --format '{{.Config.User}}' "$gateway") == 65532:65532 ]] || fail "the image runs as another user"
! compose ps -q | xargs -n 1 docker port | grep -v -- '-> 127\.0\.0\.1:' || fail "a port is open beyond loopback"

gateway_url=http://$(docker port "$gateway" 8080)
[[ $(http /) == *'<title>'* ]] || fail "the gateway serves no dashboard"
[[ $(http /metrics) == *go_goroutines* ]] || fail "the gateway serves no metrics"

fqstream create --tokenizer whitespace >/dev/null
fqstream watch --json scores.terms >"$work/scores" 2>/dev/null & # It ends with its container.
first=$(documents 1 1000 "oak oak elm" | fqstream feed --json - | as_of)
await "a subscriber has the scores of 1,000 documents" heard "$first"

active=$(workers_of aggregate active)
docker kill "$active" >/dev/null
say "killed the active aggregator"
if [[ ${1-} == cluster ]]; then
  compose kill nats2 2>/dev/null
  say "killed a broker"
fi
documents 901 1500 "ash" | http /v1/corpora/smoke/docs --data-binary @- >/dev/null
last=$(seq 1 100 | sed 's/.*/{"id":"&","delete":true}/' | fqstream feed --json - | as_of)
await "the standby has counted the replacements and deletes" heard "$last"
[[ $(workers_of aggregate active) != "$active" ]] || fail "the dead aggregator is still the active one"

# Left are ids 101 to 900 with four tokens each, and 901 to 1500 with two.
stats=$(http /v1/corpora/smoke/stats --data '{}')
[[ $stats == *'"documents":1400,"terms":1403,"tokens":4400,'* ]] || fail "the counts are $stats"
fqstream verify

compose up -d --no-recreate --no-deps --scale ingest=3 ingest >"$work/log" 2>&1 || fail "$(cat "$work/log")"
await "--scale has added a third ingest worker" has_workers ingest active 3
say "passed"
