#!/bin/bash
# The installer's whole life, where no systemd runs.
# shellcheck source=.ci/installer/common.sh
source "$(dirname "$0")/common.sh"
CONFIG=/boot/firmware/config.txt
export PIP_COMPILE=0 # halves the time

prepare_like_a_pi() {
  # Bottleneck is compiled against apt's NumPy, as picamera2's parts are. On Bookworm, the other two
  # are too old for the door.
  apt-get -qq update
  apt-get -qq -y --no-install-recommends install \
    python3-bottleneck python3-libgpiod python3-pil >/dev/null
  mkdir -p "$(dirname $CONFIG)"
  printf 'camera_auto_detect=1\n[pi4]\narm_boost=1\n' | tee /tmp/config.txt >$CONFIG
  installer --purge <<<purge
}

check_units() {
  local unit
  for unit in facelatch facelatch-admin facelatch-mqtt facelatch-site; do
    # Without the flag, a misspelt key passes.
    systemd-analyze verify --recursive-errors=no $unit.service
    systemd-analyze security --offline=true --threshold=25 $unit.service | tail -n 1
  done
  systemctl is-enabled facelatch.service
}

check_inside() {
  prepare_like_a_pi

  step "An upgrade from the last release, whose data cannot go back to it"
  install_last_release
  set_version 1.0
  installer
  door_knows_ada
  installer_fails --rollback
  version_is 1.0
  check_units
  installer --purge <<<purge

  step "First install"
  installer
  $CURRENT/bin/python -c 'import bottleneck, cv2, gpiod, nats, numpy, osdp, serial; gpiod.LineSettings
assert numpy.__file__.startswith("/usr/lib/"), numpy.__file__
print("NumPy", numpy.__version__, "OpenCV", cv2.__version__)'
  [[ $(tail -n 2 $CONFIG) == $'[all]\ninclude facelatch.txt' ]]
  grep -x dtparam=strict_gpiod /boot/firmware/facelatch.txt
  check_units
  facelatch enroll Ada /home/pi/s5/[1-5].pgm
  door_knows_ada

  step "Again: repairs a unit, and changes nothing else"
  rm /etc/systemd/system/facelatch.service.d/10-sandbox.conf
  installer
  check_units
  releases_kept 1
  [[ $(grep -c facelatch $CONFIG) == 1 ]]

  step "Upgrade"
  set_version 2.0
  installer
  version_is 2.0
  door_knows_ada

  step "An upgrade that ruins the database and fails"
  set_version 3.0
  cat >"$CHECKOUT/edge/facelatch/cli/commands/people.py" <<END
open("$DATA/facelatch.db", "wb").write(b"ruined")
raise SystemExit(2)
END
  installer_fails
  version_is 2.0
  releases_kept 2
  door_knows_ada

  step "Rollback, with the installed copy"
  bash $CURRENT/firmware_config/install.sh --rollback
  version_is 1.0
  door_knows_ada

  step "Uninstall"
  bash $CURRENT/firmware_config/install.sh --uninstall
  cmp $CONFIG /tmp/config.txt
  [[ -z $(find /etc /opt /usr/local /boot /var/tmp -iname '*facelatch*') ]]
  [[ -s $DATA/facelatch.db ]]

  step "Purge"
  installer_fails --purge <<<no
  [[ -s $DATA/facelatch.db ]]
  installer --purge <<<purge
  [[ -z $(find /var/lib -maxdepth 1 -name 'facelatch*') && -z $(getent passwd facelatch) ]]
  step "All passed"
}

check_inside
