// Generators of small binary data files. Image r has label r % 10, and pixel d is (r + d) % 256.
#pragma once

#include <string>

namespace meshgrad::testing {

inline std::string make_image(int row, int pixel_count) {
  std::string bytes(pixel_count, '\0');
  for (int d = 0; d < pixel_count; ++d) bytes[d] = static_cast<char>((row + d) % 256);
  return bytes;
}

inline std::string make_images(int row_count, int pixel_count) {
  std::string bytes;
  for (int row = 0; row < row_count; ++row) bytes += make_image(row, pixel_count);
  return bytes;
}

inline std::string make_byte_labels(int row_count, int first_label = 0) {
  std::string bytes;
  for (int row = 0; row < row_count; ++row) bytes += static_cast<char>(first_label + row % 10);
  return bytes;
}

inline std::string make_idx_header(std::initializer_list<int> shape) {
  std::string bytes{0, 0, 8, static_cast<char>(shape.size())};
  for (const int length : shape) {
    bytes += {0, 0, static_cast<char>(length / 256), static_cast<char>(length % 256)};
  }
  return bytes;
}

inline std::string make_cifar_batch(int row_count) {
  std::string bytes;
  for (int row = 0; row < row_count; ++row)
    bytes += static_cast<char>(row % 10) + make_image(row, 3072);
  return bytes;
}

}  // namespace meshgrad::testing
