gridwalk_layer(engine .)
target_link_libraries(gridwalk_engine PUBLIC gridwalk::kernels fmt::fmt absl::node_hash_map
  PRIVATE MPI::MPI_CXX HDF5::HDF5 CLI11::CLI11 cereal::cereal nlohmann_json::nlohmann_json
          tomlplusplus::tomlplusplus PkgConfig::xxhash absl::strings absl::flat_hash_set
          Boost::headers)
gridwalk_embed(${PROJECT_SOURCE_DIR}/hdf5-schemas/*.json)
include(page/assets/assets.cmake)
gridwalk_embed(${PROJECT_SOURCE_DIR}/slurm/job-template.sh)

# What a result file records of the build. Git's log changes with each commit.
execute_process(COMMAND git describe --always --dirty --abbrev=12 OUTPUT_VARIABLE commit
                WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(EXISTS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
endif()
list(JOIN gridwalk_libraries ", " libraries)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/engine/build.inc CONTENT
     "\"@PROJECT_VERSION@\", \"@commit@\", \"@libraries@\"\n" @ONLY)
