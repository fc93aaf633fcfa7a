#!/usr/bin/env bash
# Has the fleet run a command 100 times, with grpcurl and jq alone: client.sh ACCESS_FILE
# shellcheck disable=SC2016 # ${TOKEN} is for grpcurl to expand, which keeps it off the command line.
set -euo pipefail
access=$1
TOKEN=$(jq -r .token "$access")
export TOKEN

call() {
	grpcurl -cacert <(jq -r .ca "$access") -expand-headers -H 'authorization: Bearer ${TOKEN}' \
		-d "$2" "$(jq -r .address "$access")" "jackpot.v1.$1"
}

call StudyService/CreateStudy '{"study": {"name": "grpcurl", "spec": {
	"goal": "GOAL_MAXIMIZE",
	"budget": {"pulls": 100},
	"arms": [{"name": "draw", "command": "awk \"BEGIN {print {seed} % {sides}}\"", "grid": [{"key": "sides", "values": ["6", "1000"]}]}]
}}}' >/dev/null

best=$(call StudyService/WatchStudy '{"name": "grpcurl"}' | jq --slurp 'last.status.best')
printf '%s ' "$(jq '.value // 0' <<<"$best")"
call FileService/DownloadFile "$(jq '{sha256: .solutionSha256}' <<<"$best")" | jq -r .data | base64 --decode
