# gridwalk_layer(NAME FOLDER...) makes the library gridwalk::NAME from all sources in the folders,
# so that a new file needs no line here.
function(gridwalk_layer name)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(gridwalk_${name} STATIC ${sources})
  add_library(gridwalk::${name} ALIAS gridwalk_${name})
  target_include_directories(gridwalk_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                             PRIVATE ${PROJECT_BINARY_DIR}/generated)
  target_compile_features(gridwalk_${name} PUBLIC cxx_std_20)
  set_target_properties(gridwalk_${name} PROPERTIES EXPORT_NAME ${name})
endfunction()

# gridwalk_embed(PATTERN) lets sources #include "PATH.inc" to get a text file as a string literal.
function(gridwalk_embed pattern)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${pattern})
  foreach(path IN LISTS files)
    file(READ ${PROJECT_SOURCE_DIR}/${path} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${path}.inc
         CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
  endforeach()
endfunction()
