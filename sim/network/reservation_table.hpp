#pragma once

#include <algorithm>
#include <vector>

#include "sim/core/units.hpp"

namespace meshgrad {

/// Busy intervals of a link or uplink. Retransmissions are reserved when a message is first sent,
/// and later messages use the gaps between them.
class ReservationTable {
 public:
  /// Earliest start time at or after `earliest` of a free interval of length `duration`.
  Nanoseconds find_free_slot(Nanoseconds earliest, Nanoseconds duration) const {
    for (auto it = find_first_ending_after(earliest);
         it != reservations_.end() && it->start < earliest + duration; ++it) {
      earliest = it->end;
    }
    return earliest;
  }

  /// `start` must be a result of `find_free_slot`, and `duration` positive.
  void reserve(Nanoseconds start, Nanoseconds duration) {
    const auto next =
        reservations_.begin() + (find_first_ending_after(start) - reservations_.cbegin());
    if (next != reservations_.begin() && std::prev(next)->end == start) {
      std::prev(next)->end += duration;
    } else {
      reservations_.insert(next, {start, start + duration});
    }
  }

  void discard_before(Nanoseconds now) {
    reservations_.erase(reservations_.begin(), find_first_ending_after(now));
  }

 private:
  struct Reservation {
    Nanoseconds start;
    Nanoseconds end;
  };

  std::vector<Reservation>::const_iterator find_first_ending_after(Nanoseconds time) const {
    return std::partition_point(
        reservations_.begin(), reservations_.end(),
        [&](const Reservation& reservation) { return reservation.end <= time; });
  }

  std::vector<Reservation> reservations_;  ///< sorted and disjoint
};

}  // namespace meshgrad
