# Two components: `program`, with its manuals, and `library`, from which an outside project builds
# its own study.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
# Libraries from conda or from a cluster's modules are then found in a job that has loaded none.
set_target_properties(gridwalk PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                      INSTALL_RPATH $ORIGIN/../lib/gridwalk)
install(TARGETS gridwalk)

# A system's own run-time libraries may be older than the compiler, so the compiler's go along.
foreach(name libstdc++.so.6 libgcc_s.so.1 libgomp.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name} OUTPUT_VARIABLE library
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${library} library)
  install(FILES ${library} DESTINATION lib/gridwalk RENAME ${name})
endforeach()

# Installs what `gridwalk COMMAND` prints, as the file FOLDER/NAME.
function(gridwalk_install_output command folder name)
  set(output ${PROJECT_BINARY_DIR}/generated/${command})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:gridwalk>\" ${command}
                                OUTPUT_FILE \"${output}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${output} DESTINATION ${folder} RENAME ${name})
endfunction()
gridwalk_install_output(manual ${CMAKE_INSTALL_MANDIR}/man1 gridwalk.1)
gridwalk_install_output(completion ${CMAKE_INSTALL_DATADIR}/bash-completion/completions gridwalk)

# Laid out as in the checkout, so that the pages' links hold.
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples hdf5-schemas TYPE DOC PATTERN __pycache__ EXCLUDE)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gridwalk)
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

include(${CMAKE_CURRENT_LIST_DIR}/package.cmake)
