# The libraries are static, so their user links all that they depend on. Finding HDF5 needs C.
enable_language(C)
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/gridwalk-targets.cmake)
