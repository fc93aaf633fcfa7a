#!/bin/sh
# Runs a command in new cgroups below the caller's own, and removes them after it.
set -eu

controllers='cpu cpuacct cpuset memory devices freezer blkio pids'
groups=
for controller in $controllers; do
  own=$(grep -E "[:,]${controller}[:,]" /proc/self/cgroup | cut -d: -f3)
  if [ -z "$own" ]; then
    echo "this test needs cgroup v1, and the host has no $controller hierarchy" >&2
    exit 1
  fi
  groups="$groups /sys/fs/cgroup/$controller${own%/}/jackpot-test-$$"
done

trap 'for group in $groups; do [ ! -d "$group" ] || find "$group" -depth -type d -delete; done' EXIT
trap 'exit 1' INT TERM
for group in $groups; do
  mkdir -p "$group"
  for setting in cpuset.cpus cpuset.mems; do
    [ ! -e "$group/$setting" ] || cat "$group/../$setting" >"$group/$setting"
  done
done

# shellcheck disable=SC2016 # The inner shell expands these.
sh -ec 'for group in $0; do echo $$ >"$group/cgroup.procs"; done; exec "$@"' "$groups" "$@"
