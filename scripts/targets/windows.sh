# shellcheck shell=bash
# shellcheck disable=SC2154  # The files that are sourced before this one set those variables.
# The wheel with cuwhy.exe, and the Wine that runs it here.

readonly windows=$release/windows

# It lasts until the shell ends. Its drive is outside the checkout, since it has a link to /.
start_wine() {
  [[ -z ${CUWHY_WINE_RUNS:-} ]] || return 0
  install_packages wine64 wine
  WINEPREFIX=$(mktemp -d)
  export WINEPREFIX WINEDEBUG=-all LC_ALL=C.UTF-8 CUWHY_WINE_RUNS=1
  # Wine's own WMI crashes Python's `platform`, and its C library lacks functions that torch needs.
  export WINEDLLOVERRIDES='mscoree,mshtml=;winemenubuilder.exe,winedbg.exe,wbemprox=d;ucrtbase=n,b'
  trap 'wineserver -k; wineserver -w; rm -rf "$WINEPREFIX"' EXIT
  # Its services start now, or they would keep open the pipes of the first program.
  { wineserver -p && wine wineboot && wine winecfg -v win10; } </dev/null &>/dev/null
}

# Debian's own MinGW garbles Chinese in paths.
prepare_mingw() {
  prepare_conda build-release/windows gxx_impl_win-64=15
  export PATH=$PATH:$windows/conda/bin RC=$windows/conda/bin/x86_64-w64-mingw32-windres
  export CC=$windows/conda/bin/x86_64-w64-mingw32-gcc CXX=$windows/conda/bin/x86_64-w64-mingw32-g++
}

build_windows_libraries() {
  local sources=$windows/sources libraries=$windows/libraries
  link_headers "$libraries"
  # cuwhy.exe reads Linux's libraries too.
  mkdir "$libraries/include/bits"
  ln -s /usr/include/elf.h "$libraries/include"
  ln -s /usr/include/x86_64-linux-gnu/bits/auxv.h "$libraries/include/bits"
  [[ ! $libraries/built -nt cmake/windows/CMakeLists.txt ]] || return 0
  install_packages dpkg-dev make unicode-data
  rm -rf "$sources"
  apt_apart "$sources" deb-src amd64 source bzip2 libarchive libzstd re2 uchardet xz-utils yaml-cpp zlib >/dev/null
  find "$sources" -maxdepth 1 -type f -delete
  make --silent -C "$sources"/re2-* REBUILD_TABLES=1 re2/{perl_groups,unicode_casefold,unicode_groups}.cc
  cmake -S cmake/windows -B "$sources/objects" --log-level=ERROR -Wno-dev -Wno-deprecated -DCMAKE_SYSTEM_NAME=Windows \
    -DCMAKE_BUILD_TYPE=Release -DSOURCES="$sources" -DDESTINATION="$libraries/lib"
  build "$sources/objects" >/dev/null
  touch "$libraries/built"
}

make_windows_wheel() (
  local needs
  install_packages mingw-w64-common  # for its notices
  prepare_mingw
  build_windows_libraries
  start_wine
  build_wheel "$windows" CMAKE_SYSTEM_NAME=Windows CMAKE_CROSSCOMPILING_EMULATOR=wine
  "$tools/wheel" tags --remove --platform-tag win_amd64 "$windows"/wheel/*.whl
  needs=$(x86_64-w64-mingw32-objdump -p "$windows/conda-objects/cuwhy.exe" | grep 'DLL Name:')
  if grep -viE ' (api-ms-win-[a-z0-9-]+|advapi32|bcrypt|kernel32|ntdll)\.dll$' <<<"$needs"; then
    fail "cuwhy.exe must load nothing but parts of Windows"
  fi
)
