# shellcheck shell=bash
# A Pi 5's GPIO header, played by the kernel's gpio-sim.
TRACING=/sys/kernel/tracing
RELAY=17 D0=20 D1=21

add_header() {
  local device=/sys/kernel/config/gpio-sim/header
  modprobe gpio-sim
  mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
  mountpoint -q $TRACING || mount -t tracefs none $TRACING
  mkdir -p $device/bank
  echo pinctrl-rp1 >$device/bank/label
  echo 28 >$device/bank/num_lines
  echo 1 >$device/live
  LINES_FOLDER=/sys/devices/platform/$(<$device/dev_name)/$(<$device/bank/chip_name)
  # The kernel notes each level that the relay is driven to. It numbers a first chip from 512.
  echo "gpio == $((512 + RELAY)) && get == 0" >$TRACING/events/gpio/gpio_value/filter
  echo 1 >$TRACING/events/gpio/gpio_value/enable
  udevadm settle
}

# A line of "seconds level" for each change. Only driving counts: gpio-sim lets a released line
# fall, but a Pi without strict_gpiod holds it.
relay_changes() {
  sed -n -E 's/.* ([0-9.]+): gpio_value: .* set ([01])$/\1 \2/p' $TRACING/trace |
    awk '$2 != level + 0 { print; level = $2 }'
}
relay_levels() { relay_changes | cut -d ' ' -f 2 | tr -d '\n'; }
forget_relay_levels() { : >$TRACING/trace; }
relay_went() { [[ $(relay_levels) == "$1" ]]; }

pull() { echo "pull-$2" >"$LINES_FOLDER/sim_gpio$1/pull"; }
press() { pull "$1" down && sleep 0.3 && pull "$1" up; }

send_wiegand() {
  local place line
  for ((place = 0; place < ${#1}; place++)); do
    line=$((${1:place:1} ? D1 : D0))
    pull $line down
    pull $line up
  done
}
