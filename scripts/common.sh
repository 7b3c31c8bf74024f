# shellcheck shell=bash
# What setup, test, lint and release share. They source it from the root of the repository.

mapfile -t library_packages <cmake/debian-packages.txt
readonly build_packages=(g++ cmake ninja-build pkgconf "${library_packages[@]}")

export CMAKE_GENERATOR=Ninja
# ccache then takes a copy of these sources elsewhere, such as pip builds from, for the same files.
export CCACHE_BASEDIR=$PWD

fail() {
  echo "$0: $*" >&2
  exit 2
}

is_installed() {
  # shellcheck disable=SC2016  # The field is dpkg's, not the shell's.
  [[ $(dpkg-query -W -f '${db:Status-Status} ' "$1" 2>/dev/null) == installed* ]]
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the named Debian packages that are missing.
install_packages() {
  command -v apt-get >/dev/null ||
    fail "this is not Debian or Ubuntu; scripts/setup --conda builds on any Linux"
  local package missing=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  echo "Installing ${missing[*]}"
  as_root true || fail "installing needs root; scripts/setup --conda builds without it"
  # One unreachable third-party repository fails the update, but need not stop the install.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=600 install -qq -y --no-install-recommends "${missing[@]}" ||
    fail "apt could not install them; it takes Debian 12 or Ubuntu 24.04, or scripts/setup --conda"
}

# Debian starts a daemon that it installs, and again at each boot. The tests start their own, so
# the service of each package that is new here is turned off. One that was there is left alone.
install_daemons() {
  local package new=()
  for package in "$@"; do
    is_installed "$package" || new+=("$package")
  done
  install_packages "$@"
  for package in "${new[@]}"; do
    if [[ -d /run/systemd/system ]]; then
      as_root systemctl disable --now "$package"
    else
      as_root invoke-rc.d "$package" stop || true
      as_root update-rc.d "$package" disable
    fi
  done
}

# No more compilers than fit in memory, at about 1 GiB each.
parallel_jobs() {
  local cores gibibytes jobs
  cores=$(nproc)
  gibibytes=$(awk '/^MemAvailable:/ { print int($2 / 1048576) }' /proc/meminfo)
  jobs=$((gibibytes < cores ? gibibytes : cores))
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((jobs > 0 ? jobs : 1))}"
}

build() {
  cmake --build "$@" --parallel "$(parallel_jobs)"
}

find_conda() {
  local name
  # In an interactive shell these are functions, and only the variables name the programs.
  for name in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    command -v "$name" && return
  done
  fail "this needs micromamba, mamba or conda; see https://conda-forge.org/download/"
}

# Makes $1/conda hold the other arguments' packages from conda-forge, and reuses it if it does.
# What an earlier compiler left in $1/conda-objects goes with it.
prepare_conda() {
  local prefix=$PWD/$1/conda conda
  shift
  if [[ $(cat "$prefix/installed.txt" 2>/dev/null) != "$*" ]]; then
    conda=$(find_conda)
    rm -rf "$prefix" "$prefix-objects"
    "$conda" create --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
    echo "$*" >"$prefix/installed.txt"
  fi
  # Flags that another active environment exports would mix its libraries in.
  unset CFLAGS CPPFLAGS CXXFLAGS LDFLAGS CMAKE_ARGS CMAKE_PREFIX_PATH
  CC=$prefix/bin/$(uname -m)-conda-linux-gnu-gcc
  CXX=$prefix/bin/$(uname -m)-conda-linux-gnu-g++
  export CC CXX
}

configure_with_tests() {
  install_packages "${build_packages[@]}" ccache libgtest-dev librapidcheck-dev
  # The tests of installing compile the program again, and find every object in ccache.
  cmake -S . -B "$1" --log-level=WARNING -DCUWHY_TESTS=ON -DCUWHY_WERROR="${CI:-OFF}" \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
}

# Makes the virtual environment $1 hold the requirements file $2, and reuses it if it does.
prepare_venv() {
  local venv=$1 requirements=$2
  if cmp -s "$requirements" "$venv/installed.txt" && "$venv/bin/python" -c pass; then
    return 0
  fi
  install_packages ca-certificates python3 python3-venv
  python3 -m venv --clear "$venv"
  # uv unpacks the gigabytes that torch brings several times faster than pip.
  "$venv/bin/python" -m pip install --quiet uv==0.13.15
  "$venv/bin/uv" pip install --quiet --python "$venv/bin/python" --requirement "$requirements"
  cp "$requirements" "$venv/installed.txt"
}
