#pragma once

#include "sim/api/meshgrad.hpp"
#include "tests/support/helpers.hpp"

namespace meshgrad::testing {

/// Checks that `action` throws an api::InputError with `code`, and returns that error.
inline api::InputError check_api_error(const std::function<void()>& action, ErrorCode code) {
  try {
    action();
  } catch (const std::invalid_argument& exception) {
    const auto& error = dynamic_cast<const api::InputError&>(exception);
    CHECK_MESSAGE(error.code == std::string(code.name), std::string(error.what()));
    return error;
  }
  FAIL_CHECK("expected the error ", std::string(code.name), ", but nothing was thrown");
  return api::InputError("");
}

}  // namespace meshgrad::testing
