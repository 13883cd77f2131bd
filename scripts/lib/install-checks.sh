# shellcheck shell=bash
# The ways to install gridwalk, as checks of scripts/check-deep. Each takes the last commit, as a
# user would get it. They work in a temporary folder; to keep it, and what was installed and built
# there, name one in GRIDWALK_CHECK_FOLDER.

# Sets `work` to that folder.
enter_work_folder() {
  [[ -z ${work:-} ]] || return 0
  work=${GRIDWALK_CHECK_FOLDER:-}
  if [[ -z $work ]]; then
    work=$(mktemp -d)
    trap 'rm -rf --one-file-system "$work"' EXIT
  fi
  install -d -m 755 "$work"
}

# Brings the clone in FOLDER to the last commit, making it if need be.
clone_into() {
  [[ -d $1 ]] || git clone --quiet "file://$PWD" "$1"
  git -C "$1" fetch --quiet "file://$PWD" HEAD
  git -C "$1" checkout --quiet --force FETCH_HEAD
}

# Runs the sedentary sweep and writes a report, with the gridwalk on the PATH, in an empty folder.
# The arguments are a command that leads to where it is installed.
sweep_and_report() {
  "$@" bash -eu <<'END'
cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT
gridwalk --version
mpirun -n 2 gridwalk run sedentary </dev/null
gridwalk validate sedentary.h5
gridwalk report sedentary.h5 --out sedentary.html
grep -q '</html>' sedentary.html
prefix=$(dirname "$(type -P gridwalk)")/..
grep -q '^\.TH GRIDWALK' "$prefix/share/man/man1/gridwalk.1"
source "$prefix/share/bash-completion/completions/gridwalk"
complete -p gridwalk
END
}

# Runs a command in the clone that conda builds, and never as root.
as_conda_user() {
  local home=$work/conda user=()
  ((EUID != 0)) || user=(setpriv --reuid nobody --regid nogroup --clear-groups)
  env --chdir "$home/gridwalk" --unset XDG_CACHE_HOME HOME="$home" MAMBA_ROOT_PREFIX="$home/mamba" \
    GRIDWALK_PACKAGES=conda "${user[@]}" "$@"
}

clone_for_conda() {
  enter_work_folder
  [[ ! -d $work/conda ]] || chown -R "$EUID" "$work/conda/gridwalk"
  clone_into "$work/conda/gridwalk"
  ((EUID != 0)) || chown -R nobody "$work/conda"
}

# A user with no root passes the tests on conda-forge's compiler and libraries.
check_conda() {
  clone_for_conda
  as_conda_user scripts/test
}

# Each build opens, applies and extends the other's result files.
check_exchange() {
  clone_for_conda
  as_conda_user scripts/demo
  use_packages build test
  build gridwalk
  GRIDWALK_OTHER_BUILD=$work/conda/gridwalk/build run_pytest tests/end_to_end/between_builds.py
}

# Built from a git URL and installed, gridwalk runs with the clone gone.
check_clone() {
  enter_work_folder
  install_packages build
  local clone=$work/clone
  clone_into "$clone"
  CCACHE_BASEDIR=$clone cmake -S "$clone" -B "$clone/build" -G Ninja --log-level=WARNING \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DGRIDWALK_WERROR="${GRIDWALK_WERROR:-OFF}" \
    -DGRIDWALK_TESTS=OFF -DGRIDWALK_BENCHMARKS=OFF
  CCACHE_BASEDIR=$clone cmake --build "$clone/build" --parallel "$(nproc)"
  cmake --install "$clone/build" --prefix "$work/prefix" >/dev/null
  rm -rf "$clone"
  sweep_and_report env PATH="$work/prefix/bin:$PATH"
}

# Makes $work/NAME a Debian 12 root with only the essential packages and apt. It needs root.
make_debian_root() {
  if [[ ! -d $work/debian ]]; then
    install_packages install-checks
    debootstrap --variant=minbase bookworm "$work/debian.part" >/dev/null
    cp /etc/hosts "$work/debian.part/etc/"
    # Packages must start no daemons from in there.
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$work/debian.part/usr/sbin/policy-rc.d"
    echo force-unsafe-io >"$work/debian.part/etc/dpkg/dpkg.cfg.d/no-sync"
    mv "$work/debian.part" "$work/debian"
  fi
  [[ -d $work/$1 ]] || cp -a "$work/debian" "$work/$1"
}

# Usage: in_debian_root NAME COMMAND...    Of this machine it sees only the compiler's cache. The
# mounts are in a namespace of their own, so they end with the command.
in_debian_root() {
  local root=$work/$1 objects=$HOME/.cache/ccache
  mkdir -p "$objects" "$root/root/.cache/ccache"
  # shellcheck disable=SC2016
  unshare --mount bash -ec '
    mount --bind "$1" "$1"
    for folder in dev proc sys; do mount --rbind "/$folder" "$1/$folder"; done
    mount --bind "$2" "$1/root/.cache/ccache"
    exec chroot "$1" "${@:3}"' - "$root" "$objects" \
    env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin CCACHE_NOHASHDIR=1 \
    GRIDWALK_WERROR="${GRIDWALK_WERROR:-OFF}" "${@:2}"
}

# The Debian package brings all that it needs to a root that has nothing else.
check_package() {
  enter_work_folder
  install_packages install-checks
  build gridwalk
  make_debian_root package
  cpack --config build/CPackConfig.cmake -B "$work/cpack"
  cp "$work"/cpack/gridwalk_*.deb "$work/package/tmp/gridwalk.deb"
  in_debian_root package apt-get update -qq
  in_debian_root package env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends --reinstall /tmp/gridwalk.deb >/dev/null
  local mpi
  mapfile -t mpi < <(env | grep -E '^(OMPI|PRTE)_')
  sweep_and_report in_debian_root package env "${mpi[@]}"
}

# Copies this machine's GCC and CMake into a root, as Debian 12's own are too old.
add_toolchain() {
  local root=$work/$1 gcc cmake tool
  gcc=$(realpath "$(dirname "$(g++ -print-libgcc-file-name)")/../../../..")
  cmake=$(realpath "$(dirname "$(realpath "$(type -P cmake)")")/..")
  cp -au --parents "$gcc" "$cmake" "$root"
  for tool in cc c++ gcc g++ cmake ctest; do
    cp -P "$(type -P "$tool")" "$root/usr/local/bin"
  done
  echo "$gcc/lib" >"$root/etc/ld.so.conf.d/00-gcc.conf"
  in_debian_root "$1" ldconfig
}

# The README's two commands, on a fresh Debian that has only the compiler and CMake.
check_readme() {
  enter_work_folder
  make_debian_root readme
  add_toolchain readme
  clone_into "$work/readme/root/gridwalk"
  in_debian_root readme /root/gridwalk/scripts/demo
  in_debian_root readme /root/gridwalk/scripts/test
}
