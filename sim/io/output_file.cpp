#include "sim/io/output_file.hpp"

#include <cerrno>
#include <system_error>

namespace meshgrad {

OutputFile::OutputFile(std::filesystem::path path, std::ios::openmode mode)
    : path_(std::move(path)), stream_(path_, mode | std::ios::binary) {
  check_stream();
}

void OutputFile::write(std::string_view text) {
  stream_.write(text.data(), static_cast<std::streamsize>(text.size()));
  check_stream();
}

void OutputFile::flush() {
  stream_.flush();
  check_stream();
}

void OutputFile::check_stream() const {
  if (!stream_) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path_.string());
  }
}

void replace_file(const std::filesystem::path& path, std::string_view text) {
  const std::filesystem::path temporary_path = path.parent_path() / ".meshgrad-draft";
  {
    OutputFile file(temporary_path);
    file.write(text);
    file.flush();
  }
  std::filesystem::rename(temporary_path, path);
}

}  // namespace meshgrad
