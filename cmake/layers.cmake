# gridwalk_join_sources(TARGET) compiles the target's sources a folder at a time, which halves the
# time of building and linting. So two files of one folder cannot give one name two meanings.
function(gridwalk_join_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # Highway includes such a file again for each instruction set, so it must stand alone.
    file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target.h")
    if(NOT includes_itself)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(GET folder FILENAME group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# gridwalk_layer(NAME FOLDER...) makes the library gridwalk::NAME from all sources in the folders,
# so that a new file needs no line here.
function(gridwalk_layer name)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(gridwalk_${name} STATIC ${sources})
  add_library(gridwalk::${name} ALIAS gridwalk_${name})
  target_include_directories(gridwalk_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                             PRIVATE ${PROJECT_BINARY_DIR}/generated)
  target_compile_features(gridwalk_${name} PUBLIC cxx_std_23)
  set_target_properties(gridwalk_${name} PROPERTIES EXPORT_NAME ${name})
  gridwalk_join_sources(gridwalk_${name})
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
