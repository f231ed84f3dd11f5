# shellcheck shell=bash disable=SC2034
# Installing and building, for ./dev and the scripts beside this one. They set $root first.
# Progress goes to standard error, which leaves standard output to the command itself.

: "${root:?}"
jobs=$(getconf _NPROCESSORS_ONLN)
tools=$root/build-tools # what no system package provides
PATH=$tools/bin:$PATH
conda_advice="Install it, or install micromamba, with which ./dev gets it from conda-forge."

# Debian's python3-* packages belong to this interpreter, whichever comes first on PATH.
python=/usr/bin/python3
[[ -x $python ]] || command -v apt-get >/dev/null || python=python3

# Each is HOW:WHAT=PACKAGE: a program, a pkg-config module, a Python module or a bare package, and
# the Debian package that brings it. A comma separates names that differ between releases.
build_needs=(
  program:cc=build-essential deb:=libc6-dev program:cmake=cmake program:ninja=ninja-build
  program:pkg-config=pkg-config program:patch=patch deb:=dpkg-dev # to fetch and patch Lua
  program:clang=clang program:wasm-ld=lld deb:=wasi-libc deb:=libclang-rt-dev-wasm32
  lib:libenet=libenet-dev
  "lib:msgpack-c,msgpack=libmsgpack-c-dev,libmsgpack-dev" lib:libuv=libuv1-dev
  lib:libwebsockets=libwebsockets-dev lib:libsodium=libsodium-dev
  lib:openssl=libssl-dev lib:libcurl=libcurl4-openssl-dev
  lib:sqlite3=libsqlite3-dev lib:hiredis=libhiredis-dev lib:jansson=libjansson-dev lib:libzip=libzip-dev
  lib:expat=libexpat1-dev lib:zlib=zlib1g-dev lib:libzstd=libzstd-dev
  program:node=nodejs program:npm=npm deb:=ca-certificates
  "deb:=libwebsockets-evlib-uv,libwebsockets16" # before 4.1, the libuv support was built in
)
chromiums=chromium-headless-shell,chromium,chromium-browser # the first is the cheapest to run
chromium_need=program:$chromiums=$chromiums
python_need=python:json=python3
python_needs=(
  "$python_need" python:enet=python3-enet python:msgpack=python3-msgpack
  python:websockets=python3-websockets python:pytest=python3-pytest python:jwt=python3-jwt
  python:cryptography=python3-cryptography
)
test_needs=(
  "${python_needs[@]}" lib:cmocka=libcmocka-dev program:git=git program:redis-server=redis-server
  "program:firefox-esr,firefox=firefox-esr,firefox"
  "$chromium_need" deb:=fonts-dejavu-core program:openssl=openssl
  "program:c++=g++" program:tiled=tiled program:love=love program:xvfb-run=xvfb program:xauth=xauth deb:=libgl1-mesa-dri
)

say() {
  echo "dev: $*" >&2
}

fail() {
  say "$@"
  exit 1
}

has_program() {
  command -v "$1" >/dev/null
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_met() {
  local how=${1%%:*} names=${1#*:} name
  [[ $how != deb ]] || has_program dpkg-query || return 0
  if [[ $how == deb ]]; then names=${1#*=}; else names=${names%=*}; fi
  for name in ${names//,/ }; do
    case $how in
      deb) [[ $(dpkg-query -W -f '${db:Status-Status} ' "$name" 2>/dev/null) == installed* ]] ;;
      program) has_program "$name" ;;
      lib) pkg-config --exists "$name" 2>/dev/null ;;
      python) "$python" -c "import $name" 2>/dev/null ;;
    esac && return
  done
  return 1
}

# Of "a,b", the first that this release has.
package_for() {
  local name
  for name in ${1//,/ }; do
    [[ $(LC_ALL=C apt-cache policy "$name") != *"Candidate: "[0-9]* ]] || break
  done
  echo "$name"
}

need() {
  local each missing=() packages=()
  for each in "$@"; do is_met "$each" || missing+=("${each#*=}"); done
  ((${#missing[@]} > 0)) || return 0
  has_program apt-get ||
    fail "Install your system's equivalents of these Debian packages: ${missing[*]/,*/}"
  ((EUID == 0)) || has_program sudo ||
    fail "There is no sudo here. As root, run: apt-get install ${missing[*]/*,/}"

  say "Some packages are missing; updating apt's lists to install: ${missing[*]//,/ or }"
  # One unreachable source is no reason to give up on the rest.
  as_root apt-get update -qq >&2 || true
  for each in "${missing[@]}"; do packages+=("$(package_for "$each")"); done
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${packages[@]}" >&2 </dev/null
}

# from_conda NAME SPEC [OPTION...]: makes $tools/NAME. False without micromamba.
from_conda() {
  [[ ! -f $tools/$1/.complete ]] || return 0
  has_program micromamba || return 1
  say "Installing $2 from conda-forge into build-tools/$1"
  rm -rf "${tools:?}/$1"
  micromamba create -q -y -p "$tools/$1" --override-channels -c conda-forge "${@:2}" >&2 &&
    touch "$tools/$1/.complete"
}

# need_tool PROGRAM SPEC [FOLDER]: false if it is neither here nor to be had.
need_tool() {
  has_program "$1" && return
  from_conda "$1" "$2" && mkdir -p "$tools/bin" && ln -sf "$tools/$1/${3:-bin}/$1" "$tools/bin/"
}

# Puts Node of at least this major version first on PATH, or is false.
need_node() {
  local version
  version=$(node --version 2>/dev/null) || version=v0.0
  version=${version#v}
  ((${version%%.*} >= $1)) && return
  from_conda node "nodejs=22" && PATH=$tools/node/bin:$PATH
}

# configure FOLDER [OPTION...]: quiet unless it fails. A folder made by hand keeps its generator.
configure() {
  local folder=$root/$1 options=("${@:2}") output
  if [[ ! -f $folder/CMakeCache.txt ]]; then
    options+=(-G Ninja)
    if ! need_node 18; then
      say "Building without the play page and the console, which need Node 18 or later." \
        "$conda_advice Then delete $1/."
      options+=(-DMOONTICK_WEB=OFF)
    fi
  elif [[ -d $tools/node ]]; then
    need_node 18 || true
  fi
  [[ -z ${CI:-} ]] || options+=(-DMOONTICK_WERROR=ON)
  output=$(cmake -S "$root" -B "$folder" "${options[@]}" 2>&1) || fail "$output"
}

compile() {
  cmake --build "$root/$1" --parallel "$jobs" --target "${@:2}" >&2
}

build_product() {
  need "${build_needs[@]}"
  configure build
  compile build "$@"
}

need_for_tests() {
  need "${build_needs[@]}" "${test_needs[@]}"
  need_tool dotnet dotnet-sdk=8 lib/dotnet ||
    say "The C# tests will skip for want of dotnet. $conda_advice"
}

build_tests() {
  need_for_tests
  configure build -DMOONTICK_TESTS=ON
  compile build all
}

# One build that differs from the usual in every way that we support: clang, msgpack-c 6, ASan and
# UBSan, and libFuzzer.
build_sanitized() {
  need "${build_needs[@]}" lib:cmocka=libcmocka-dev program:clang=clang
  local major
  major=$(clang -dumpversion)
  compgen -G "$(clang -print-resource-dir)/lib/*/libclang_rt.fuzzer*" >/dev/null ||
    need "deb:=libclang-rt-${major%%.*}-dev"
  from_conda msgpack-c "libmsgpack-c=6" --no-deps ||
    say "Building with the system's msgpack-c; with micromamba, this build would try version 6."
  PKG_CONFIG_PATH=$tools/msgpack-c/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH} \
    configure build-sanitized -DCMAKE_C_COMPILER=clang -DMOONTICK_SANITIZE=address,undefined \
    -DMOONTICK_FUZZ=ON -DMOONTICK_TESTS=ON "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1 -gline-tables-only" \
    -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld
  [[ ! -f $tools/msgpack-c/.complete ]] ||
    grep -q '^msgpack_VERSION:INTERNAL=6' "$root/build-sanitized/CMakeCache.txt" ||
    fail "build-sanitized/ didn't pick up msgpack-c 6; delete it and build-tools/msgpack-c."
  compile build-sanitized "$@"
}

# Most tests wait more than they compute, so more of them run than there are cores.
ctest_in() {
  (cd "$1" && ctest --parallel $((2 * jobs + 1)) --output-on-failure --no-tests=error "${@:2}")
}
