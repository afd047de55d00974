#include "sim/live/frame.hpp"

#include <cstring>
#include <random>

#include "tests/support/simulate.hpp"

namespace meshgrad::live {
namespace {

using Status = DecodeResult::Status;

std::vector<std::byte> encode_to_bytes(const Header& header, BufferSequence buffers = {}) {
  std::vector<std::byte> bytes;
  encode_frame(header, buffers, bytes);
  return bytes;
}

}  // namespace

TEST_SUITE_BEGIN("live");

TEST_CASE("a frame round-trips, and each proper prefix decodes as incomplete") {
  const std::vector<double> first{1.5, -0.0};
  const std::vector<double> second{1e-320};
  const auto bytes = encode_to_bytes({FrameKind::message, 3, 7, 11}, {first, second});
  REQUIRE(bytes.size() == 32 + 3 * 8);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    const DecodeResult truncated = decode_frame(std::span(bytes).first(size), 3);
    CHECK(truncated.status == Status::incomplete);
    CHECK(truncated.byte_count == (size < 32 ? 32 : bytes.size()));
  }
  const DecodeResult decoded = decode_frame(bytes, 3);
  REQUIRE(decoded.status == Status::complete);
  CHECK(decoded.frame.header.agent == 3);
  CHECK(decoded.frame.header.value == 7);
  CHECK(decoded.frame.header.time == 11);
  std::vector<double> values(decoded.frame.get_value_count());
  decoded.frame.copy_to(values);
  CHECK(values == std::vector{1.5, -0.0, 1e-320});
}

TEST_CASE("an invalid frame is rejected from its prefix alone") {
  for (const Header& header :
       {Header{FrameKind{0}}, Header{FrameKind{99}}, Header{FrameKind::sent, -1},
        Header{FrameKind::sent, 0, -1}, Header{FrameKind::sent, 0, 0, kNever + 1}}) {
    CHECK(decode_frame(encode_to_bytes(header), 10).status == Status::malformed);
  }
  auto prefix = encode_to_bytes({FrameKind::message});
  // The payload length of the last count would wrap to 8 bytes on overflow.
  for (const std::uint64_t count :
       {std::uint64_t{11}, ~std::uint64_t{0}, (std::uint64_t{1} << 61) + 1}) {
    std::memcpy(&prefix[sizeof(Header)], &count, sizeof(count));
    CHECK(decode_frame(prefix, 10).status == Status::oversized);
  }
}

TEST_CASE("decoding corrupted frames stays within the input and the size limit") {
  std::mt19937 rng(1);
  const std::vector<double> values(4, 2.5);
  for (int trial = 0; trial < 5000; ++trial) {
    auto bytes = encode_to_bytes({FrameKind::finished, 1, 2, 3}, {values});
    bytes[rng() % kPrefixBytes] = static_cast<std::byte>(rng() % 8);
    bytes.resize(rng() % 80);
    const DecodeResult result = decode_frame(bytes, 5);
    REQUIRE(result.byte_count <= kPrefixBytes + 5 * 8);
    if (result.status == Status::incomplete) REQUIRE(result.byte_count > bytes.size());
    if (result.status == Status::complete)
      REQUIRE(kPrefixBytes + result.frame.payload.size() <= bytes.size());
  }
}

TEST_SUITE_END();
}  // namespace meshgrad::live
