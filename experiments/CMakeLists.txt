gridwalk_layer(toolkit toolkit)
target_link_libraries(gridwalk_toolkit PUBLIC gridwalk::engine absl::time absl::strings
                      absl::flat_hash_map
                      PRIVATE Boost::iostreams cereal::cereal EXPAT::EXPAT FastFloat::fast_float
                      nlohmann_json::nlohmann_json PkgConfig::deflate)

# Every other folder here is a study, with its built-in spec beside its code.
file(GLOB specs CONFIGURE_DEPENDS */spec.toml)
list(TRANSFORM specs REPLACE "/spec.toml$" "" OUTPUT_VARIABLE studies)
gridwalk_embed(*/spec.toml)
gridwalk_embed(*/pictures.toml)
gridwalk_embed(sedentary/apps.csv)
gridwalk_layer(studies ${studies})
target_link_libraries(gridwalk_studies PUBLIC gridwalk::toolkit
                      PRIVATE Boost::headers cereal::cereal nlohmann_json::nlohmann_json)

add_executable(gridwalk main.cpp)
target_link_libraries(gridwalk PRIVATE gridwalk::studies)
set_target_properties(gridwalk PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
