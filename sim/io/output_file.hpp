#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

namespace meshgrad {

/// Output stream that throws std::system_error with the path on any failure, such as a full disk.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path, std::ios::openmode mode = std::ios::trunc);

  void write(std::string_view text);
  void flush();

 private:
  void check_stream() const;

  std::filesystem::path path_;
  std::ofstream stream_;
};

/// Replaces `path` atomically: readers see either the old or the new contents.
void replace_file(const std::filesystem::path& path, std::string_view text);

}  // namespace meshgrad
