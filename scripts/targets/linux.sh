# shellcheck shell=bash
# shellcheck disable=SC2154  # The files that are sourced before this one set those variables.
# The manylinux wheels. $1 is x86_64 or aarch64.

gather_archives() {
  local libraries=$release/$1/libraries debs=$release/$1/debs package
  link_headers "$libraries"
  if [[ $1 == x86_64 ]]; then
    dpkg-query --listfiles "${library_packages[@]}" | grep -E '\.a$' | xargs ln -sf -t "$libraries/lib"
  elif [[ ! -e $libraries/lib/libre2.a ]]; then
    apt_apart "$debs" deb arm64 download "${library_packages[@]}"
    for package in "$debs"/*.deb; do dpkg-deb --extract "$package" "$debs/root"; done
    find "$debs/root" -name '*.a' -exec ln -sf -t "$libraries/lib" {} +
  fi
}

# auditwheel would copy a shared library into the wheel, and put a Python launcher in front.
check_needs() {
  local needs
  needs=$(readelf --dynamic "$1" | grep -E 'NEEDED|RPATH|RUNPATH') || fail "$1 is not native"
  if grep -vE '\[(lib(c|m|dl|pthread|rt|util)|ld-linux-(x86-64|aarch64))\.so\.[0-9]\]' <<<"$needs"; then
    fail "the program must load nothing but glibc"
  fi
}

# On glibc 2.17 itself and an old processor, the answers must be the right ones. This runs outside
# the checkout, so that nothing but the wheel can serve it.
check_linux_wheel() (
  local processor=$1 wheel=$2 emulator=("${@:3}") arguments here old
  trial=$(mktemp -d)
  trap 'rm -rf "$trial"' EXIT
  cp examples/cudnn-failure.log "$trial/example.log"
  cd "$trial" || exit
  gzip --keep example.log
  "$tools/uv" pip install --quiet --no-cache --python "$tools/python" --target site \
    --python-platform "$processor-manylinux_2_17" "$wheel"
  check_needs site/bin/cuwhy
  for arguments in "explain --why --log-only example.log" "explain --why --log-only example.log.gz" "causes"; do
    read -ra arguments <<<"$arguments"
    old=$("${emulator[@]}" site/bin/cuwhy "${arguments[@]}") || (($? == 1)) ||
      fail "cuwhy ${arguments[*]} fails on an old $processor machine"
    [[ $old == *gpu-newer-than-build* ]] || fail "cuwhy ${arguments[*]} is wrong on $processor"
    [[ $processor == x86_64 ]] || continue
    here=$(PYTHONPATH=site "$tools/python" -m cuwhy "${arguments[@]}") || (($? == 1))
    [[ $old == "$here" ]] || fail "cuwhy ${arguments[*]} answers otherwise on an old machine"
  done
)

make_linux_wheel() (
  local processor=$1 work=$release/$1 subdir=64 gcc=16 oldest=Nehalem settings=()
  [[ $processor == x86_64 ]] || subdir=aarch64 gcc=15 oldest=cortex-a53
  local sysroot=$work/conda/$processor-conda-linux-gnu/sysroot
  local emulator=("qemu-$processor" -cpu "$oldest" -L "$sysroot" -E "LD_LIBRARY_PATH=$sysroot/lib64")
  install_packages qemu-user
  prepare_conda "build-release/$processor" "gxx_impl_linux-$subdir=$gcc" "sysroot_linux-$subdir=2.17"
  export CC=$work/conda/bin/$processor-conda-linux-gnu-gcc CXX=$work/conda/bin/$processor-conda-linux-gnu-g++
  gather_archives "$processor"
  [[ $work/old_glibc.o -nt compat/old_glibc.c ]] || "$CC" -c compat/old_glibc.c -o "$work/old_glibc.o"
  if [[ $processor != x86_64 ]]; then
    # The build runs cuwhy-knowledge, whose search index suits only the processor that made it.
    settings=(CMAKE_SYSTEM_NAME=Linux "CMAKE_SYSTEM_PROCESSOR=$processor"
      "CMAKE_CROSSCOMPILING_EMULATOR=$(IFS=';' && echo "${emulator[*]}")")
  fi
  # conda-forge's own link rules would write its folder into the program's library path.
  LDFLAGS="-specs=builtin.specs $work/old_glibc.o" build_wheel "$work" "${settings[@]}"
  "$tools/wheel" tags --remove --platform-tag "manylinux_2_17_$processor.manylinux2014_$processor" "$work"/wheel/*.whl
  "$tools/auditwheel" show "$work"/wheel/*.whl | tr '\n' ' ' | grep -qE "consistent +with +the +following +platform +tag: +\"manylinux_2_17_$processor\"" ||
    fail "the program needs more than glibc 2.17"
  check_linux_wheel "$processor" "$work"/wheel/*.whl "${emulator[@]}"
)
