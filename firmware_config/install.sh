#!/bin/bash
# Installs facelatch as a service on 64-bit Raspberry Pi OS or Debian, Bookworm or Trixie.
set -Eeuo pipefail
umask 022

USAGE="usage: sudo bash install.sh [--bundle FILE]   install, repair or upgrade
       sudo bash install.sh --rollback        go back to the release before
       sudo bash install.sh --uninstall       remove the program; keep people, log and settings
       sudo bash install.sh --purge           remove those too"

SOURCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
SOURCE_PARTS=(pyproject.toml README.md LICENSE edge tools models firmware_config)
PREFIX=/opt/facelatch
DATA=/var/lib/facelatch
SNAPSHOT=$DATA.before-upgrade
BOOT=/boot/firmware
UNITS=/etc/systemd/system
UDEV_RULES=/etc/udev/rules.d/60-facelatch.rules
COMMAND=/usr/local/bin/facelatch
SERVICES=(facelatch.service facelatch-admin.service facelatch-mqtt.service facelatch-site.service)
INCLUDE="include facelatch.txt"
# Pi kernels boot with the memory cgroup off, and without it the services' memory can be swapped.
CGROUP=cgroup_enable=memory
CGROUP_NOTE="# The installer added $CGROUP to cmdline.txt."
# Not the python3 on PATH: apt's picamera2 belongs to this one.
PYTHON=/usr/bin/python3
PIP_OPTIONS=(--quiet --no-cache-dir --only-binary=:all:)
# Pi OS gives pip a second index, whose rebuilt wheels have other hashes than the makers' own.
# A space is an empty list; an empty value would be ignored.
export PIP_EXTRA_INDEX_URL=${PIP_EXTRA_INDEX_URL:-" "}

say() { printf '==> %s\n' "$*"; }
fail() { printf 'Error: %s\n' "$*" >&2; exit 2; }
# False while an image is being prepared in a chroot.
systemd_runs() { [[ -d /run/systemd/system ]]; }
release_at() { readlink -e "$PREFIX/$1" || true; }

check_system() {
  local name
  name=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
  [[ $name =~ ^(bookworm|trixie)$ ]] || fail "this needs Bookworm or Trixie, not '$name'"
  # Not uname: the 32-bit Pi OS runs a 64-bit kernel.
  [[ $(dpkg --print-architecture) =~ ^(arm64|amd64)$ ]] ||
    fail "this system is 32-bit; write the 64-bit Raspberry Pi OS to the card"
  [[ -f $SOURCE/pyproject.toml ]] || fail "to install or upgrade, run the copy in a checkout"
}

install_packages() {
  say "Installing system packages"
  local packages=(ca-certificates procps python3-venv python3-numpy systemd)
  apt-get -qq update
  if apt-cache show python3-picamera2 &>/dev/null; then
    packages+=(python3-picamera2)
  else
    say "apt has no python3-picamera2 here, so only USB and RTSP cameras will work"
  fi
  DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install "${packages[@]}"
}

# Copies the source, so that the build leaves nothing of root's in the checkout.
copy_source() {
  mkdir "$1"
  tar -C "$SOURCE" --exclude=__pycache__ --exclude='*.egg-info' -c "${SOURCE_PARTS[@]}" |
    tar -C "$1" --no-same-owner --no-same-permissions -x
  chmod -R u+w,go+rX "$1"
  # pip must not shadow apt's NumPy, which picamera2's compiled parts are built against.
  $PYTHON -c 'import numpy; print(f"numpy=={numpy.__version__}")' >"$1/constraints.txt"
}

fingerprint() {
  (cd "$1" && $PYTHON --version && find . -type f -print0 | sort -z | xargs -0 sha256sum) | sha256sum
}

libraries_work() { "$1/bin/python" -I -m facelatch.doctor.libraries $DATA/bundles/*.bundle; }

opens_data() {
  local complaint
  [[ -e $DATA/facelatch.db ]] || return 0
  complaint=$("$1/bin/facelatch" --home $DATA people 2>&1 >/dev/null) && return
  echo "$complaint" >&2
  return 1
}

# Sets `release`. A venv cannot be moved, so each is built in its final place.
build_release() {
  local print
  copy_source "$work/source"
  print=$(fingerprint "$work/source")
  release=$(release_at current)
  if [[ -n $release && $(<"$release/fingerprint") == "$print" ]] && libraries_work "$release"; then
    say "This release is already installed"
    return
  fi
  say "Building the Python environment; a running door is not disturbed"
  mkdir -p $PREFIX/releases
  release=$(mktemp -d "$PREFIX/releases/$(date -u +%Y%m%d)-XXXX")
  chmod 755 "$release"
  $PYTHON -m venv --system-site-packages "$release"
  "$release/bin/python" -I -m pip install "${PIP_OPTIONS[@]}" \
    --constraint "$work/source/constraints.txt" "$work/source[heic,osdp,site]" ||
    fail "pip could not install the release; nothing was changed"
  if ! libraries_work "$release"; then
    [[ ! -e $PREFIX/current ]] || fail "the release's libraries do not run; nothing was changed"
    say "Faces will not work until that is fixed; cards and PINs will"
  fi
  cp -r "$work/source/firmware_config" "$release/"
  echo "$print" >"$release/fingerprint"
  sync -f "$release"
}

point() {
  ln -sfn "$2" "$PREFIX/$1.new"
  mv -T "$PREFIX/$1.new" "$PREFIX/$1"
}

remove_unit() {
  [[ ! -e $UNITS/$1 ]] || systemctl --quiet disable "$1"
  rm -f "$UNITS/$1" "$UNITS/$1.d/10-sandbox.conf"
  rmdir "$UNITS/$1.d" 2>/dev/null || true # the owner's drop-ins stay
}

# Makes a release the current one, along with its own units and rules.
activate() {
  local files=$1/firmware_config service
  point current "$1" || return
  ln -sfn $PREFIX/current/bin/facelatch $COMMAND || return
  for service in "${SERVICES[@]}"; do
    # An older release may lack a service.
    [[ -e $files/systemd/$service ]] || { remove_unit "$service" && continue; }
    install -D -m 644 "$files/systemd/$service" "$UNITS/$service" || return
    install -D -m 644 "$files/systemd/sandbox.conf" "$UNITS/$service.d/10-sandbox.conf" || return
  done
  install -D -m 644 "$files/udev.rules" $UDEV_RULES || return
  if systemd_runs; then
    systemctl daemon-reload || return
    { udevadm control --reload && udevadm trigger -s gpio -s dma_heap; } ||
      say "udev did not take the new rules; they apply after a reboot"
  fi
}

# Includes a service that is waiting to be restarted.
running_services() {
  local service
  systemd_runs || return 0
  for service in "${SERVICES[@]}"; do
    if [[ $(systemctl is-active "$service") =~ ^(active|activating|reloading)$ ]]; then
      echo "$service"
    fi
  done
}

stop() { (($# == 0)) || systemctl stop "$@"; }

start_and_watch() {
  local service
  (($#)) || return 0
  systemctl start "$@" || return
  sleep 10
  for service; do
    systemctl is-active --quiet "$service" || return
    [[ $(systemctl show --value -p NRestarts "$service") == 0 ]] || return
  done
}

# Files that the failed release added go too: they would tell the next one that changes were lost.
restore_snapshot() {
  local snapshot=$1 data=$2 path
  while IFS= read -r -d '' path; do
    [[ -e $snapshot/$path || -L $snapshot/$path ]] || rm -rf "${data:?}/$path"
  done < <(find "$data" -mindepth 1 -depth -printf '%P\0')
  cp -a "$snapshot/." "$data"
}

# Moves from the current release to another, or ends up back on the current one.
switch_to() {
  local new=$1 old running
  old=$(release_at current)
  mapfile -t running < <(running_services)
  rm -rf $SNAPSHOT
  # A dropped SSH connection must not leave the door stopped.
  trap '' HUP INT PIPE
  stop "${running[@]}"
  # The data first: a release that is refused must not have removed a newer one's units.
  if cp -a $DATA $SNAPSHOT && opens_data "$new" && activate "$new" &&
    start_and_watch "${running[@]}"; then
    # It holds the keys of people who may be removed later.
    rm -rf $SNAPSHOT
    [[ -z $old ]] || point previous "$old"
    return
  fi
  if [[ -n $old ]]; then
    stop "${running[@]}"
    activate "$old"
    # The other release may have migrated the database before it failed.
    if ! opens_data "$old" 2>/dev/null && [[ -e $SNAPSHOT/facelatch.db ]]; then
      restore_snapshot $SNAPSHOT $DATA
    fi
    start_and_watch "${running[@]}" || say "The door has not started; see: journalctl -u facelatch"
  fi
  rm -rf $SNAPSHOT
  fail "that release does not run with this door's data${old:+, so the one before it is back}"
}

remove_unused_releases() {
  local folder
  for folder in "$PREFIX"/releases/*; do
    [[ $folder -ef $PREFIX/current || $folder -ef $PREFIX/previous ]] || rm -rf "$folder"
  done
}

add_boot_lines() {
  local boot=$1
  [[ -f $boot/config.txt ]] || { say "There is no $boot/config.txt; is this a Raspberry Pi?"; return; }
  # Kept if present, since it holds the relay's line.
  [[ -f $boot/facelatch.txt ]] || cp "$SOURCE/firmware_config/config.txt" "$boot/facelatch.txt"
  # [all] ends a filter, such as [pi4], that the file may have left open.
  grep -q "^$INCLUDE" "$boot/config.txt" || printf '\n[all]\n%s\n' "$INCLUDE" >>"$boot/config.txt"
  if [[ -s $boot/cmdline.txt ]] && ! grep -qw $CGROUP "$boot/cmdline.txt"; then
    grep -qxF "$CGROUP_NOTE" "$boot/facelatch.txt" || echo "$CGROUP_NOTE" >>"$boot/facelatch.txt"
    # The kernel reads only the first line.
    sed -i -E "1s/\r?\$/ $CGROUP&/" "$boot/cmdline.txt"
    say "Reboot when you can, so that the door's memory is kept out of swap"
  fi
}

remove_boot_lines() {
  local boot=$1
  # The [all] before it stays unless it ends the file: later lines may rely on it.
  [[ ! -f $boot/config.txt ]] || sed -i -z -E \
    -e "s/\r?\n\[all\]\r?\n$INCLUDE\r?\n\$//" -e "s/(^|\n)$INCLUDE\r?\n/\1/" "$boot/config.txt"
  if grep -qsxF "$CGROUP_NOTE" "$boot/facelatch.txt"; then
    sed -i "1s/ $CGROUP//" "$boot/cmdline.txt"
  fi
  rm -f "$boot/facelatch.txt"
}

# In an environment that is thrown away, since the door has no use for the workstation's libraries.
export_bundle() {
  say "Making the model bundle; the pretrained parts come from their makers"
  $PYTHON -m venv "$work/tools" &&
    "$work/tools/bin/python" -I -m pip install "${PIP_OPTIONS[@]}" --no-compile \
      "$work/source[tools]" &&
    XDG_CACHE_HOME=$work/cache "$work/tools/bin/facelatch-tools" export --out "$work/door.bundle"
}

install_bundle() {
  local bundle=$1
  if [[ -z $bundle ]]; then
    ! compgen -G "$DATA/bundles/*.bundle" >/dev/null || return 0
    bundle=$work/door.bundle
    export_bundle || fail "facelatch is installed, but has no model bundle. Run this again," \
      "or make one on another computer with facelatch-tools export and pass it with --bundle"
  fi
  $COMMAND --home $DATA models install "$bundle"
}

install_or_upgrade() {
  local bundle=${1:-}
  [[ -z $bundle || -f $bundle ]] || fail "there is no bundle at $bundle"
  check_system
  # Not /tmp, which Trixie keeps in memory.
  export TMPDIR=/var/tmp
  work=$(mktemp -d)
  trap 'rm -rf "$work"; remove_unused_releases' EXIT
  install_packages
  build_release
  systemd-sysusers - <"$release/firmware_config/sysusers.conf"
  install -d -m 700 $DATA
  chown -R facelatch: $DATA
  if [[ $release -ef $PREFIX/current ]]; then activate "$release"; else switch_to "$release"; fi
  systemctl --quiet enable facelatch.service
  add_boot_lines $BOOT
  install_bundle "$bundle"
  if [[ -e $DATA/relay.json ]]; then
    if systemd_runs; then systemctl start facelatch.service; fi
    say "Done. Check the door with: sudo facelatch doctor"
  else
    say "Done. Next: sudo reboot, and then: sudo facelatch setup"
  fi
}

roll_back() {
  local previous
  previous=$(release_at previous)
  [[ -n $previous ]] || fail "there is no earlier release to go back to"
  switch_to "$previous"
  say "Back on the release before"
}

uninstall() {
  local running service
  mapfile -t running < <(running_services)
  stop "${running[@]}" # which locks the door
  for service in "${SERVICES[@]}"; do remove_unit "$service"; done
  rm -rf $PREFIX $COMMAND $UDEV_RULES $SNAPSHOT
  remove_boot_lines $BOOT
  if systemd_runs; then systemctl daemon-reload; fi
}

purge() {
  local answer
  read -r -p "This destroys everyone enrolled, the log and the settings. Type 'purge': " answer || true
  [[ $answer == purge ]] || fail "nothing was removed"
  uninstall
  rm -rf $DATA
  if id facelatch &>/dev/null; then userdel facelatch; fi
  say "Removed, with all its data"
}

main() {
  local action
  case "$#:${1:-}" in
    0: | 2:--bundle) action=(install_or_upgrade "${2:-}") ;;
    1:--rollback) action=(roll_back) ;;
    1:--uninstall) action=(uninstall) ;;
    1:--purge) action=(purge) ;;
    1:--help | 1:-h) echo "$USAGE" && exit ;;
    *) echo "$USAGE" >&2 && exit 2 ;;
  esac
  ((EUID == 0)) || fail "run this with sudo"
  exec 9>/run/facelatch-install.lock
  flock -n 9 || fail "another installer is running"
  "${action[@]}"
  [[ ${action[0]} != uninstall ]] || say "Removed. People, log and settings stay in $DATA"
}

[[ ${BASH_SOURCE[0]} != "$0" ]] || main "$@"
