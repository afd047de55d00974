#include "sim/core/version.hpp"

namespace meshgrad {

std::string_view get_version() { return MESHGRAD_VERSION; }

}  // namespace meshgrad
