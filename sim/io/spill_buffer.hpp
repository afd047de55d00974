#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>

namespace meshgrad {

using TextBuffer = fmt::memory_buffer;

/// Text buffer that spills to an unlinked temporary file, so memory use is independent of the run
/// length and a killed process leaves no file behind.
class SpillBuffer {
 public:
  void set_directory(const std::filesystem::path& directory) { directory_ = &directory; }

  /// Returns the buffer to append to, after spilling it if it is full.
  TextBuffer& get_buffer();
  std::int64_t size() const { return spilled_bytes_ + static_cast<std::int64_t>(buffer_.size()); }
  /// Passes the contents to `on_chunk` in non-empty chunks, and clears the buffer.
  void drain(const std::function<void(std::string_view)>& on_chunk);

 private:
  struct FileCloser {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  const std::filesystem::path* directory_ = nullptr;
  TextBuffer buffer_;
  std::unique_ptr<std::FILE, FileCloser> file_;
  std::int64_t spilled_bytes_ = 0;
};

}  // namespace meshgrad
