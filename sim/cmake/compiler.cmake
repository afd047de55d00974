# The compiler's minimum version, and the options that all targets share.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build configuration" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# libstdc++ has std::mdspan from GCC 16 on, so this also tests the library that clang has found.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__cpp_lib_mdspan version MESHGRAD_HAS_MDSPAN)
if(NOT MESHGRAD_HAS_MDSPAN)
  message(FATAL_ERROR
    "meshgrad requires GCC 16, or clang 22 with GCC 16's libstdc++; ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}. To get one from conda-forge, run\n"
    "  micromamba create -f environment.yml && micromamba activate meshgrad\n"
    "and delete ${PROJECT_BINARY_DIR}, which caches the compiler.")
endif()

find_program(MESHGRAD_CCACHE ccache)
if(MESHGRAD_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this sloppiness, ccache skips every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    ${CMAKE_COMMAND} -E env CCACHE_SLOPPINESS=pch_defines,time_macros ${MESHGRAD_CCACHE})
  add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endif()

include_directories(${PROJECT_SOURCE_DIR})
# Without contraction, scalar code rounds identically wherever it is inlined.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off)
# The static libraries are also linked into a shared one, which exports only the public interface.
add_compile_options(-fPIC -fvisibility=hidden -fvisibility-inlines-hidden)
# At -O0, fmt 9 leaves __OPTIMIZE__ defined after a precompiled header, which breaks intrinsics.
add_compile_options($<$<CONFIG:Debug>:-Og>)
if(MESHGRAD_WERROR)
  add_compile_options(-Werror $<$<CXX_COMPILER_ID:GNU>:-Wunused-const-variable=1>)
endif()

if(MESHGRAD_SANITIZE)
  add_compile_options(-fsanitize=${MESHGRAD_SANITIZE} -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${MESHGRAD_SANITIZE})
endif()
if(MESHGRAD_STATIC_LIBSTDCXX)
  add_link_options(-static-libstdc++)
endif()
