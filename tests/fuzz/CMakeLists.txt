add_executable(meshgrad_fuzz files.cpp frames.cpp language.cpp main.cpp values.cpp)
target_link_libraries(meshgrad_fuzz PRIVATE meshgrad_live)
target_link_options(meshgrad_fuzz PRIVATE -fsanitize=fuzzer)
if(NOT MESHGRAD_FUZZ) # the target still gives linters and editors its flags
  set_target_properties(meshgrad_fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

# Only the libraries that read input report their coverage, which slows code down.
foreach(library core io config topologies datasets language problems runtime scenario live)
  target_compile_options(meshgrad_${library} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

# A short search from the seeds. tests/fuzz/run makes a long one.
file(GLOB targets CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/seeds seeds/*)
foreach(target IN LISTS targets)
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${target}/*)
  file(GLOB words CONFIGURE_DEPENDS dictionaries/${target}.dict)
  list(JOIN seeds "," seeds)
  list(TRANSFORM words PREPEND -dict=)
  add_test(NAME fuzz_${target} COMMAND meshgrad_fuzz --target=${target} -seed=1 -runs=5000
    -max_len=512 -timeout=60 -verbosity=0 -seed_inputs=${seeds} ${words})
endforeach()
