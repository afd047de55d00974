// Finds the files of well-known datasets by name.
#include <cstdlib>

#include "sim/datasets/formats.hpp"
#include "sim/io/paths.hpp"
#include "sim/io/text_file.hpp"

namespace meshgrad {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string_view>;

struct KnownDataset {
  std::string_view name;
  Names train_files;
  Names test_files;
  /// Relative to a search root. Error messages name the first.
  Names directories;
  std::string_view download_hint;
};

constexpr std::string_view kLibsvmUrl =
    "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/binary.html";

std::vector<KnownDataset> get_known_datasets() {
  return {
      {"a9a", {"a9a"}, {"a9a.t"}, {"", "a9a"}, kLibsvmUrl},
      {"a9a.t", {"a9a.t"}, {"a9a.t"}, {"", "a9a"}, kLibsvmUrl},
      {"w8a", {"w8a"}, {"w8a.t"}, {"", "w8a"}, kLibsvmUrl},
      {"w8a.t", {"w8a.t"}, {"w8a.t"}, {"", "w8a"}, kLibsvmUrl},
      {"creditcard",
       {"creditcard"},
       {},
       {"", "creditcard"},
       "https://www.openml.org (ARFF or CSV)"},
      {"fashion-mnist",
       {"train-images-idx3-ubyte"},
       {"t10k-images-idx3-ubyte"},
       {"fashion-mnist"},
       "the Debian package dataset-fashion-mnist (found automatically), or with its labels from "
       "https://github.com/zalandoresearch/fashion-mnist"},
      {"cifar-10",
       {"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin",
        "data_batch_5.bin"},
       {"test_batch.bin"},
       {"cifar-10-batches-bin", "cifar-10"},
       "https://www.cs.toronto.edu/~kriz/cifar.html (the binary version)"},
      {"stl-10",
       {"train_X.bin"},
       {"test_X.bin"},
       {"stl10_binary", "stl-10"},
       "https://cs.stanford.edu/~acoates/stl10/ (the binary files)"}};
}

fs::path find_dataset_file(const KnownDataset& dataset, std::string_view file,
                           const SourceLocation& location) {
  const char* const data_path_env = std::getenv("MESHGRAD_DATA");
  const std::string search_path =
      fmt::format("{}:/usr/share/datasets", data_path_env ? data_path_env : "");
  std::string_view remaining = search_path;
  for (std::string_view root; !(root = consume_token(remaining, ":")).empty();) {
    for (const std::string_view directory : dataset.directories) {
      for (const std::string_view format : {"", ".csv", ".arff"}) {
        for (const std::string_view compression : {"", ".gz", ".bz2", ".xz"}) {
          const fs::path path =
              fs::path(root) / directory / fmt::format("{}{}{}", file, format, compression);
          std::error_code error;
          if (fs::is_regular_file(path, error)) return fs::absolute(path);
        }
      }
    }
  }
  throw InputError(errc::file_not_found, location,
                   "dataset {} is not installed. Get it from {}, and save it as {}. The "
                   "environment variable MESHGRAD_DATA is {}.",
                   dataset.name, dataset.download_hint,
                   (fs::path("$MESHGRAD_DATA") / dataset.directories.front() / file).string(),
                   data_path_env && *data_path_env ? data_path_env : "not set");
}

}  // namespace

std::vector<fs::path> find_data_files(const Located<std::string>& name, const fs::path& path,
                                      bool is_test) {
  std::error_code error;
  if (fs::exists(path, error) && !fs::is_directory(path, error)) return {path};
  Names names;
  for (const KnownDataset& dataset : get_known_datasets()) {
    names.push_back(dataset.name);
    if (dataset.name != name.value) continue;
    std::vector<fs::path> paths;
    for (const std::string_view file : is_test ? dataset.test_files : dataset.train_files)
      paths.push_back(find_dataset_file(dataset, file, name.location));
    if (!paths.empty()) return paths;
    throw InputError(errc::invalid_value, name.location, "{} has no test split.", dataset.name);
  }
  throw InputError(errc::file_not_found, name.location, "{} A dataset name is also accepted. {}",
                   describe_missing_file(path), format_suggestion(name.value, names));
}

}  // namespace meshgrad
