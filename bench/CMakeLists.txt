find_package(benchmark REQUIRED)

add_library(bench_main OBJECT main.cpp)
target_link_libraries(bench_main PUBLIC gridwalk::kernels benchmark::benchmark)

# Each LAYER/NAME_bench.cpp is the program bench/NAME_bench.
function(gridwalk_benchmarks folder layer)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_bench.cpp)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${layer} bench_main)
  endforeach()
endfunction()

gridwalk_benchmarks(kernels gridwalk::kernels)
gridwalk_benchmarks(engine gridwalk::engine)
gridwalk_benchmarks(experiments gridwalk::studies)

add_executable(ask_and_tell engine/ask_and_tell.cpp)
target_link_libraries(ask_and_tell PRIVATE gridwalk::engine nlohmann_json::nlohmann_json)
