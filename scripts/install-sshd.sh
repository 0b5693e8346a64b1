#!/usr/bin/env bash
# Installs what the tests of hosts need, on Debian or Ubuntu. They start an sshd of their own on
# loopback, so a service that this installs is kept from starting.
set -euo pipefail

packages=(openssh-client libnss-wrapper)
[[ -x /usr/sbin/sshd ]] || packages+=(openssh-server)
dpkg -s "${packages[@]}" >/dev/null 2>&1 && [[ -x /usr/sbin/sshd ]] && exit
if ((EUID != 0)); then
  echo "Run this as root. It installs ${packages[*]}." >&2
  exit 1
fi

if [[ ! -x /usr/sbin/sshd ]]; then
  # The package's service starts only where this file is absent. Ubuntu listens by a socket unit.
  mkdir -p /etc/ssh /etc/systemd/system
  touch /etc/ssh/sshd_not_to_be_run
  ln -sf /dev/null /etc/systemd/system/ssh.socket
  echo 'The ssh service stays off. To use it, remove /etc/ssh/sshd_not_to_be_run and unmask ssh.socket.'
fi
apt-get update -q
DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "${packages[@]}"
