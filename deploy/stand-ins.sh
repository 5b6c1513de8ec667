#!/usr/bin/env bash
# Builds local stand-ins for the official golang and nats images, for a machine that reaches no
# registry, and prints the variables that make the compose file use them:
#
#   eval "$(deploy/stand-ins.sh)" && docker compose up
#
# They hold the installed Go and the real nats-server of go.mod. The Go one also holds this
# project's modules, compiled, so a build in it needs no network and compiles only fqstream.
set -euo pipefail
cd "$(dirname "$0")/.."
export CGO_ENABLED=0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Lists the compiled packages that the programs import, and the cache's index entries for them.
compiled_dependencies() {
  local cache
  cache=$(go env GOCACHE)
  go list -deps -export -f '{{if not (and .Module .Module.Main)}}{{.Export}}{{end}}' ./cmd/... | tee "$work/compiled"
  sed 's|.*/||; s|-d$||' "$work/compiled" >"$work/ids"
  grep -rlF --include='*-a' -f "$work/ids" "$cache"
}

module_archives() {
  {
    go mod download -json | sed -nE 's/.*"(Info|Zip)": "(.*)",?$/\2/p' | sed 'p; s/\.zip$/.ziphash/'
    find "$(go env GOMODCACHE)/cache/download" -name '*.mod' # Choosing versions reads those of many more.
  } | sort -u
}

# Everything keeps its path, since paths are part of the build cache's keys.
build_go() {
  local root
  root=$(go env GOROOT)
  {
    printf '%s\n' "$root"/{bin/go,pkg,src,lib,go.env,VERSION} /etc/ssl/certs/ca-certificates.crt
    module_archives
    compiled_dependencies
  } >"$work/files"
  mkdir -p "$work/go/tmp"
  tar -c --dereference --absolute-names --transform 's|^/||' --exclude testdata --exclude '*_test.go' --exclude "$root/src/cmd" \
    -T "$work/files" -C "$work/go" tmp |
    docker import --change "ENV PATH=$root/bin GOROOT=$root GOMODCACHE=$(go env GOMODCACHE) GOCACHE=$(go env GOCACHE) GOPROXY=off GOTOOLCHAIN=local" - "$1"
}

# The compose file's health check runs the wget that the official image has.
build_nats() {
  local wget
  wget=$(command -v wget) || { echo "install wget: the stand-in for nats needs it" && exit 1; }
  go build -o "$work/nats/usr/bin/nats-server" github.com/nats-io/nats-server/v2
  cp "$wget" "$work/nats/usr/bin/"
  ldd "$wget" | grep -o '/[^ ]*' | xargs cp --dereference --parents -t "$work/nats"
  tar -c -C "$work/nats" . | docker import - "$1"
}

tag=$({ go version && cat go.mod go.sum deploy/stand-ins.sh; } | sha256sum | cut -c1-12)
for name in go nats; do
  image=fqstream-stand-in-$name:$tag
  docker image inspect "$image" >/dev/null 2>&1 || "build_$name" "$image" >&2
  echo "export FQ_${name^^}_IMAGE=$image"
done
