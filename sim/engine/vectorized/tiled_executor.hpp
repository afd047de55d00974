#pragma once

#include <algorithm>
#include <vector>

#include "agents/runtime/agent_batch.hpp"
#include "sim/engine/vectorized/batched_mixer.hpp"

namespace meshgrad {

/// An instruction or a transfer.
struct Step {
  const Instruction* instruction = nullptr;
  const Transfer* transfer = nullptr;
  std::size_t phase = 0;  ///< only for a transfer

  std::span<const Register> get_inputs() const {
    return instruction != nullptr ? std::span(instruction->inputs) : std::span(&transfer->in, 1);
  }
  bool reads_register(Register r) const { return std::ranges::contains(get_inputs(), r); }
  Register get_output() const { return instruction != nullptr ? instruction->out : transfer->out; }
};

/// Consecutive steps that TiledExecutor runs in one pass over memory.
struct FusedSteps {
  struct Source {
    Register register_id;
    const double* factors;  ///< non-null for a gradient that is not materialized
  };

  std::vector<Step> steps;
  std::vector<Source> sources;           ///< read before they are written
  std::vector<Register> results;         ///< the only written registers that are stored
  std::vector<Register> dead_registers;  ///< left undefined
  Register checked_register = 0;         ///< tested for non-finite values while it is in the cache
};

/// Fuses elementwise steps over tiles (a few components of all agents), with bit-identical results.
/// Long vectors exceed the cache and a mix reads each once per neighbor, whereas a tile is loaded
/// from memory once and only values that outlive the steps are written back.
class TiledExecutor {
 public:
  /// Whether tiling is faster than untiled execution at this problem size.
  static bool is_tiling_profitable(int agent_count, int width);

  TiledExecutor(const ExecutionContext& execution, AgentBatch& batch, const BatchedMixer& mixer);

  /// Returns whether `checked_register` is among the results and is finite.
  bool run_steps(const FusedSteps& fused);

 private:
  class Prefetcher;

  /// Storage of an operand: the batch's rows, gradient factors or, if both are null, a tile slot.
  struct OperandLocation {
    double* rows = nullptr;
    const double* factors = nullptr;
    std::size_t slot = 0;
  };
  struct PlannedStep {
    Step step;
    std::size_t first_input;  ///< index in inputs_
    OperandLocation out;
    bool checks_finite;
  };
  /// Components [first, first + count) of all agents.
  struct Tile {
    std::size_t first;
    std::size_t count;
    double* slots;
  };

  void build_plan(const FusedSteps& fused);
  void reuse_cached_array(std::span<const Step> steps, std::span<const Register> dead_registers);
  MatrixSpan<double> get_view(const OperandLocation& operand, const Tile& tile,
                              AgentRange agents) const;
  MatrixSpan<const double> load_operand(const OperandLocation& operand, const Tile& tile,
                                        AgentRange agents) const;
  void execute_mix(const PlannedStep& planned, const Tile& tile, Prefetcher& prefetcher) const;
  void execute_instruction(const PlannedStep& planned, const Tile& tile,
                           Prefetcher& prefetcher) const;

  AgentBatch& batch_;
  const BatchedMixer& mixer_;
  const Cost& cost_;
  int agent_count_;
  std::size_t width_;
  std::size_t tile_width_;  ///< components per agent in a tile
  std::size_t register_count_;
  /// Breadth-first, so that neighbors are mixed close in time. The graph is strongly connected.
  std::vector<int> mixing_order_;
  std::vector<PlannedStep> plan_;
  std::vector<OperandLocation> inputs_;
  std::vector<OperandLocation> operands_;    ///< per register, during planning
  std::vector<const double*> input_arrays_;  ///< the arrays that the plan reads
};

}  // namespace meshgrad
