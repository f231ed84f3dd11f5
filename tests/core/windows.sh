#!/usr/bin/env bash
# Builds the Unity package, and runs the core's vectors through its .dll under wine.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=.ci/common.sh
source "$root/.ci/common.sh"
need program:x86_64-w64-mingw32-gcc=gcc-mingw-w64-x86-64-win32 program:wine=wine deb:=wine64
build_product unity_package
package=$root/build/com.moontick.client
for file in package.json Runtime/Core.cs Plugins/x86_64/libmoontick-core.so; do
  [[ -s $package/$file ]] || fail "The Unity package lacks $file."
done

work=$(mktemp -d)
export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml="
trap 'wineserver --kill --wait || true; rm -rf "$work"' EXIT
cp "$package/Plugins/x86_64/moontick-core.dll" "$work"
x86_64-w64-mingw32-gcc "$root/tests/core/probe.c" "$work/moontick-core.dll" -o "$work/probe.exe"
wine "$work/probe.exe" <"$root/tests/core/vectors.lua" | tr -d '\r' | diff "$root/tests/core/vectors.txt" - ||
  fail "The .dll computes something else than the other builds of the core."
