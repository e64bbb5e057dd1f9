#!/usr/bin/env bash
# Installs the missing Debian or Ubuntu packages of the named groups, as root or through sudo.
set -euo pipefail

declare -A groups=(
    [build]="gcc make libc6-dev pkg-config fuse3 libfuse3-dev libzstd-dev libdeflate-dev liblz4-dev
             libbrotli-dev libsnappy-dev libxxhash-dev libpcre2-dev libinih-dev libjson-c-dev
             libcurl4-openssl-dev libexpat1-dev libmariadb-dev tzdata"
    [python]="python3 python3-venv"
    [test]="libcmocka-dev sqlite3 postgresql rsync git dpkg-dev strace busybox gnucobol gfortran
            r-base-core mariadb-server openssl"
    [lint]="clang-format clang-tidy"
    [fuzz]="clang libclang-rt-dev"
    [spark]="default-jre-headless"
    [clean-root]="debootstrap"
)

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Make sure that you have the equivalents of:" >&2
    for group in "$@"; do echo "  ${groups[$group]}" >&2; done
    exit 0
fi

missing=()
for group in "$@"; do
    for package in ${groups[$group]}; do
        state=$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null || true)
        [[ $state == installed* ]] || missing+=("$package")
    done
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}"
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
# Newer releases keep old zone names, which ORC files from Java use, in a package of their own.
if [[ " ${missing[*]} " == *" libfuse3-dev "* ]] && apt-cache show tzdata-legacy &>/dev/null; then
    missing+=(tzdata-legacy)
fi
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
