find_package(GTest REQUIRED CONFIG)

# Each folder of *_test.cpp files is one program: kernels/core becomes kernels_core_test.
# It links only the layer that it tests.
function(gridwalk_tests root layer main)
  file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${root}/*_test.cpp)
  list(TRANSFORM tests REPLACE "/[^/]*$" "" OUTPUT_VARIABLE folders)
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    string(REPLACE "/" "_" name ${folder}_test)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_executable(${name} ${sources})
    target_link_libraries(${name} PRIVATE ${layer} GTest::gmock ${main})
    gridwalk_join_sources(${name})
    # Assertion macros compile several times faster this way.
    target_compile_options(${name} PRIVATE -O1)
    add_test(NAME ${folder} COMMAND ${name} --gtest_brief=1)
  endforeach()
endfunction()

add_library(kernel_main OBJECT support/kernel_main.cpp)
target_link_libraries(kernel_main PRIVATE gridwalk::kernels GTest::gtest)

gridwalk_tests(kernels gridwalk::kernels kernel_main)
gridwalk_tests(engine gridwalk::engine GTest::gtest_main)
gridwalk_tests(experiments gridwalk::studies GTest::gtest_main)

# oneDNN chooses its own instructions, once in a process. Other processors ignore this limit.
foreach(limit SSE41 AVX2)
  add_test(NAME kernels/core:${limit} COMMAND kernels_core_test --gtest_brief=1)
  set_tests_properties(kernels/core:${limit} PROPERTIES ENVIRONMENT DNNL_MAX_CPU_ISA=${limit})
endforeach()

# The engine with a study that misbehaves on request, for the tests in end_to_end/.
add_executable(mock_gridwalk end_to_end/mock_main.cpp)
target_link_libraries(mock_gridwalk PRIVATE gridwalk::engine)

add_library(faulty_disk MODULE end_to_end/faulty_disk.cpp)

# Not built here: it gives the linter the example's flags. A test builds it as a user would.
add_library(own_study OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/own_study/main.cpp)
target_link_libraries(own_study PRIVATE gridwalk::toolkit)
