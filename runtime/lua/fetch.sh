#!/bin/sh
# Usage: fetch.sh FOLDER. Unpacks the system's source package of Lua 5.4, with its security fixes,
# as FOLDER. apt is given lists of its own, so this needs no root and changes nothing elsewhere.
set -eu

work=$1.part
rm -rf "$work"
mkdir -p "$work/sources" "$work/lists/partial"
trap 'rm -rf "$work"' EXIT
cd "$work"

for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources; do
  [ ! -f "$file" ] || sed -E '/^deb-src/d; s/^deb([[:space:]])/deb-src\1/; s/^Types:.*/Types: deb-src/' \
    "$file" >"sources/$(basename "$file")"
done

private_apt() {
  apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/sources" \
    -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User=root "$@"
}

private_apt update || true # not every archive has sources
private_apt source lua5.4
mv lua5.4-*/ "$1"
