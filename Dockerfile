# An image with jackpot alone. docs/fleets.md shows how to add solvers.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags='-s -w' -o /jackpot ./cmd/jackpot

# Debian, so that solvers can be installed from packages. tini reaps what they leave behind.
FROM debian:13-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 65532 --create-home --home-dir /data jackpot
COPY --from=build /jackpot /usr/local/bin/jackpot
USER 65532
WORKDIR /data
ENTRYPOINT ["tini", "--", "jackpot"]
CMD ["--help"]
