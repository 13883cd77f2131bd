gridwalk_layer(engine .)
target_link_libraries(gridwalk_engine PUBLIC gridwalk::kernels fmt::fmt
  PRIVATE MPI::MPI_CXX HDF5::HDF5 CLI11::CLI11 cereal::cereal nlohmann_json::nlohmann_json
          tomlplusplus::tomlplusplus PkgConfig::xxhash)
gridwalk_embed(${PROJECT_SOURCE_DIR}/hdf5-schemas/*.json)
