#pragma once

#include <string_view>

namespace meshgrad {

std::string_view get_version();

}  // namespace meshgrad
