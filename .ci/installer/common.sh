# shellcheck shell=bash disable=SC2034
# What the scripts that run inside the root folder share.
set -Eeuo pipefail
trap '((BASH_SUBSHELL)) || echo "FAILED at line $LINENO: $BASH_COMMAND" >&2' ERR
# They purge, so they must never run on a real door.
[[ -f /etc/outer-certificates.crt ]] || { echo "Start this through check.sh" >&2 && exit 2; }

CHECKOUT="/home/pi/face latch"
CURRENT=/opt/facelatch/current
DATA=/var/lib/facelatch
LAST_VERSION=0.1.0
RELEASED_BUNDLE=()
[[ ! -e /home/pi/released.bundle ]] || RELEASED_BUNDLE=(--bundle /home/pi/released.bundle)

step() { printf '\n######## %s\n' "$*"; }
installer() { bash "$CHECKOUT/firmware_config/install.sh" "$@"; }
installer_fails() { if installer "$@"; then return 1; fi; }
version_is() { [[ $(facelatch --version) == *" $1" ]]; }
set_version() { sed -i "s/^version = .*/version = \"$1\"/" "$CHECKOUT/pyproject.toml"; }
releases_kept() { [[ $(find /opt/facelatch/releases -mindepth 1 -maxdepth 1 | wc -l) == "$1" ]]; }

install_last_release() {
  bash /home/pi/released/firmware_config/install.sh "${RELEASED_BUNDLE[@]}"
  version_is $LAST_VERSION
  facelatch enroll Ada /home/pi/s5/[1-5].pgm
}

door_knows_ada() {
  [[ -z $(find $DATA ! -user facelatch -o -perm /077) ]]
  install -m 644 /home/pi/s5/9.pgm /tmp/visitor.pgm
  runuser -u facelatch -- facelatch verify --json /tmp/visitor.pgm | grep '"person": "Ada"'
}
