# The program, and the package from which an outside project builds its own study.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gridwalk)

install(TARGETS gridwalk)
install(TARGETS gridwalk_kernels gridwalk_engine gridwalk_toolkit EXPORT gridwalk-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gridwalk)
install(DIRECTORY kernels engine DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gridwalk
        FILES_MATCHING PATTERN "*.hpp")
install(DIRECTORY experiments/toolkit DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gridwalk/experiments
        FILES_MATCHING PATTERN "*.hpp")

install(EXPORT gridwalk-targets NAMESPACE gridwalk:: DESTINATION ${package_folder})
write_basic_package_version_file(gridwalk-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/gridwalk-config.cmake cmake/dependencies.cmake
        ${PROJECT_BINARY_DIR}/gridwalk-config-version.cmake DESTINATION ${package_folder})
