# shellcheck shell=bash
# Shared by the scripts: installs what is missing, and builds. Sourcing it enters the project root.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit

cache=${XDG_CACHE_HOME:-$HOME/.cache}/gridwalk
export GRIDWALK_DATA=${GRIDWALK_DATA:-$PWD/../shared/data}

# Installs those Debian packages of scripts/environments/NAME.txt that are missing.
install_packages() {
  local package missing=() as_root=()
  while read -r package; do
    if [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done <"scripts/environments/$1.txt"
  ((${#missing[@]} > 0)) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "This needs Debian's apt to install: ${missing[*]}" >&2
    return 1
  fi
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Prints the folder of the conda-forge environment scripts/environments/NAME.yml, making it first
# if it is missing or out of date.
conda_environment() {
  local file=scripts/environments/$1.yml folder=$cache/$1
  if ! cmp -s "$file" "$folder/made-from.yml"; then
    if ! command -v micromamba >/dev/null; then
      echo "This needs micromamba on the PATH, to install $file from conda-forge." >&2
      return 1
    fi
    rm -rf "$folder"
    micromamba create --yes --prefix "$folder" --file "$file" >&2 || return
    cp "$file" "$folder/made-from.yml"
  fi
  echo "$folder"
}

configure() {
  install_packages build
  CCACHE_BASEDIR=$PWD cmake -S . -B build -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DGRIDWALK_WERROR="${GRIDWALK_WERROR:-OFF}" --log-level=WARNING >/dev/null
}

# Builds the targets named, or all.
build() {
  configure
  CCACHE_BASEDIR=$PWD cmake --build build --parallel "$(nproc)" --target "${@:-all}"
}

# Lets mpirun start ranks on this machine alone: as root too, and with more ranks than cores.
use_local_mpi() {
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  export OMPI_MCA_pml=ob1 OMPI_MCA_btl=^ofi,openib,uct,usnic
  export OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
}
