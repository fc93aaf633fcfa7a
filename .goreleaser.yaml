# `goreleaser release --snapshot --clean` writes the archives to dist/.
version: 2
project_name: jackpot
builds:
  - main: ./cmd/jackpot
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    # Go itself records the tag that `jackpot version` prints.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
archives:
  - formats: [tar.gz]
    files: [LICENSE*, README.md, docs]
checksum:
  name_template: checksums.txt
