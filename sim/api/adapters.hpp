// Adapts user-defined actors and costs from the public API to the internal interfaces.
#pragma once

#include "agents/async/async_actor.hpp"
#include "sim/api/meshgrad.hpp"

namespace meshgrad {

AsyncMethod adapt_actor(const std::string& kind, const api::ActorMaker& factory);

std::shared_ptr<const Cost> adapt_costs(api::Costs costs, int agent_count);

}  // namespace meshgrad
