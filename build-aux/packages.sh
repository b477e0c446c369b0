#!/bin/bash
# Sourced by bootstrap: installs Debian packages without leaving a service started or enabled.

policy=/usr/sbin/policy-rc.d

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\nbootstrap: failed: %s\n' "$output" "$*" >&2
        return 1
    }
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

installed_packages() {
    dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' |
        sort -u
}

# Stops and disables the services that these packages brought.
disable_services() {
    local file name
    (($# > 0)) || return 0
    while read -r file; do
        name=${file##*/}
        if [[ $file == /etc/init.d/* ]]; then
            as_root update-rc.d "$name" disable
        elif [[ -d /run/systemd/system ]]; then
            as_root systemctl disable --now --quiet "$name"
        elif [[ -d /etc/systemd/system ]]; then
            as_root find /etc/systemd/system -path "*.wants/$name" -delete
        fi
    done < <(dpkg-query --listfiles "$@" |
        grep -E '^/etc/init\.d/.|/systemd/system/[^/@]+\.(service|socket|timer)$')
}

# finish_installation PACKAGES-BEFORE OWN-POLICY
finish_installation() {
    local added
    if $2; then as_root rm -f "$policy"; fi
    mapfile -t added < <(comm -13 <(echo "$1") <(installed_packages))
    quietly disable_services "${added[@]}"
}

# A subshell, so that the trap runs however the installation ends. A package asks policy-rc.d before
# it starts a service; one that is already there is the administrator's, and stays.
install_without_services() (
    before=$(installed_packages)
    own_policy=false
    trap 'finish_installation "$before" "$own_policy"' EXIT
    if [[ ! -e $policy ]]; then
        own_policy=true
        printf '#!/bin/sh\nexit 101\n' | as_root tee "$policy" >/dev/null
        as_root chmod 755 "$policy"
    fi
    # One unreachable source must not stop an installation that needs only the others.
    quietly as_root apt-get update || true
    quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes \
        --no-install-recommends -o DPkg::Lock::Timeout=120 "$@"
)

install_packages() {
    local entry installed missing
    if ! command -v apt-get >/dev/null; then
        echo "Without apt-get nothing is installed. Debian's names for what is needed: ${*%%=*}"
        return
    fi
    installed=$(installed_packages)
    mapfile -t missing < <(for entry; do
        [[ $entry == *=* ]] && command -v "${entry#*=}" >/dev/null && continue
        grep -qxF "${entry%%=*}" <<<"$installed" || echo "${entry%%=*}"
    done | sort -u)
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        echo "bootstrap: there is no sudo, so ask root to install: ${missing[*]}" >&2
        return 1
    fi
    echo "Installing Debian packages: ${missing[*]}"
    install_without_services "${missing[@]}"
}
