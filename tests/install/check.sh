#!/usr/bin/env bash
# Builds the last commit as a stranger would, from a clone outside the checkout. Then it uses the
# installed tree after moving it, and the Debian package, with the clone gone.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=.ci/common.sh
source "$root/.ci/common.sh"
need "${python_needs[@]}" program:git=git program:dpkg-shlibdeps=dpkg-dev program:file=file \
  program:man=man-db

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

use() {
  local prefix=$1 flags
  MOONTICK=$prefix/bin/moontick "$python" "$root/tests/install/match.py"
  "$prefix/bin/moontick" new fresh >/dev/null
  "$prefix/bin/moontick" test fresh

  cp -r "$root/tests/install" outsider
  cmake -S outsider -B outsider/build -G Ninja "-DCMAKE_PREFIX_PATH=$prefix" >/dev/null
  cmake --build outsider/build >/dev/null
  (cd outsider/build && ctest --quiet --output-on-failure)

  # Through a link, because pkg-config's output can't carry a space.
  ln -s "$prefix" plain
  local -x PKG_CONFIG_PATH
  PKG_CONFIG_PATH=$(dirname "$(find "$PWD"/plain/lib* -maxdepth 3 -name moontick.pc -print -quit)")
  read -ra flags <<<"$(pkg-config --cflags --libs moontick moontick-client)"
  cc outsider/outsider.c -o outsider/by-hand "${flags[@]}"
  LD_LIBRARY_PATH=$PKG_CONFIG_PATH/.. outsider/by-hand "$(pkg-config --variable scriptsdir moontick)"
  rm -r fresh outsider plain
}

git clone --quiet "file://$root" clone
clone/dev build
cmake --install clone/build --prefix "$work/first" >/dev/null
(cd clone/build && cpack >/dev/null && mv moontick_*.deb "$work/moontick.deb")
rm -rf clone

mv first "moved élsewhere"
use "$work/moved élsewhere"
man --warnings --local-file "moved élsewhere/share/man/man1/moontick.1.gz" 2>warnings >page
grep -q -e --http-port page || fail "The man page lacks the options."
[[ ! -s warnings ]] || fail "The man page has mistakes: $(cat warnings)"

for file in 'lib*/libmoontick-core.so' share/moontick/moontick-core.wasm; do
  compgen -G "moved élsewhere/$file" >/dev/null || fail "$file isn't installed."
done
grep -q PUC-Rio "moved élsewhere/share/doc/moontick/copyright.lua.txt" || fail "Lua's licence is missing."

for library in libcurl libenet libuv libwebsockets-evlib-uv libsodium libsqlite3 libhiredis; do
  [[ $(dpkg-deb --field moontick.deb Depends) == *$library* ]] ||
    fail "The package doesn't depend on $library."
done
if [[ -n ${CI:-} ]]; then
  as_root dpkg --install moontick.deb >/dev/null
  trap 'rm -rf "$work"; as_root dpkg --purge moontick >/dev/null' EXIT
  use /usr
else
  say "Unpacking the package; only with CI set is it really installed."
  dpkg-deb --extract moontick.deb unpacked
  use "$work/unpacked/usr"
fi
