# shellcheck shell=bash
# Shared by the scripts: installs what is missing, and builds. Sourcing it enters the project root.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

cache=${XDG_CACHE_HOME:-$HOME/.cache}/gridwalk
export GRIDWALK_DATA=${GRIDWALK_DATA:-$PWD/../shared/data}
# Where compiler and libraries come from, and the Python that has the tests' packages. Debian's
# belong to Debian's Python, whichever comes first on the PATH. use_packages may change both.
packages=apt
python=/usr/bin/python3

# Prints those Debian packages of each scripts/environments/NAME.txt that are not installed.
missing_packages() {
  local name package
  for name in "$@"; do
    while read -r package; do
      if [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
        echo "$package"
      fi
    done <"scripts/environments/$name.txt"
  done
}

# Installs what is missing of those lists.
install_packages() {
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "This needs Debian's apt to install: ${missing[*]}" >&2
    return 1
  fi
  (($(id -u) == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Whether this is Debian 12 or later, and the user may install packages. It tries nothing under
# sudo, since a cluster reports such attempts to its administrators.
can_use_apt() {
  local release
  release=$(dpkg-query -W -f='${Version}' base-files 2>/dev/null) || return
  [[ $release != *ubuntu* ]] && dpkg --compare-versions "$release" ge 12 || return
  (($(id -u) == 0)) && return
  command -v sudo >/dev/null || return
  [[ " $(id -nG) " == *" sudo "* ]] || sudo --non-interactive --list apt-get &>/dev/null
}

# Prints the folder of the conda-forge environment NAME, making it first if it is missing or out of
# date. Usage: conda_environment NAME [FILE]    FILE is by default scripts/environments/NAME.yml.
conda_environment() {
  local file=${2:-scripts/environments/$1.yml} folder=$cache/$1 installers
  if ! cmp -s "$file" "$folder/made-from.yml"; then
    # Where these are shell functions, their setup has left the programs' paths in variables.
    mapfile -t installers < <(type -P micromamba "${MAMBA_EXE:-mamba}" "${CONDA_EXE:-conda}")
    if ((${#installers[@]} == 0)); then
      echo "This needs micromamba, mamba or conda on the PATH, to install $file." >&2
      return 1
    fi
    rm -rf "$folder"
    "${installers[0]}" env create --yes --prefix "$folder" --file "$file" >&2 || return
    cp "$file" "$folder/made-from.yml"
  fi
  echo "$folder"
}

# Whether GCC 16 and CMake 4.4, or later ones, are on the PATH. Debian 12's own are too old.
has_toolchain() {
  local gcc cmake
  gcc=$("${CXX:-c++}" -dumpversion 2>/dev/null) && cmake=$(cmake --version 2>/dev/null) || return
  read -r _ _ cmake <<<"$cmake"
  sort --version-sort --check=quiet <<<"16"$'\n'"$gcc" &&
    sort --version-sort --check=quiet <<<"4.4"$'\n'"$cmake"
}

# Prints the flags with which Clang's tools read GCC's standard library.
gcc_library_flags() {
  "${CXX:-c++}" -xc++ -E -v /dev/null 2>&1 | sed -n 's|^ \(/[^ ]*/c++[^ ]*\)$|-stdlib++-isystem\1|p'
}

# Prints where to get those lists from: apt, or else conda.
choose_packages() {
  if [[ -n ${GRIDWALK_PACKAGES:-} ]]; then
    echo "$GRIDWALK_PACKAGES"
  elif ! has_toolchain; then
    echo "GCC 16 and CMake 4.4 are not both on the PATH, so conda-forge's packages are used." >&2
    echo conda
  elif [[ -z $(missing_packages "$@") ]] || can_use_apt; then
    echo apt
  else
    echo "Debian's packages cannot be installed here, so conda-forge's are used." >&2
    echo conda
  fi
}

# Installs those lists, or in their place environment.yml, for the rest of the calling script.
use_packages() {
  packages=$(choose_packages "$@")
  case $packages in
    apt) install_packages "$@" ;;
    conda)
      CONDA_PREFIX=$(conda_environment build environment.yml)
      export CONDA_PREFIX PATH=$CONDA_PREFIX/bin:$PATH
      export CMAKE_PREFIX_PATH=$CONDA_PREFIX CC=$CONDA_PREFIX/bin/gcc CXX=$CONDA_PREFIX/bin/g++
      python=$CONDA_PREFIX/bin/python
      ;;
    *)
      echo "GRIDWALK_PACKAGES is '$packages', and must be apt or conda." >&2
      return 1
      ;;
  esac
}

configure() {
  local fresh=()
  [[ $packages == conda ]] || install_packages build
  # CMake would keep the compiler and libraries that it found the other way.
  grep -qsx "$packages" build/packages || fresh=(--fresh)
  CCACHE_BASEDIR=$PWD cmake "${fresh[@]}" -S . -B build -G Ninja \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DGRIDWALK_WERROR="${GRIDWALK_WERROR:-OFF}" \
    --log-level=WARNING >/dev/null
  echo "$packages" >build/packages
}

# Builds the targets named, or all.
build() {
  configure
  CCACHE_BASEDIR=$PWD cmake --build build --parallel "$(nproc)" --target "${@:-all}"
}

# Runs pytest with those arguments.
run_pytest() {
  "$python" -m pytest --quiet "$@"
}

# Lets mpirun start ranks on this machine alone: as root too, and with more ranks than cores.
use_local_mpi() {
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=^ofi,openib,uct,usnic
  export OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
  # UCX is then unused, but conda-forge's would spend half a second on its hooks at each start.
  export UCX_MEM_EVENTS=no
}
