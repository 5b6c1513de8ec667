#!/usr/bin/env bash
# Makes ./certificates for secure.conf: an authority, and a year's certificate for the broker, a
# worker, a producer, a subscriber and a viewer. The arguments are more host names for the broker.
set -euo pipefail
umask 077
mkdir certificates # It fails rather than replace an authority that is in use.
cd certificates

# issue NAME OPTION... writes NAME.pem and NAME.key, and shows openssl's chatter only if it fails.
issue() {
  local name=$1 output
  shift
  output=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 \
    -subj "/CN=$name" -keyout "$name.key" -out "$name.pem" "$@" 2>&1) || { echo "$output" >&2 && exit 1; }
}

names=DNS:localhost,IP:127.0.0.1
for host in "$@"; do names+=,DNS:$host; done
signed=(-CA ca.pem -CAkey ca.key -addext "basicConstraints=critical,CA:FALSE")

issue ca
issue server "${signed[@]}" -addext extendedKeyUsage=serverAuth -addext "subjectAltName=$names"
for client in worker producer subscriber viewer; do
  issue "$client" "${signed[@]}" -addext extendedKeyUsage=clientAuth
done
