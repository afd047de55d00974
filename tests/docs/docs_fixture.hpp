// Fixture that runs the commands of the manual.
#pragma once

#include "tests/datasets/binary_files.hpp"
#include "tests/docs/manual_pages.hpp"

namespace meshgrad::testing {

inline const std::string kShortRunOverrides =
    "--set trials=1 --set tune.trials=1 --set stop.iterations=3";

/// A home directory with the example scenarios installed under .local, and synthetic files in data/
/// that are named like the papers' data sets.
class FakeHomeDirectory : public TemporaryDirectory {
 public:
  FakeHomeDirectory() {
    for (const char* directory : {".local/share/meshgrad", "data/fashion-mnist",
                                  "data/cifar-10-batches-bin", "data/stl10_binary"}) {
      std::filesystem::create_directories(get_path(directory));
    }
    std::filesystem::create_directory_symlink(kSourceDirectory / "scenarios",
                                              get_path(".local/share/meshgrad/scenarios"));
    // The scenarios select a fixed row count, so the files need at least that many rows.
    std::string sparse_rows;
    for (int pair = 0; pair < 15'000; ++pair) sparse_rows += "+1 1:1\n-1 2:1\n";
    for (const std::string name : {"a9a", "a9a.t", "w8a", "w8a.t"})
      write_file("data/" + name, sparse_rows);
    write_file("data/creditcard.csv", make_credit_card_csv(100'000));
    write_images();
  }

  static std::string make_credit_card_csv(int row_count) {
    std::string table = "Time,V1,Class\n";
    for (int pair = 0; pair < row_count / 2; ++pair) table += "0,-1,0\n1,2,1\n";
    return table;
  }

 private:
  /// Image r has label r % 10, and only the 16 pixels of that class are white, so it is learnable.
  static std::string make_class_images(int row_count, int pixel_count,
                                       bool has_label_bytes = false) {
    std::string bytes;
    for (int row = 0; row < row_count; ++row) {
      if (has_label_bytes) bytes += static_cast<char>(row % 10);
      bytes += std::string(pixel_count, '\0').replace(16 * (row % 10), 16, 16, '\xff');
    }
    return bytes;
  }

  void write_images() const {
    for (const std::string split : {"data/fashion-mnist/train", "data/fashion-mnist/t10k"}) {
      write_file(split + "-images-idx3-ubyte",
                 make_idx_header({100, 10, 16}) + make_class_images(100, 160));
      write_file(split + "-labels-idx1-ubyte", make_idx_header({100}) + make_byte_labels(100));
    }
    for (int batch = 1; batch <= 5; ++batch) {
      write_file(fmt::format("data/cifar-10-batches-bin/data_batch_{}.bin", batch),
                 make_class_images(20, 3072, true));
    }
    write_file("data/cifar-10-batches-bin/test_batch.bin", make_class_images(10, 3072, true));
    for (const auto& [split, row_count] : {std::pair{"train", 100}, {"test", 10}}) {
      write_file(fmt::format("data/stl10_binary/{}_X.bin", split),
                 make_class_images(row_count, 27648));
      write_file(fmt::format("data/stl10_binary/{}_y.bin", split), make_byte_labels(row_count, 1));
    }
  }
};

/// A temporary directory that imitates a built checkout, with meshgrad on the PATH.
class DocsFixture : public CliFixture {
 public:
  DocsFixture() {
    for (const char* directory : {"build", "docs"})
      std::filesystem::create_directory(get_path(directory));
    for (const char* program : {"build/meshgrad", "bootstrap"}) {
      std::filesystem::create_symlink(stub_directory_ / "meshgrad", get_path(program));
    }
    // The manual's scenarios refer to these files as if they were located in scenarios/.
    std::filesystem::create_directory_symlink(kSourceDirectory / "scenarios/networks",
                                              get_path("networks"));
    write_file("slice.csv", FakeHomeDirectory::make_credit_card_csv(1088));
  }

  /// Returns the exit status. `overrides` is appended to each run that `command` starts.
  int run_shell_command(const std::string& command,
                        const std::string& overrides = kShortRunOverrides) {
    static const FakeHomeDirectory home;
    return run_script(
        fmt::format("export PROGRAM=\"$meshgrad\" SHORTENING='{0}' PATH='{1}':\"$PATH\" HOME='{2}' "
                    "MESHGRAD_DATA='{2}/data'\n{3}\n",
                    overrides, stub_directory_.string(), home.get_path(""), command));
  }

  /// Checks that the scenario runs without diverging or stalling. Results are written to out/.
  void check_scenario_runs(const std::string& scenario, const std::string& overrides) {
    const int status =
        run_shell_command(fmt::format("meshgrad run '{}' --out out --force", scenario), overrides);
    CHECK_MESSAGE(status == 0, stderr_text);
    if (status != 0) return;
    const std::string summary = read_file("out/summary.csv");
    CHECK((summary.contains(",finished,") || summary.contains(",reached,")));
    CHECK(!summary.contains(",diverged,"));
    CHECK(!summary.contains(",stalled,"));
  }

 private:
  std::filesystem::path stub_directory_ = kSourceDirectory / "tests/docs/stubs";
};

}  // namespace meshgrad::testing
