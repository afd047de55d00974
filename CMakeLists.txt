cmake_minimum_required(VERSION 3.22)
project(meshgrad VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "A network simulator for decentralized stochastic optimization")

option(MESHGRAD_TESTS "Build the tests" ON)
option(MESHGRAD_MPI "Spread studies over MPI ranks, if MPI is installed" ON)
option(MESHGRAD_FUZZ "Build the fuzzers, which need clang" OFF)
option(MESHGRAD_WERROR "Treat warnings as errors" OFF)
set(MESHGRAD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS iostreams)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(EXPAT REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp) # its name before 0.8
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()
if(MESHGRAD_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()

include_directories(${PROJECT_SOURCE_DIR})
# Without contraction, scalar code rounds alike however it is inlined.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off)
# The parts also go into a shared library, which shows only its own interface.
add_compile_options(-fPIC -fvisibility=hidden -fvisibility-inlines-hidden)
if(MESHGRAD_WERROR)
  add_compile_options(-Werror $<$<CXX_COMPILER_ID:GNU>:-Wunused-const-variable=1>)
endif()
if(MESHGRAD_SANITIZE)
  add_compile_options(-fsanitize=${MESHGRAD_SANITIZE} -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${MESHGRAD_SANITIZE})
endif()

# One library for each part, made of the sources in its folder. A part includes only the parts that it
# links to, which .ci/layers.py checks.
function(meshgrad_part name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${ARGN})
  add_library(meshgrad_${name} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY meshgrad_parts meshgrad_${name})
endfunction()

include(sim/base/embed.cmake)

add_subdirectory(sim/base)
add_subdirectory(topologies)
add_subdirectory(agents)
add_subdirectory(sim)
add_subdirectory(sim/library)
add_subdirectory(sim/package)

# Parsing these takes as long as the rest of a typical file, so they are compiled once.
set(common_headers
  <algorithm> <array> <cmath> <filesystem> <fstream> <functional> <map> <memory> <mutex> <numeric>
  <optional> <span> <string> <vector> <fmt/format.h> <fmt/ranges.h>)
target_precompile_headers(meshgrad_language PRIVATE ${common_headers})
get_property(parts GLOBAL PROPERTY meshgrad_parts)
foreach(part IN LISTS parts ITEMS meshgrad)
  if(NOT part MATCHES "_(base|language)$")
    target_precompile_headers(${part} REUSE_FROM meshgrad_language)
  endif()
endforeach()

# No run spends its time in these parts, and most of their code is libraries' templates. So they are
# optimised less and compiled several files at a time, which needs their local names to differ.
foreach(part meshgrad_page meshgrad_report meshgrad_lab meshgrad)
  set_target_properties(${part} PROPERTIES UNITY_BUILD ON)
  if(MESHGRAD_SANITIZE)
    target_compile_options(${part} PRIVATE -O0)
  else()
    target_compile_options(${part} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
endforeach()

if(MESHGRAD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(CMAKE_UNITY_BUILD)
  include(.ci/unity.cmake)
endif()
