# SIMD code is built for a baseline, AVX2, AVX-512 and NEON. Other targets would only lengthen the
# build, and sizeless vector types (SVE, RVV) cannot be array elements.
add_library(meshgrad_highway INTERFACE)
target_link_libraries(meshgrad_highway INTERFACE hwy::hwy)
target_compile_definitions(meshgrad_highway INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

meshgrad_add_library(numerics
  DEPENDS core
  SIMD_SOURCES gemm.cpp simd.cpp
  SOURCES
    gemm.hpp
    inverse_cdf_sampler.cpp inverse_cdf_sampler.hpp
    lanczos.cpp lanczos.hpp
    lbfgs.cpp lbfgs.hpp
    matrix_span.hpp
    simd.hpp
    simd_loop-inl.hpp
    statistics.cpp statistics.hpp
    symmetric_matrix.cpp symmetric_matrix.hpp
    target_dispatch.hpp)
target_link_libraries(meshgrad_numerics PRIVATE Eigen3::Eigen meshgrad_highway)
