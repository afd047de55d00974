#pragma once

#include "sim/config/config_schema.hpp"

namespace meshgrad {

/// Random packet-loss process of a link.
struct LossModel {
  enum class Kind { independent, gilbert_elliott, link_failure };
  /// State of one link's Gilbert-Elliott Markov chain.
  enum class ChainState : char { initial, good, bad };

  /// Whether a packet is lost, given a uniform sample. Advances `chain` for gilbert_elliott.
  bool sample_loss(double uniform, ChainState& chain) const {
    if (kind != Kind::gilbert_elliott) return uniform < probability;
    const double loss_probability = chain == ChainState::initial
                                        ? probability
                                        : (chain == ChainState::bad ? 1 - to_good : to_bad);
    chain = uniform < loss_probability ? ChainState::bad : ChainState::good;
    return chain == ChainState::bad;
  }
  /// Whether all future packets are lost with probability 1.
  bool is_permanently_lossy(ChainState chain) const {
    return kind == Kind::gilbert_elliott ? chain == ChainState::bad && to_good == 0
                                         : probability == 1;
  }

  Kind kind = Kind::independent;
  double probability = 0;  ///< stationary loss rate, for every kind
  double to_bad = 0;
  double to_good = 0;
};

const SectionSchema& get_loss_schema();
LossModel parse_loss_model(const ConfigNode& section);

}  // namespace meshgrad
