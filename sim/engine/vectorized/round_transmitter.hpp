#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "sim/core/thread_pool.hpp"
#include "sim/engine/round_times.hpp"

namespace meshgrad {

/// Transmits one round's messages for all agents, in parallel on the run's thread pool.
class RoundTransmitter {
 public:
  RoundTransmitter(const LinkModel& link_model, const CsrAdjacency& adjacency,
                   const NetworkConfig& network)
      : link_model_(link_model),
        adjacency_(adjacency),
        network_(network),
        times_(adjacency, network) {}

  /// Whether the vectorized per-receiver path applies: messages neither queue nor have a deadline.
  bool can_transmit_by_receiver(const LinkModel::SendRequest& request) const {
    return link_model_.uses_fast_path() && (request.retransmit || !network_.get_deadline());
  }

  /// In both paths, agent i sends at `clocks[i]`.
  void transmit_by_receiver(const LinkModel::SendRequest& request, const SlicedEllMatrix& matrix,
                            std::span<const Nanoseconds> clocks) {
    constexpr double kCostPerLink = 4;
    const auto receive = [&](const LinkModel::SendRequest& local_request, AgentRange receivers,
                             ThreadState& state) {
      const LinkModel::SendResult result =
          state.link_model.send_on_links(local_request, matrix.get_links(receivers));
      times_.record_received(receivers, matrix, clocks, result);
      append_lost_links(result, state.missed_links);
      return true;
    };
    for_each_group(request, kCostPerLink, adjacency_.agent_count(), receive);
  }

  void transmit_by_sender(const LinkModel::SendRequest& request,
                          std::span<const Nanoseconds> clocks) {
    constexpr double kCostPerLink = 20;
    constexpr int kMaxChunks = 8;  // bounds the number of per-thread RoundTimes copies
    const auto send = [&](const LinkModel::SendRequest& local_request, AgentRange senders,
                          ThreadState& state) {
      state.has_unmerged_times = !state.is_first;
      if (!state.is_first && !state.times) state.times.emplace(adjacency_, network_);
      const auto now = clocks.subspan(senders.first, senders.size());
      const LinkModel::SendResult result =
          state.link_model.send_from_agents(local_request, senders, now);
      (state.times ? *state.times : times_).record_sent(senders, now, result);
      const std::size_t old_size = state.missed_links.size();
      append_lost_links(result, state.missed_links);
      if (result.deadline) append_late_links(senders, result, clocks, state.missed_links);
      return !local_request.retransmit || state.missed_links.size() == old_size;
    };
    for_each_group(request, kCostPerLink, kMaxChunks, send);
  }

  /// Links whose message in the last round was permanently lost or late, unordered. If
  /// retransmission fails on some links, the lowest is included but the round may be incomplete.
  std::span<const int> missed_links() const { return missed_links_; }
  RoundTimes& times() { return times_; }

 private:
  /// Per-thread scratch state: a copy of the link model, traffic counters and missed links.
  struct alignas(64) ThreadState {
    LinkModel link_model;
    bool is_first;
    TrafficCounters traffic{};
    std::vector<int> missed_links{};
    /// Senders on different threads can share a receiver, so every state but the first records
    /// into a private copy that is merged afterwards.
    std::optional<RoundTimes> times{};
    bool has_unmerged_times = false;
  };

  static void append_late_links(AgentRange senders, const LinkModel::SendResult& result,
                                std::span<const Nanoseconds> clocks, std::vector<int>& late_links) {
    const CsrAdjacency& adjacency = *result.adjacency;
    const Nanoseconds timeout = result.deadline.value_or(kNever);
    const int first_link = adjacency.first_link[senders.first];
    auto next_loss = result.losses.begin();  // sorted by link when nothing is retransmitted
    for (int sender = senders.first; sender < senders.last; ++sender) {
      for (int link = adjacency.first_link[sender]; link < adjacency.first_link[sender + 1];
           ++link) {
        if (next_loss != result.losses.end() && next_loss->link == link) {
          ++next_loss;
        } else if (clocks[sender] + result.delays[link - first_link] >
                   clocks[adjacency.receiver[link]] + timeout) {
          late_links.push_back(link);
        }
      }
    }
  }

  static void append_lost_links(const LinkModel::SendResult& result, std::vector<int>& lost_links) {
    for (const LinkModel::LossRecord& loss : result.losses) {
      if (!loss.is_delivered) lost_links.push_back(loss.link);
    }
  }

  ThreadState& acquire_thread_state() {
    if (idle_states_.empty())
      return thread_states_.emplace_back(link_model_, thread_states_.empty());
    ThreadState& state = *idle_states_.back();
    idle_states_.pop_back();
    return state;
  }

  /// Calls `send` on groups of agents whose delays fit in L1. If it returns false, the chunk ends.
  template <class Send>
  void for_each_group(const LinkModel::SendRequest& request, double cost_per_link, int max_chunks,
                      const Send& send) {
    constexpr double kLinksPerGroup = 1024;
    const int agent_count = adjacency_.agent_count();
    const double degree =
        1 + static_cast<double>(request.graph->adjacency.link_count()) / agent_count;
    const int group_size =
        (1 + static_cast<int>(kLinksPerGroup / degree) / SlicedEllMatrix::kSliceHeight) *
        SlicedEllMatrix::kSliceHeight;
    const std::int64_t groups_per_chunk =
        std::max<std::int64_t>(ThreadPool::compute_grain_size(cost_per_link * degree * group_size),
                               1 + agent_count / group_size / max_chunks);
    const std::int64_t grain =
        link_model_.can_send_concurrently() ? groups_per_chunk * group_size : agent_count;
    const auto lock_if_shared = [&] {
      return agent_count > grain ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
    };
    ThreadPool::parallel_for(agent_count, grain, [&](IndexRange range) {
      ThreadState& state = [&]() -> ThreadState& {
        const auto lock = lock_if_shared();
        return acquire_thread_state();
      }();
      LinkModel::SendRequest local_request = request;
      local_request.traffic = &state.traffic;
      const auto [first, last] = to_agent_range(range);
      for (int next = first; next < last; next += group_size) {
        if (!send(local_request, AgentRange{next, std::min(next + group_size, last)}, state)) break;
      }
      const auto lock = lock_if_shared();
      idle_states_.push_back(&state);
    });
    missed_links_.clear();
    for (ThreadState& state : thread_states_) {
      request.traffic->add(std::exchange(state.traffic, {}));
      missed_links_.insert(missed_links_.end(), state.missed_links.begin(),
                           state.missed_links.end());
      state.missed_links.clear();
      if (std::exchange(state.has_unmerged_times, false)) times_.merge_from(*state.times);
    }
  }

  const LinkModel& link_model_;
  const CsrAdjacency& adjacency_;
  const NetworkConfig& network_;
  RoundTimes times_;
  std::mutex mutex_;  // guards thread_states_ and idle_states_ during a parallel round
  std::deque<ThreadState> thread_states_;
  std::vector<ThreadState*> idle_states_;
  std::vector<int> missed_links_;
};

}  // namespace meshgrad
