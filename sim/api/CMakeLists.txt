meshgrad_add_library(api
  DEPENDS report
  OPTIMIZE 2
  SOURCES
    adapters.hpp
    meshgrad.hpp
    simulation.cpp
    user_actor_adapter.cpp
    user_cost_adapter.cpp)

# The library of find_package(meshgrad). It contains its dependencies, so its users need no other
# headers or libraries.
add_library(meshgrad_shared SHARED)
meshgrad_link_objects(meshgrad_shared meshgrad_api)
target_compile_features(meshgrad_shared PUBLIC cxx_std_20)
if(MESHGRAD_STATIC_LIBSTDCXX) # keeps this copy apart from the one in the user's program
  target_link_options(meshgrad_shared PRIVATE LINKER:--exclude-libs,ALL)
endif()
set_target_properties(meshgrad_shared PROPERTIES
  OUTPUT_NAME meshgrad
  EXPORT_NAME meshgrad
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The example is built against an installed copy. This target gives linters and editors its flags.
configure_file(meshgrad.hpp include/meshgrad/meshgrad.hpp COPYONLY)
add_executable(meshgrad_example EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/tests/package/example/example.cpp)
target_include_directories(meshgrad_example PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
target_link_libraries(meshgrad_example PRIVATE meshgrad_shared)
