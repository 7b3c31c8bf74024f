# shellcheck shell=bash
# shellcheck disable=SC2154  # The files that are sourced before this one set those variables.
# What the builds of the three wheels share. Each has a folder of its own in build-release/, which
# keeps its compiler and its objects, so that a second run compiles only what changed.

readonly release=$PWD/build-release
readonly tools=$release/venv/bin

prepare_release_tools() {
  # Later releases build their libraries against functions that glibc 2.17 lacks, and
  # THIRD-PARTY.md describes these.
  if [[ $(uname -m) != x86_64 ]] || ! grep -qx 'VERSION_CODENAME=bookworm' /etc/os-release; then
    fail "a release is built on Debian 12 for x86-64, as in the container debian:12"
  fi
  install_packages "${build_packages[@]}"
  prepare_venv "$release/venv" scripts/release-requirements.txt
}

# The compiler may see the headers of Debian's libraries, but not the rest of its /usr/include.
link_headers() {
  rm -rf "$1/include"
  mkdir -p "$1/"{include,lib}
  dpkg-query --listfiles "${library_packages[@]}" | sort -u | grep -E '^/usr/include/[^/]+$' |
    grep -v x86_64-linux-gnu | xargs ln -s -t "$1/include"
}

# Runs apt-get in the folder $1, on lists of its own of the kind $2 (deb or deb-src) for the
# processor $3. The machine's own lists stay as they are.
apt_apart() (
  mkdir -p "$1/"{lists/partial,cache}
  cd "$1" || exit
  # shellcheck disable=SC2016  # The fields are apt's, not the shell's.
  apt-get indextargets --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' 'Codename: bookworm' | sort -u |
    sed "s|^|$2 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] |" >sources.list
  [[ -s sources.list ]] || fail "apt knows no mirror of Debian; run apt-get update"
  touch status
  local options=(-qq -o "Dir::Etc::sourcelist=$PWD/sources.list" -o Dir::Etc::sourceparts=-
    -o "Dir::State::lists=$PWD/lists" -o "Dir::State::status=$PWD/status" -o "Dir::Cache=$PWD/cache"
    -o "APT::Architecture=$3" -o "APT::Architectures=$3" -o "APT::Sandbox::User=$(id -un)")
  apt-get "${options[@]}" update
  apt-get "${options[@]}" "${@:4}"
)

# Builds an untagged wheel in $1/wheel. Further arguments are CMake's.
build_wheel() {
  local work=$1 settings=() argument
  for argument in "${@:2}"; do settings+=(--config-setting "cmake.define.$argument"); done
  rm -rf "$work/wheel"
  CMAKE_BUILD_PARALLEL_LEVEL=$(parallel_jobs) CMAKE_PREFIX_PATH=$work/libraries \
    "$tools/uv" build --wheel --python "$tools/python" --no-build-isolation \
    --config-setting build-dir="$work/conda-objects" "${settings[@]}" --out-dir "$work/wheel"
}

check_licences() {
  local listing name
  listing=$("$tools/python" -m zipfile --list "$1")
  for name in "${library_packages[@]}" MPL-1.1 Apache-2.0; do
    [[ $listing == *"/licenses/third-party/$name.txt"* ]] || fail "$1 lacks the licence $name"
  done
}
