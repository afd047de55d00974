meshgrad_add_library(datasets
  DEPENDS numerics config
  OPTIMIZE 2
  SOURCES
    arff.cpp
    array_file.cpp
    class_labels.cpp class_labels.hpp
    csv.cpp
    dataset.cpp dataset.hpp
    dataset_cache.hpp
    dataset_options.cpp dataset_options.hpp
    formats.hpp
    known_datasets.cpp
    libsvm.cpp
    load.cpp load.hpp
    partition.cpp
    raw_table.cpp raw_table.hpp
    shards.cpp shards.hpp
    table_encoding.cpp)
