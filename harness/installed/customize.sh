#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# customize.sh ROOT DEPENDS ARGUMENTS: what an installer would do to a new Debian root, and a service
# that runs the job. It changes no sysctl. The packages that DEPENDS needs go to apt's cache, and
# GRUB passes the ARGUMENTS to the kernel.
set -eu
root=$1

chroot "$root" apt-get clean
chroot "$root" apt-get satisfy -y --download-only "$2"
chroot "$root" useradd -m -s /bin/bash -G sudo admin
echo 'admin ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/admin"
echo guest >"$root/etc/hostname"
echo '127.0.0.1 localhost guest' >"$root/etc/hosts"
printf '%s\n' 'LABEL=root / ext4 defaults 0 0' 'LABEL=job /mnt/job ext4 ro 0 0' >"$root/etc/fstab"

# "quiet" would keep warnings from the console.
mkdir -p "$root/etc/default/grub.d"
cat >"$root/etc/default/grub.d/guest.cfg" <<EOT
GRUB_TIMEOUT=0
GRUB_TERMINAL=console
GRUB_CMDLINE_LINUX_DEFAULT="systemd.show_status=error"
GRUB_CMDLINE_LINUX="$3 panic=-1 oops=panic"
EOT

cat >"$root/etc/systemd/system/job.service" <<'EOT'
[Unit]
After=multi-user.target
SuccessAction=poweroff-force
FailureAction=poweroff-force

[Service]
ExecStart=/mnt/job/job
IgnoreSIGPIPE=no
TasksMax=infinity
OOMPolicy=continue

[Install]
WantedBy=multi-user.target
EOT
# The tests start the servers that they need, and no timer disturbs them.
chroot "$root" systemctl enable job
chroot "$root" systemctl disable nginx postgresql nfs-server nfs-blkmap rpcbind rpcbind.socket
chroot "$root" systemctl mask timers.target getty.target e2scrub_reap
