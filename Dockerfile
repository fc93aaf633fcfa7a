# An image with jackpot alone. docs/fleets.md shows how to add solvers.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /jackpot ./cmd/jackpot

# Debian, so that solvers can be installed from packages.
FROM debian:13-slim
RUN useradd --uid 65532 --create-home --home-dir /data jackpot
COPY --from=build /jackpot /usr/local/bin/jackpot
USER 65532
WORKDIR /data
ENTRYPOINT ["jackpot"]
CMD ["--help"]
