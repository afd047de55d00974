#include "sim/io/spill_buffer.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace meshgrad {
namespace {

constexpr std::size_t kBufferBytes = 1 << 18;

}  // namespace

TextBuffer& SpillBuffer::get_buffer() {
  if (buffer_.size() < kBufferBytes) return buffer_;
  if (!file_) {
    std::string name = (*directory_ / ".meshgrad-XXXXXX").string();
    if (const int descriptor = mkstemp(name.data()); descriptor >= 0) {
      unlink(name.c_str());
      file_.reset(fdopen(descriptor, "w+b"));
    }
  }
  if (!file_ || std::fwrite(buffer_.data(), 1, buffer_.size(), file_.get()) != buffer_.size() ||
      std::fflush(file_.get()) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot write in " + directory_->string());
  }
  spilled_bytes_ += static_cast<std::int64_t>(buffer_.size());
  buffer_.clear();
  return buffer_;
}

void SpillBuffer::drain(const std::function<void(std::string_view)>& on_chunk) {
  if (file_) std::rewind(file_.get());
  std::string chunk(file_ ? kBufferBytes : 0, '\0');
  while (spilled_bytes_ > 0) {
    const std::size_t size = std::fread(chunk.data(), 1, chunk.size(), file_.get());
    if (size == 0) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot read in " + directory_->string());
    }
    on_chunk({chunk.data(), size});
    spilled_bytes_ -= static_cast<std::int64_t>(size);
  }
  if (buffer_.size() > 0) on_chunk({buffer_.data(), buffer_.size()});
  buffer_.clear();
  file_.reset();
}

}  // namespace meshgrad
