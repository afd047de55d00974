#include "sim/engine/sliced_ell_matrix.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/engine/sliced_ell_matrix.cpp"
#include <hwy/foreach_target.h>

#include "sim/numerics/simd_loop-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace meshgrad::HWY_NAMESPACE {
namespace {

/// Calls `fold.start`, `fold.add` for each link in summation order, and `fold.store`: on SIMD
/// vectors of receivers along a slice's columns, then on single receivers for the remaining links.
/// `position` is the index of a link in sliced ELLPACK order.
template <class T, class Fold>
HWY_INLINE void fold_inputs(const SlicedEllMatrix::Layout& layout, AgentRange receivers,
                            const T* values, const Fold& fold) {
  constexpr int kSliceHeight = SlicedEllMatrix::kSliceHeight;
  const hn::CappedTag<T, kSliceHeight> vector_tag;
  const hn::Rebind<std::int32_t, decltype(vector_tag)> int32_tag;
  const hn::RebindToSigned<decltype(vector_tag)> index_tag;
  const hn::CappedTag<T, 1> scalar_tag;
  const auto lane_count = static_cast<int>(hn::Lanes(vector_tag));
  const int* const first_entry = layout.first_entry;
  const int* const senders = layout.senders.data();
  const int* first_column = &layout.first_column[receivers.first / kSliceHeight];
  const int* const run_starts = layout.run_starts.data();
  for (int slice = receivers.first; slice < receivers.last; slice += kSliceHeight, ++first_column) {
    const int* const slice_runs = run_starts + first_column[0];
    const int depth = first_column[1] - first_column[0];
    const int last = std::min(slice + kSliceHeight, receivers.last);
    const bool is_full = last - slice == kSliceHeight;
    int position = first_entry[slice] - slice;
    for (int lane = 0; is_full && lane < kSliceHeight; lane += lane_count) {
      auto accumulator = fold.start(vector_tag, slice + lane, first_entry[slice] + lane);
      for (int column = 0; column < depth; ++column) {
        const int index = position + column * kSliceHeight + lane;
        const auto inputs =
            slice_runs[column] >= 0
                ? hn::LoadU(vector_tag, values + slice_runs[column] + lane)
                : hn::GatherIndex(vector_tag, values,
                                  hn::PromoteTo(index_tag, hn::LoadU(int32_tag, senders + index)));
        fold.add(vector_tag, accumulator, inputs, index, index + last);
      }
      fold.store(vector_tag, accumulator, slice + lane);
    }
    position += depth * kSliceHeight;
    if (is_full && position == first_entry[last] - last) continue;
    for (int agent = slice; agent < last; ++agent) {
      auto accumulator = is_full
                             ? fold.resume(scalar_tag, agent)
                             : fold.start(scalar_tag, agent, first_entry[slice] + agent - slice);
      const int end = position + first_entry[agent + 1] - first_entry[agent] - 1 - depth;
      for (; position < end; ++position) {
        fold.add(scalar_tag, accumulator, hn::LoadU(scalar_tag, values + senders[position]),
                 position, position + last);
      }
      fold.store(scalar_tag, accumulator, agent);
    }
  }
}

template <bool HasOverrides>
struct WeightedSum {
  template <class Tag>
  HWY_INLINE auto start(Tag d, int agent, int entry) const {
    return hn::MulAdd(hn::LoadU(d, weights + entry), hn::LoadU(d, self + agent), hn::Zero(d));
  }
  template <class Tag>
  HWY_INLINE auto resume(Tag d, int agent) const {
    return hn::LoadU(d, out + agent);
  }
  template <class Tag, class Vector>
  HWY_INLINE void add(Tag d, Vector& sum, Vector inputs, int position, int entry) const {
    if constexpr (HasOverrides) {
      const hn::RebindToSigned<Tag> bits_tag;
      const Vector replacement = hn::LoadU(d, overrides + position);
      const auto is_default =
          hn::Eq(hn::BitCast(bits_tag, replacement),
                 hn::BitCast(bits_tag, hn::Set(d, SlicedEllMatrix::kNoOverride)));
      inputs = hn::IfThenElse(hn::RebindMask(d, is_default), inputs, replacement);
    }
    sum = hn::MulAdd(hn::LoadU(d, weights + entry), inputs, sum);
  }
  template <class Tag, class Vector>
  HWY_INLINE void store(Tag d, Vector sum, int agent) const {
    hn::StoreU(sum, d, out + agent);
  }

  const double* weights;
  const double* self;
  const double* overrides;
  double* out;
};

struct LatestInputs {
  template <class Tag>
  struct Latest {
    hn::Vec<Tag> sent;
    hn::Vec<Tag> due;
  };

  template <class Tag>
  HWY_INLINE Latest<Tag> start(Tag d, int /*agent*/, int /*entry*/) const {
    return {hn::Zero(d), hn::Zero(d)};
  }
  template <class Tag>
  HWY_INLINE Latest<Tag> resume(Tag d, int agent) const {
    return {hn::LoadU(d, sent + agent), hn::LoadU(d, due + agent)};
  }
  template <class Tag>
  HWY_INLINE void add(Tag d, Latest<Tag>& latest, hn::Vec<Tag> times, int position,
                      int /*entry*/) const {
    latest.sent = hn::Max(latest.sent, times);
    latest.due =
        hn::Max(latest.due, hn::Add(times, hn::LoadU(d, delays + (position - first_position))));
  }
  template <class Tag>
  HWY_INLINE void store(Tag d, Latest<Tag> latest, int agent) const {
    hn::StoreU(latest.sent, d, sent + agent);
    hn::StoreU(latest.due, d, due + agent);
  }

  const Nanoseconds* delays;
  int first_position;
  Nanoseconds* sent;
  Nanoseconds* due;
};

}  // namespace

void mix_slices(const SlicedEllMatrix::Layout& layout, AgentRange receivers, const double* weights,
                const double* self, const double* sent, const double* overrides, double* out) {
  if (overrides == nullptr) {
    fold_inputs(layout, receivers, sent, WeightedSum<false>{weights, self, nullptr, out});
  } else {
    fold_inputs(layout, receivers, sent, WeightedSum<true>{weights, self, overrides, out});
  }
}

void find_latest_inputs(const SlicedEllMatrix::Layout& layout, AgentRange receivers,
                        const Nanoseconds* times, const Nanoseconds* delays, Nanoseconds* sent,
                        Nanoseconds* due) {
  const int first_position = layout.first_entry[receivers.first] - receivers.first;
  fold_inputs(layout, receivers, times, LatestInputs{delays, first_position, sent, due});
}

}  // namespace meshgrad::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshgrad {

HWY_EXPORT(mix_slices);
HWY_EXPORT(find_latest_inputs);

int SlicedEllMatrix::count_columns(AgentRange slice) const {
  if (slice.size() < kSliceHeight) return 0;
  int min_degree = adjacency_.in_degree(slice.first);
  for (int i = slice.first; i < slice.last; ++i)
    min_degree = std::min(min_degree, adjacency_.in_degree(i));
  return min_degree;
}

template <class Visitor>
void SlicedEllMatrix::for_each_entry(AgentRange slice, const Visitor& visit) const {
  const int column_count = count_columns(slice);
  const std::vector<int>& first_entry = adjacency_.first_entry;
  for (int column = 1; column <= column_count; ++column) {
    for (int i = slice.first; i < slice.last; ++i) visit(first_entry[i] + column);
  }
  for (int i = slice.first; i < slice.last; ++i) {
    for (int entry = first_entry[i] + column_count + 1; entry < first_entry[i + 1]; ++entry)
      visit(entry);
  }
}

SlicedEllMatrix::SlicedEllMatrix(const CsrAdjacency& adjacency)
    : adjacency_(adjacency), layout_{adjacency.first_entry.data(), {}, {0}, {}} {
  std::vector<int> link_of_entry(adjacency.sender.size());
  for (int link = 0; link < adjacency.link_count(); ++link)
    link_of_entry[adjacency.entry_of_link[link]] = link;
  links_.reserve(adjacency.link_count());
  layout_.senders.reserve(adjacency.link_count());
  for (int first = 0; first < adjacency.agent_count(); first += kSliceHeight) {
    const AgentRange slice{first, std::min(first + kSliceHeight, adjacency.agent_count())};
    for_each_entry(slice, [&](int entry) {
      links_.push_back(link_of_entry[entry]);
      layout_.senders.push_back(adjacency.sender[entry]);
    });
    auto column = layout_.senders.begin() + get_position(first);
    for (int remaining = count_columns(slice); remaining > 0; --remaining, column += kSliceHeight) {
      const auto end = column + kSliceHeight;
      const auto is_discontinuous = [](int sender, int next) { return next != sender + 1; };
      layout_.run_starts.push_back(
          std::adjacent_find(column, end, is_discontinuous) == end ? *column : -1);
    }
    layout_.first_column.push_back(static_cast<int>(layout_.run_starts.size()));
  }
}

std::vector<int> SlicedEllMatrix::compute_positions() const {
  std::vector<int> positions(adjacency_.sender.size());
  for (int position = 0; position < adjacency_.link_count(); ++position)
    positions[adjacency_.entry_of_link[links_[position]]] = position;
  return positions;
}

Weights SlicedEllMatrix::reorder_weights(const Weights& weights) const {
  Weights reordered;
  reordered.reserve(weights.size());
  for (int first = 0; first < adjacency_.agent_count(); first += kSliceHeight) {
    const AgentRange slice{first, std::min(first + kSliceHeight, adjacency_.agent_count())};
    for (int i = first; i < slice.last; ++i)
      reordered.push_back(weights[adjacency_.first_entry[i]]);
    for_each_entry(slice, [&](int entry) { reordered.push_back(weights[entry]); });
  }
  return reordered;
}

void SlicedEllMatrix::mix(AgentRange receivers, const Weights& weights, const double* self,
                          const double* sent, const double* overrides, double* out) const {
  HWY_DYNAMIC_DISPATCH(mix_slices)(layout_, receivers, weights.data(), self, sent, overrides, out);
}

void SlicedEllMatrix::compute_latest_times(AgentRange receivers, const Nanoseconds* times,
                                           const Nanoseconds* delays, Nanoseconds* sent,
                                           Nanoseconds* due) const {
  HWY_DYNAMIC_DISPATCH(find_latest_inputs)(layout_, receivers, times, delays, sent, due);
}

}  // namespace meshgrad
#endif
