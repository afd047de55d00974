#include "sim/network/loss_model.hpp"

namespace meshgrad {

const SectionSchema& get_loss_schema() {
  const auto make_key = [](std::string_view name, std::string_view help) {
    return ParameterSchema(name, ParameterType::probability, help).required();
  };
  static const SectionSchema schema{
      .variants = {{"independent",
                    "i.i.d. loss of each transmission; a bare probability is shorthand for it",
                    {make_key("probability", "the loss probability")}},
                   {"gilbert_elliott",
                    "burst loss: a two-state Markov chain per link steps at each transmission, and "
                    "the bad state loses everything",
                    {make_key("to_bad", "the probability that a burst begins"),
                     make_key("to_good", "the probability that it ends; mean length 1/to_good")}},
                   {"link_failure",
                    "both directions of an edge fail together, independently for each attempt",
                    {make_key("probability", "the failure probability")}}},
      .shorthand_kind = "independent"};
  return schema;
}

LossModel parse_loss_model(const ConfigNode& section) {
  using enum LossModel::Kind;
  if (!section["kind"].is_text("gilbert_elliott")) {
    return {section["kind"].is_text("independent") ? independent : link_failure,
            section["probability"].as_probability()};
  }
  const double to_bad = section["to_bad"].as_probability();
  const double to_good = section["to_good"].as_probability();
  return {gilbert_elliott, to_bad > 0 ? to_bad / (to_bad + to_good) : 0, to_bad, to_good};
}

}  // namespace meshgrad
