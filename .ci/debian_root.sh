# shellcheck shell=bash
# A Debian system in the folder $root, for the checks that need another release than this machine's.
# shellcheck disable=SC2154

# make_root RELEASE [PACKAGE,...]: makes it unless it is there, with that release's backports.
make_root() {
  if [[ ! -e $root ]]; then
    debootstrap --variant=minbase --include="ca-certificates${2:+,$2}" "$1" "$root"
    sed -n "s/ $1 / $1-backports /p" "$root/etc/apt/sources.list" \
      >"$root/etc/apt/sources.list.d/backports.list"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/quick"
  elif [[ ! -e $root/etc/outer-certificates.crt ]]; then
    echo "$root was not made by this script; name a new folder" >&2 && exit 2
  fi
  # The root reaches the package index as this machine does.
  cp /etc/ssl/certs/ca-certificates.crt "$root/etc/outer-certificates.crt"
  cp /etc/hosts /etc/resolv.conf "$root/etc/"
}

# in_root [NAME=VALUE...] COMMAND...
in_root() {
  unshare --mount-proc="$root/proc" --pid --fork --kill-child chroot "$root" env -i \
    PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
    PIP_CERT=/etc/outer-certificates.crt ${PIP_INDEX_URL:+"PIP_INDEX_URL=$PIP_INDEX_URL"} "$@"
}

# copy_checkout FOLDER: the working tree, without what git ignores.
copy_checkout() {
  local repository
  repository=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
  rm -rf "$1"
  mkdir -p "$1"
  git -C "$repository" ls-files -z --cached --others --exclude-standard |
    tar -C "$repository" --null --files-from - --ignore-failed-read -c | tar -C "$1" -x
}
