# `cpack` makes a Debian package of the component `program`.
set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} gridwalk program /)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The gridwalk authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "finds out which model is worth its training time")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "It sweeps models and settings on phone and wearable data, on a laptop or
across MPI ranks, and writes each trial's score and time to one HDF5 file.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)

# dpkg-shlibdeps finds the libraries. It cannot see the need for mpirun, or for time zones.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "openmpi-bin, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, slurm-client")
include(CPack)
