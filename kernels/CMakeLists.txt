gridwalk_layer(kernels .)
target_link_libraries(gridwalk_kernels PUBLIC OpenMP::OpenMP_CXX PkgConfig::hwy
                      PRIVATE Eigen3::Eigen Boost::headers oneDNN)
target_compile_definitions(gridwalk_kernels PRIVATE EIGEN_DONT_PARALLELIZE)

# Kernels are compiled for AVX2, AVX-512, NEON and plain C++; the other variants only add build
# time. The mask holds SSE2 to SSE4 and the AVX-512 dialects, some of which Highway 1.0 cannot name.
target_compile_definitions(gridwalk_kernels PUBLIC
  "HWY_DISABLED_TARGETS=(0x58F8LL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
