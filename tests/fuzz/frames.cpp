#include <algorithm>

#include "sim/live/frame.hpp"
#include "tests/fuzz/targets.hpp"

namespace meshgrad::fuzz {

/// `input` is the byte stream received on a connection.
void fuzz_frames(const std::string& input) {
  using Status = live::DecodeResult::Status;
  constexpr std::size_t kMaxValueCount = 16;
  for (auto remaining = std::as_bytes(std::span(input));;) {
    const auto [status, length, frame] = live::decode_frame(remaining, kMaxValueCount);
    check_invariant(length <= live::kPrefixBytes + kMaxValueCount * sizeof(double),
                    "lengths are bounded");
    if (status == Status::incomplete)
      check_invariant(length > remaining.size(), "an incomplete frame reports a greater length");
    if (status != Status::complete) return;

    const auto bytes = remaining.first(length);
    check_invariant(
        live::decode_frame(bytes.first(length - 1), kMaxValueCount).status == Status::incomplete,
        "a frame is partial until its last byte");
    std::vector<double> values(frame.get_value_count());
    frame.copy_to(values);
    std::vector<std::byte> encoded;
    live::encode_frame(frame.header, {values}, encoded);
    check_invariant(std::equal(encoded.begin(), encoded.end(), bytes.begin(), bytes.end()),
                    "a frame encodes to the bytes that it came from");
    const bool is_hello = frame.header.kind == live::FrameKind::hello;
    const bool is_all_zero = std::all_of(frame.payload.begin(), frame.payload.end(),
                                         [](std::byte byte) { return byte == std::byte{}; });
    const live::AuthToken zero_token{};
    check_invariant(zero_token.matches_hello(frame) ==
                        (is_hello && is_all_zero && values.size() == zero_token.values.size()),
                    "only a hello with the token is accepted");
    remaining = remaining.subspan(length);
  }
}

}  // namespace meshgrad::fuzz
