#include "sim/live/frame.hpp"

#include <algorithm>
#include <cstring>
#include <random>
#include <type_traits>

namespace meshgrad::live {

static_assert(std::has_unique_object_representations_v<Header>, "padding would go on the wire");

void Frame::copy_to(std::span<double> out) const {
  std::ranges::copy(payload, std::as_writable_bytes(out).begin());
}

void encode_frame(const Header& header, BufferSequence buffers, std::vector<std::byte>& out) {
  const auto append = [&](std::span<const std::byte> bytes) {
    out.insert(out.end(), bytes.begin(), bytes.end());
  };
  std::uint64_t count = 0;
  for (const std::span<const double> buffer : buffers) count += buffer.size();
  append(std::as_bytes(std::span(&header, 1)));
  append(std::as_bytes(std::span(&count, 1)));
  for (const std::span<const double> buffer : buffers) append(std::as_bytes(buffer));
}

DecodeResult decode_frame(std::span<const std::byte> bytes, std::size_t max_values) {
  using Status = DecodeResult::Status;
  if (bytes.size() < kPrefixBytes) return {Status::incomplete, kPrefixBytes};
  Header header{};
  std::uint64_t count = 0;
  std::memcpy(&header, bytes.data(), sizeof(header));
  std::memcpy(&count, &bytes[sizeof(header)], sizeof(count));
  if (header.kind < FrameKind::hello || header.kind > FrameKind::peer_error || header.agent < 0 ||
      header.value < 0 || header.time < 0 || header.time > kNever) {
    return {Status::malformed};
  }
  if (count > max_values) return {Status::oversized};
  const std::size_t length = count * sizeof(double);
  if (bytes.size() - kPrefixBytes < length) return {Status::incomplete, kPrefixBytes + length};
  return {Status::complete, kPrefixBytes + length, {header, bytes.subspan(kPrefixBytes, length)}};
}

AuthToken AuthToken::generate() {
  std::random_device entropy("/dev/urandom");
  AuthToken token{};
  for (double& value : token.values) value = entropy();
  return token;
}

/// Compares in constant time, so that timing does not reveal the first mismatching byte.
bool AuthToken::matches_hello(const Frame& hello) const {
  const auto expected = std::as_bytes(std::span(values));
  if (hello.header.kind != FrameKind::hello || hello.payload.size() != expected.size())
    return false;
  std::byte difference{};
  for (std::size_t i = 0; i < expected.size(); ++i) difference |= expected[i] ^ hello.payload[i];
  return difference == std::byte{};
}

}  // namespace meshgrad::live
