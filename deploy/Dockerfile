# Build from the top of the repository: docker build -f deploy/Dockerfile -t fqstream .
ARG GO_IMAGE=golang:1.26

FROM ${GO_IMAGE} AS build
LABEL fqstream.stage=build
ENV CGO_ENABLED=0
WORKDIR /empty
WORKDIR /src
COPY go.mod go.sum ./
RUN ["go", "mod", "download"]
COPY . .
RUN ["go", "build", "-ldflags=-s -w", "-o", "/out/", "./cmd/..."]

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /empty /tmp
COPY --from=build --chown=65532:65532 /empty /data
COPY --from=build --chown=65532:65532 /empty /cache
COPY --from=build /out/ /bin/
USER 65532:65532
ENV XDG_CACHE_HOME=/cache
WORKDIR /data
CMD ["fqstream", "--help"]
