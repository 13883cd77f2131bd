cmake_minimum_required(VERSION 3.25)
project(gridwalk VERSION 0.1.0 LANGUAGES C CXX)

option(GRIDWALK_TESTS "Build the tests" ON)
option(GRIDWALK_BENCHMARKS "Build the benchmarks" ON)
option(GRIDWALK_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${GRIDWALK_WERROR})
# GCC 12 reports an overlap inside std::string that is not there (GCC bug 105329).
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

include(cmake/dependencies.cmake)
include(cmake/layers.cmake)

add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(experiments)
if(GRIDWALK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(GRIDWALK_BENCHMARKS)
  add_subdirectory(bench)
endif()
