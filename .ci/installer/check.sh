#!/bin/bash
# Runs the installer for real, in a Debian root folder. Needs root, debootstrap and `make install`.
# With --boot it starts the installed door under systemd instead, which needs qemu-system-x86.
# FACELATCH_BUNDLE names a bundle of the last release, and saves making one.
set -Eeuo pipefail
[[ $* =~ ^(bookworm|trixie)\ . && ($# == 2 || "$1 $3" == "trixie --boot") ]] ||
  { echo "usage: bash $0 bookworm FOLDER | trixie FOLDER [--boot]" >&2 && exit 2; }

LAST_RELEASE=bed6852
root=$(realpath -m "$2")
repository=$(realpath "$(dirname "$0")/../..")
checkout="/home/pi/face latch"
# shellcheck source=.ci/debian_root.sh
source "$repository/.ci/debian_root.sh"

inside() {
  in_root ${FACELATCH_ASSETS:+FACELATCH_ASSETS=/assets} bash "$checkout/.ci/installer/$1" "${@:2}"
}

make_root "$1" systemd-sysv,dbus,udev
copy_checkout "$root$checkout"
rm -rf "$root/assets" "$root"/home/pi/released{,.bundle}
git -C "$repository" archive --prefix=released/ $LAST_RELEASE | tar -C "$root/home/pi" -x
[[ -z ${FACELATCH_ASSETS:-} ]] || cp -rL "$FACELATCH_ASSETS" "$root/assets"
[[ -z ${FACELATCH_BUNDLE:-} ]] || install -m 644 "$FACELATCH_BUNDLE" "$root/home/pi/released.bundle"
cp -r "$("$repository/.venv/bin/python" -c \
  'from facelatch_tools.assets import orl_faces; print(orl_faces())')/s5" "$root/home/pi/"

if (($# == 2)); then
  inside chroot.sh
  exit
fi

inside booted.sh prepare
trap 'rm -f "$root.img"' EXIT
mke2fs -q -F -t ext4 -d "$root" "$root.img" 6G
# -icount ties the guest's clock to its own work, so a busy host cannot trip the watchdog.
timeout 3600 qemu-system-x86_64 -accel tcg -icount shift=0,sleep=off -cpu Nehalem -m 2G \
  -nographic -serial mon:stdio -serial null -no-reboot -nic none \
  -drive "file=$root.img,format=raw,if=virtio" \
  -kernel "$(realpath "$root/vmlinuz")" -initrd "$root/boot/check.img" \
  -append "root=/dev/vda rw console=ttyS0 quiet panic=-1 mitigations=off" </dev/null |
  tee "$root.log"
grep -q "All passed" "$root.log"
