#!/bin/sh
# Usage: isolate.sh NAME ADDRESS COMMAND...
# The first process of new namespaces: it shields the host, runs the command, and reaps orphans.
set -eu
[ $$ = 1 ]
name=$1 address=$2
shift 2

hostname "$name"
ip link set lo up
ip address add "$address/32" dev lo

# Daemons keep their state at fixed paths.
for dir in /run /var/lib /var/log /var/tmp /var/cache; do
  mount -t tmpfs -o mode=755 tmpfs "$dir"
done
mkdir /run/etc /run/etc-work
mount -t overlay -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/etc-work overlay /etc
rm -f /etc/hosts # It may be a link to a file of the host's.
printf '127.0.0.1 localhost\n%s %s\n' "$address" "$name" >/etc/hosts

# Of the kernel's settings, only those of this network namespace can be written.
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
findmnt --submounts --raw --noheadings --output TARGET /sys | xargs -n 1 mount -o remount,bind,ro

"$@"
exit $?
