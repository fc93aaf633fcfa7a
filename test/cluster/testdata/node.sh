#!/bin/sh
# Prepares the namespaces for a kubelet.
set -eu

# Each hierarchy is mounted from the root of this cgroup namespace, so the host's groups are out of reach.
umount --recursive /sys/fs/cgroup
mount -t tmpfs tmpfs /sys/fs/cgroup
grep -E '[:,](cpu|cpuacct|cpuset|memory|devices|freezer|blkio|pids)[:,]' /proc/self/cgroup | cut -d: -f2 |
  while read -r controllers; do
    mkdir "/sys/fs/cgroup/$controllers"
    mount -t cgroup -o "$controllers" cgroup "/sys/fs/cgroup/$controllers"
  done

# A kubelet would set these for the whole machine. It is shown private files that have its values already.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  file=$(mktemp -p /run)
  echo "${setting#*=}" >"$file"
  mount --bind "$file" "/proc/sys/${setting%=*}"
done

mkdir -p /var/lib/volume /run/cni
cat >/run/cni/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.1.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}
]}
END
