#!/bin/sh
# Makes the images that the Dockerfile and the kubelet would pull, from a Debian root file system.
set -eu

container=$(buildah from scratch)
buildah add --quiet "$container" "$1" /
buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
buildah commit --quiet --rm "$container" docker.io/library/debian:13-slim

derive() {
  name=$1
  shift
  container=$(buildah from --pull-never debian:13-slim)
  buildah config "$@" "$container"
  buildah commit --quiet --rm "$container" "$name"
}
derive docker.io/library/golang:1.26 --env PATH=/usr/local/go/bin:/usr/bin:/bin --env GOPATH=/go --env GOCACHE=/go/cache --env GOPROXY=off
derive localhost/pause:latest --entrypoint '["sleep", "infinity"]'
docker push localhost/pause:latest
