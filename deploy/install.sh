#!/usr/bin/env bash
set -euo pipefail
umask 022

usage() {
    cat <<'END'
Usage: sudo deploy/install.sh [--qnn | --no-qnn] [--mipi-setup SCRIPT] [--wheels DIR] [--root DIR]
       sudo deploy/install.sh --remove [--root DIR]

Installs gestured from this checkout as a systemd service, or upgrades it. It is safe to run again.

  --qnn, --no-qnn  With or without Qualcomm's QNN runtime, which has its own licence.
                   Default: as installed before, and at first without.
  --mipi-setup SCRIPT
                   For a kit on MIPI: its vendor's V4L2 set-up script, such as rp5_setup_v4l.sh.
                   A copy then runs whenever the sensor's driver is loaded.
  --wheels DIR     Install with no network, from a folder that deploy/wheels.sh filled.
  --remove         Remove the service. Its config, state and user stay.
  --root DIR       Try it out: write only under DIR, and start nothing.

Set PYTHON to use an interpreter other than python3.14.
END
}

fail() {
    echo "install.sh: $*" >&2
    exit 2
}

checkout=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python$(<"$checkout/.python-version")}
action=install_service root='' wheels='' qnn='' mipi_script=''
while (($#)); do
    case $1 in
        --qnn) qnn=yes ;;
        --no-qnn) qnn=no ;;
        --remove) action=remove_service ;;
        --mipi-setup)
            [[ -f ${2:-} ]] || fail "$1 needs a script that exists, not '${2:-}'"
            mipi_script=$(realpath "$2")
            shift
            ;;
        --root | --wheels)
            [[ -d ${2:-} ]] || fail "$1 needs a folder that exists, not '${2:-}'"
            folder=$(realpath "$2")
            if [[ $1 == --root ]]; then root=${folder%/}; else wheels=$folder; fi
            shift
            ;;
        -h | --help) usage && exit ;;
        *) fail "unknown argument '$1'. See --help" ;;
    esac
    shift
done
[[ $root || $EUID == 0 ]] || fail "run this with sudo, or try it out with --root DIR"

home=$root/opt/gestured
config=$root/etc/gestured/gestured.toml
command=$root/usr/local/bin/gestured
unit=$root/etc/systemd/system/gestured.service
mipi_unit=$root/etc/systemd/system/gestured-mipi.service
mipi_setup=$root/etc/gestured/mipi-setup
cache=$root/var/cache/gestured
rules=$root/etc/udev/rules.d/70-gestured.rules
sysusers=$root/etc/sysusers.d/gestured.conf

systemd_is_ours() { [[ ! $root && -d /run/systemd/system ]]; }

has_mipi_camera() { grep -qs genx320 "$root"/sys/class/video4linux/v4l-subdev*/name; }

check_prerequisites() {
    "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null ||
        fail "this needs Python 3.14 with venv. Install it, or set PYTHON to its path"
    [[ $root ]] || command -v systemd-sysusers >/dev/null || fail "this needs systemd: apt install systemd"
    [[ $root || $qnn == no ]] || command -v setfacl >/dev/null || fail "--qnn needs setfacl: apt install acl"
    [[ $root || ! $mipi_script ]] || command -v media-ctl >/dev/null ||
        fail "--mipi-setup needs media-ctl: apt install v4l-utils"
}

build_release() {
    local release=$1 requirement=$checkout sources=()
    if [[ $wheels ]]; then requirement=gestured sources=(--no-index --find-links "$wheels"); fi
    if [[ $qnn == yes ]]; then requirement+='[render,qnn]'; else requirement+='[render]'; fi
    # OpenEB's bindings lie among the system's packages. Everything else gets its own copy.
    "$python" -m venv --clear --system-site-packages "$release"
    "$release/bin/python" -m pip install --quiet --disable-pip-version-check --no-cache-dir \
        --no-warn-conflicts --ignore-installed --only-binary :all: "${sources[@]}" "$requirement" ||
        fail "pip could not install gestured. Check the network, or use --wheels. Nothing was replaced"
    if [[ $qnn == yes ]]; then touch "$release/with-qnn"; fi
}

prepare_user_and_config() {
    install -D -m 644 "$checkout/systemd/gestured.sysusers" "$sysusers"
    [[ $root ]] || systemd-sysusers "$sysusers"
    if [[ ! -e $config ]]; then
        install -D -m 640 "$checkout/deploy/gestured.toml" "$config"
        [[ $root ]] || chgrp gestured "$config"
    fi
}

check_release() {
    local as_the_service=(runuser -u gestured --)
    if [[ $root ]]; then as_the_service=(); fi
    (cd / && "${as_the_service[@]}" "$1/bin/gestured" config --quiet --config "$config") ||
        fail "the new release cannot start with $config. Mend that and run this again. Nothing was replaced"
}

place_files() {
    install -D -m 644 "$checkout/systemd/gestured.service" "$unit"
    install -D -m 644 "$checkout/systemd/gestured-mipi.service" "$mipi_unit"
    if [[ $mipi_script && ! $mipi_script -ef $mipi_setup ]]; then install -m 755 "$mipi_script" "$mipi_setup"; fi
    install -D -m 644 "$checkout/deploy/70-gestured.rules" "$rules"
    rm -rf "$home/docs"
    install -D -m 644 -t "$home/docs" "$checkout"/docs/*.md "$checkout"/deploy/{gestured.toml,alerts.yml}
    mkdir -p "$(dirname "$command")"
    ln -sfn "$home/current/bin/gestured" "$command"
}

start_service() {
    [[ $root ]] || [[ $1 == upgrade ]] || systemctl enable --quiet gestured
    if ! systemd_is_ours; then
        echo "Nothing was started: systemd does not run this root."
        return
    fi
    if [[ -S /run/udev/control ]]; then
        udevadm control --reload
        udevadm trigger --settle --subsystem-match=usb --property-match=DEVTYPE=usb_device
        udevadm trigger --settle --sysname-match='fastrpc-cdsp*'
        udevadm trigger --settle --subsystem-match=dma_heap
    fi
    systemctl daemon-reload
    if [[ $mipi_script ]] && has_mipi_camera; then
        systemctl start gestured-mipi || fail "the set-up script failed. See: journalctl -u gestured-mipi"
    fi
    # A service that the operator disabled and stopped stays so.
    if systemctl is-enabled --quiet gestured || systemctl is-active --quiet gestured; then
        systemctl restart gestured || fail "the service did not start. See: journalctl -u gestured -n 20"
    fi
}

# Each release is built beside the one in use, and takes over only once it accepts the config.
install_service() {
    local old=a new=b kind=upgrade
    if [[ $(readlink "$home/current") == b ]]; then old=b new=a; fi
    [[ -e $unit ]] || kind=first
    if [[ ! $qnn ]]; then qnn=$([[ -e $home/current/with-qnn ]] && echo yes || echo no); fi
    check_prerequisites
    unfinished=$home/$new
    trap 'rm -rf "$unfinished"' EXIT
    build_release "$home/$new"
    prepare_user_and_config
    check_release "$home/$new"
    trap - EXIT
    ln -sfn "$new" "$home/current"
    place_files
    # The old release's compiled code would only pile up.
    rm -rf "${cache:?}"/*
    start_service "$kind"
    rm -rf "${home:?}/$old"
    echo "Installed $("$command" --version). The settings are in $config. Next: gestured doctor"
    if [[ $qnn == no ]] && compgen -G "$root/dev/fastrpc-cdsp*" >/dev/null; then
        echo "This board has a Hexagon. To use it, run this again with --qnn."
    fi
    if has_mipi_camera && [[ ! -e $mipi_setup ]]; then
        echo "A GenX320 is on MIPI. If its kit has a set-up script, run this again with --mipi-setup SCRIPT."
    fi
}

remove_service() {
    if [[ ! $root && -e $unit ]]; then
        if systemd_is_ours; then systemctl stop gestured; fi
        systemctl disable --quiet gestured
    fi
    rm -rf "$home" "$command" "$unit" "$mipi_unit" "$rules" "$sysusers" "$cache"
    if systemd_is_ours; then systemctl daemon-reload; fi
    echo "Removed gestured. Its user, $root/etc/gestured and $root/var/lib/gestured stay."
}

"$action"
