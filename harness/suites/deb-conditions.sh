#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The cases of guest/conditions.sh, on the machines that they need.
. "$(dirname "$0")/../lib/common.sh"
. "$HARNESS/lib/suite.sh"

# QEMU's clock cannot wake a guest from suspend to idle. A second serial port does.
port=$(mktemp -d)/port
mkfifo "$port".{in,out}
while sleep 3; do echo; done 1<>"$port.in" &
trap 'kill $! && rm -r "${port%/*}"' EXIT

installed 'harness/guest/conditions.sh suspend_to_idle hotplug numa pressure' \
	-serial "pipe:$port" -smp 2,sockets=2 -m 1G \
	-object memory-backend-ram,id=m0,size=512M -numa node,cpus=0,memdev=m0 \
	-object memory-backend-ram,id=m1,size=512M -numa node,cpus=1,memdev=m1
BOOT=nohz_full=1 installed 'harness/guest/conditions.sh nohz_full huge_pages zram'
