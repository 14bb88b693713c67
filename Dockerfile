FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X historyd/internal/config.Version=$VERSION" -o /out/historyd ./cmd/historyd \
    && mkdir -p /out/data /out/ledger

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/historyd /historyd
COPY --from=build --chown=65532:65532 /out/data /data
COPY --from=build --chown=65532:65532 /out/ledger /ledger
USER 65532:65532
# The container refuses to start until --auth says who may see the logs.
ENV HISTORYD_LISTEN=:18080 HISTORYD_STORE=/data/store
# /data is a cache, but the ledger outlives the logs. So it has a volume of its own.
ENV HISTORYD_LEDGER=/ledger/ledger.db
# `export` replays into a temporary folder, and the image has no /tmp.
ENV TMPDIR=/data
EXPOSE 18080
VOLUME /data /ledger
ENTRYPOINT ["/historyd"]
