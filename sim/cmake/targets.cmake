# Functions that declare the project's libraries and enforce their layering.

# Sets the optimization level of `target` in release builds, and gives it the precompiled standard
# headers. A precompiled header is valid at one level only, so each level has its own.
function(meshgrad_set_optimization target level)
  set(option $<$<CONFIG:Release>:-O${level}>)
  target_compile_options(${target} PRIVATE ${option})
  if(CMAKE_DISABLE_PRECOMPILE_HEADERS)
    return()
  endif()
  set(precompiled meshgrad_precompiled_o${level})
  if(NOT TARGET ${precompiled})
    file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
    add_library(${precompiled} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
    target_compile_options(${precompiled} PRIVATE ${option})
    target_link_libraries(${precompiled} PRIVATE fmt::fmt Boost::headers Threads::Threads)
    target_precompile_headers(${precompiled} PRIVATE
      <algorithm> <array> <chrono> <cmath> <filesystem> <fstream> <functional> <map> <mdspan>
      <memory> <mutex> <numeric> <optional> <ranges> <set> <span> <string> <variant> <vector>
      <fmt/format.h> <fmt/ranges.h>)
  endif()
  target_precompile_headers(${target} REUSE_FROM ${precompiled})
endfunction()

# Sets `property` of `target` to the union of the `dependencies`' values, followed by `values`.
function(meshgrad_inherit_property target property dependencies values)
  set(result)
  foreach(dependency IN LISTS dependencies)
    get_target_property(inherited ${dependency} ${property})
    list(APPEND result ${inherited})
  endforeach()
  list(APPEND result ${values})
  list(REMOVE_DUPLICATES result)
  set_target_properties(${target} PROPERTIES ${property} "${result}")
endfunction()

# Fails if one of `files` includes a header that neither `target` nor its dependencies list.
function(meshgrad_check_includes target files dependencies)
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR}
    OUTPUT_VARIABLE directory)
  list(TRANSFORM files PREPEND ${directory}/ OUTPUT_VARIABLE paths)
  meshgrad_inherit_property(${target} MESHGRAD_VISIBLE_FILES "${dependencies}" "${paths}")
  get_target_property(visible_files ${target} MESHGRAD_VISIBLE_FILES)
  foreach(file IN LISTS files)
    file(STRINGS ${file} headers REGEX "^#include \"")
    list(TRANSFORM headers REPLACE "^#include \"([^\"]*)\".*" "\\1")
    list(REMOVE_ITEM headers ${visible_files})
    if(headers)
      message(SEND_ERROR "${directory}/${file} includes ${headers}, which is not among the "
        "SOURCES of ${target} or of a library that it DEPENDS on.")
    endif()
  endforeach()
endfunction()

# meshgrad_add_library(<name> [OPTIMIZE <level>] SOURCES <file>... [SIMD_SOURCES <file>...]
#                      [DEPENDS <name>...])
#
# Adds the static library meshgrad_<name>. SOURCES form one translation unit, so their file-local
# names must differ. SIMD_SOURCES include themselves once for each instruction set, and are compiled
# separately. OPTIMIZE lowers the release build's -O3 for code in which runs spend no time.
function(meshgrad_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" OPTIMIZE "SOURCES;SIMD_SOURCES;DEPENDS")
  set(target meshgrad_${name})
  list(TRANSFORM arg_DEPENDS PREPEND meshgrad_)
  set(files ${arg_SOURCES} ${arg_SIMD_SOURCES})
  add_library(${target} STATIC ${files})
  target_link_libraries(${target} PUBLIC ${arg_DEPENDS})
  meshgrad_check_includes(${target} "${files}" "${arg_DEPENDS}")
  meshgrad_inherit_property(${target} MESHGRAD_OBJECTS "${arg_DEPENDS}" $<TARGET_OBJECTS:${target}>)

  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MESHGRAD_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  set_source_files_properties(${arg_SIMD_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  if(NOT DEFINED arg_OPTIMIZE)
    set(arg_OPTIMIZE 3)
  endif()
  meshgrad_set_optimization(${target} ${arg_OPTIMIZE})
endfunction()

# Links `library` and its dependencies into `target`, lowest layer first. The linker keeps the first
# copy of each inline function, and the lower layers' copies are the optimized ones.
function(meshgrad_link_objects target library)
  get_target_property(objects ${library} MESHGRAD_OBJECTS)
  target_sources(${target} PRIVATE ${objects})
  target_link_libraries(${target} PRIVATE ${library})
endfunction()
