#!/bin/bash
# The installed door under systemd, on the kernel's own simulated GPIO chip and test camera.
# shellcheck source=.ci/installer/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=.ci/installer/header.sh
source "$(dirname "$0")/header.sh"

PASSWORD="a password for this check"
EXIT_BUTTON=23 DOORBELL=16
# Facility 12, number 345, between their two parity bits.
CARD=12:345 CARD_BITS=00000110000000001010110010

add_packages() {
  local kernel
  apt-get -qq update
  # Only this kernel is built with gpio-sim.
  apt-get -qq -y --no-install-recommends -t trixie-backports install \
    kmod tiny-initramfs linux-image-amd64 &>/dev/null
  kernel=$(realpath /vmlinuz)
  mktirfs -o /boot/check.img -m no -M no --include-modules=virtio_blk,ext4 "${kernel#*vmlinuz-}"
  apt-get -qq -y --no-install-recommends install nats-server v4l-utils &>/dev/null
  systemctl --quiet disable nats-server
  echo vivid >/etc/modules-load.d/check.conf
}

# The booted system has no network to build a release with. So this leaves the last release
# current, with its own data, and the new one as the other: --rollback then makes the upgrade.
prepare() {
  add_packages
  installer --purge <<<purge
  set_version 2.0
  installer "${RELEASED_BUNDLE[@]}"
  rm -r $DATA
  install_last_release
  facelatch card add Ada $CARD
  facelatch admin add Ada <<<"$PASSWORD"
  facelatch admin listen 0.0.0.0
  cat >/etc/systemd/system/check.service <<END
[Unit]
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
Environment=LANG=C.UTF-8
ExecStart=/bin/bash "$0" check
StandardOutput=tty
[Install]
WantedBy=multi-user.target
END
  systemctl --quiet enable check.service
  systemctl --quiet mask serial-getty@ttyS0.service
}

camera_works() { facelatch status | grep '^Camera *ok'; }
listens() { (: <"/dev/tcp/127.0.0.1/$1"); }
pages_answer() { listens 8443; }
door_holds() { readlink "/proc/$(systemctl show --value -p MainPID facelatch)"/fd/* | grep -x "$1"; }
logged() { facelatch log --json | grep "$1"; }
answer_setup() { printf '%s\n' "$@" | facelatch setup; }

eventually() {
  for _ in {1..60}; do
    if "$@" &>/dev/null; then return; fi
    sleep 1
  done
  "$@"
}

unlocks_for() {
  forget_relay_levels
  "$@"
  eventually relay_went 1
  facelatch lock
  relay_went 10
}

relocks_after() {
  local watcher
  forget_relay_levels
  rm -f /run/watching
  python3 "$(dirname "$0")/watch_door_page.py" Ada "$PASSWORD" 12 &
  watcher=$!
  eventually test -e /run/watching
  facelatch unlock
  relay_went 1
  systemctl kill --kill-whom=main --signal "$1" facelatch
  wait $watcher
  relay_went 10
  relay_changes | awk 'NR == 1 { t = $1 } NR == 2 { print "Unlocked for", $1 - t, "s"; exit ($1 - t > 5) }'
  eventually camera_works
}

check_upgrade() {
  local running=(/opt/facelatch/previous/lib/python*/site-packages/facelatch/door/running.py)
  step "The last release waits for setup, and then runs"
  [[ $(systemctl show --value -p ActiveState facelatch) == inactive ]]
  answer_setup strike high $RELAY y y '' y y $D0 $D1 n y 18 n y $EXIT_BUTTON n n y $DOORBELL n \
    usb /dev/video0 0 n n
  sed -i 's/^# unlock_seconds.*/unlock_seconds = 30/' $DATA/facelatch.toml
  systemctl start facelatch-admin
  eventually camera_works
  eventually pages_answer

  step "An upgrade that migrates the data and then cannot start is undone"
  forget_relay_levels
  mv "${running[0]}" /tmp/running.py
  echo 'raise SystemExit(2)' >"${running[0]}"
  installer_fails --rollback
  mv /tmp/running.py "${running[0]}"
  version_is $LAST_VERSION
  eventually camera_works
  relay_went ''
  unlocks_for send_wiegand $CARD_BITS

  step "The upgrade keeps the people, and never moves the relay"
  forget_relay_levels
  installer --rollback
  version_is 2.0
  eventually camera_works
  eventually pages_answer
  systemctl is-active facelatch-mqtt
  door_knows_ada
  relay_went ''
}

check() {
  trap 'journalctl --no-pager -u "facelatch*" | tail -n 60' EXIT
  add_header
  # The test card's running clock would be motion, and keep the emulated processor busy.
  v4l2-ctl --set-ctrl osd_text_mode=2
  check_upgrade

  step "A card, the exit button and the bell, through gpiod in the sandbox"
  unlocks_for send_wiegand $CARD_BITS
  unlocks_for press $EXIT_BUTTON
  forget_relay_levels
  press $DOORBELL
  eventually logged doorbell
  send_wiegand "${CARD_BITS%?}1"
  eventually logged bad_read
  relay_went ''

  step "Setup tests the relay again, and doctor finds no fault"
  # The earlier answers for the parts and the camera; then a yes, in case the test card is doubted.
  answer_setup y '' '' '' '' y y y '' y ''{,,,,,,,,,,,,,,,,,} y '' '' ''
  relay_went 10
  eventually camera_works
  facelatch doctor

  step "Reloading and restarting never move the relay"
  systemctl reload facelatch
  systemctl restart facelatch
  eventually camera_works
  relay_went 10

  step "A crash while unlocked"
  relocks_after KILL
  step "A freeze while unlocked"
  relocks_after STOP

  step "The door may open a serial port, and the site's link may run its server"
  facelatch site create --name Front
  systemctl start facelatch-site
  eventually listens 4280
  head -c 16 /dev/urandom | runuser -u facelatch -- tee $DATA/reader.key >/dev/null
  $CURRENT/bin/python -c 'from facelatch.home import Home
from facelatch.settings import update_settings
update_settings(Home.locate(None), {"reader": {"osdp_port": "/dev/ttyS1"}})'
  systemctl restart facelatch
  eventually door_holds /dev/ttyS1
  [[ $(systemctl show --value -p NRestarts facelatch-site) == 0 ]]

  step "Uninstalling locks the door"
  forget_relay_levels
  facelatch unlock
  installer --uninstall
  relay_went 10
  step "All passed"
  trap - EXIT
}

"$1"
