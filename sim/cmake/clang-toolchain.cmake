# clang 22 for the sanitizer presets, with the libstdc++ of the g++ on the PATH. Without the option,
# clang and clang-tidy take the system's libstdc++, which can be too old.
set(CMAKE_CXX_COMPILER clang++-22)
execute_process(COMMAND g++ -print-libgcc-file-name OUTPUT_VARIABLE libgcc
  COMMAND_ERROR_IS_FATAL ANY)
cmake_path(GET libgcc PARENT_PATH gcc_directory)
set(CMAKE_CXX_FLAGS_INIT "--gcc-install-dir=${gcc_directory} -O1 -gline-tables-only \
-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/ubsan-ignore.txt")
