#pragma once

#include <array>
#include <string_view>

namespace meshgrad {

/// How a lost message is handled. The enumerators are in the order of kRecoveryNames.
enum class RecoveryPolicy { retransmit, running_sum, own, stale, zero };

inline constexpr std::array<std::string_view, 5> kRecoveryNames{"retransmit", "running_sum", "own",
                                                                "stale", "zero"};

}  // namespace meshgrad
