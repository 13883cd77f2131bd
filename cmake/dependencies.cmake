# Every library here is packaged by both Debian 12 and conda-forge. Nothing is downloaded.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Boost REQUIRED CONFIG COMPONENTS iostreams)
find_package(absl REQUIRED)
# Debian's Abseil includes <ciso646>, of which GCC warns.
target_compile_options(absl::config INTERFACE -Wno-cpp)
find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)
find_package(EXPAT REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(hwy REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(hwy_contrib REQUIRED IMPORTED_TARGET libhwy-contrib)
pkg_check_modules(xgboost REQUIRED IMPORTED_TARGET xgboost)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Debian's CMake config for oneDNN demands OpenCL's headers, which its CPU code does not need.
find_path(DNNL_INCLUDE_DIR dnnl.h REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
add_library(oneDNN UNKNOWN IMPORTED)
set_target_properties(oneDNN PROPERTIES IMPORTED_LOCATION ${DNNL_LIBRARY}
                      INTERFACE_INCLUDE_DIRECTORIES ${DNNL_INCLUDE_DIR})
file(STRINGS ${DNNL_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h DNNL_VERSION
     REGEX "^#define DNNL_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" DNNL_VERSION "${DNNL_VERSION}")
list(JOIN DNNL_VERSION . DNNL_VERSION)

# The versions that can change a score or a timing. MPI and HDF5 report their own.
set(gridwalk_libraries "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}"
    "oneDNN ${DNNL_VERSION}" "Highway ${hwy_VERSION}" "Eigen ${Eigen3_VERSION}"
    "XGBoost ${xgboost_VERSION}" "Boost ${Boost_VERSION}" "Abseil ${absl_VERSION}")
