// What a search is asked: the scores in fixed point, and the limits on a rule.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "common/buffer.hpp"
#include "common/vector.hpp"
#include "search/grid.hpp"

namespace pyitr::search {

// Each arm's score less that of arm 0, as integers. Integer sums do not depend on their order, so
// the same patients always give the same value, and ties are exact on every machine.
template <class T>
struct Gains {
  std::size_t n = 0;
  int arms = 0;
  std::vector<T> values;  // arms after the first, by patients
  double unit = 1;        // the score that one step stands for

  const T* of(int arm) const { return values.data() + (arm - 1) * n; }
  std::int64_t at(int arm, std::size_t patient) const { return arm == 0 ? 0 : of(arm)[patient]; }
  std::int64_t total(int arm) const {
    std::int64_t sum = 0;
    for (std::size_t i = 0; i < n; ++i) sum += at(arm, i);
    return sum;
  }
};

// From scores (patients by arms), such that no rule's value passes 2^bits.
template <class T>
Gains<T> to_gains(const double* scores, std::size_t n, int arms, int bits);

// As fine as float64 sums of the scores, with room to subtract and compare values.
constexpr int kExactBits = 59;

// Narrow gains for filtering. Measured in their steps, the error of one rule's value differs from
// that of another by at most `slack`.
template <class T>
struct CoarseGains {
  Gains<T> gains;
  std::int64_t step;  // in those of the exact gains
  std::int64_t slack;
};

enum class Grain {
  fine,   // the smallest step that T allows
  rough,  // the largest that still filters well, so that the sums in a cell fit in 16 bits
};

// No box's sum of one arm less another passes `most`. Nothing unless the slack is small beside the
// noise in a rule's value, so that few rules pass.
template <class T>
std::optional<CoarseGains<T>> coarsen(const Gains<std::int64_t>& exact, Grain grain,
                                      std::int64_t most = std::numeric_limits<T>::max());

constexpr int kMostArms = 20;

struct Limits {
  std::int64_t min_size = 0;     // patients on each side of a rule, and in each leaf
  std::int64_t max_treated = 0;  // patients not given arm 0
  std::int64_t min_per_arm = 0;  // patients on each side who had the arm that it gets
  int inside = kNone;            // the only arm allowed inside a box
  std::vector<int> received;     // each patient's arm or -1; needed if min_per_arm > 0
};

struct Problem {
  Grid grid;
  int arms = 2;
  int depth = 0;
  Limits limits;

  std::int64_t n() const { return static_cast<std::int64_t>(grid.n); }
  bool counts_arms() const { return limits.min_per_arm > 0; }
  bool limited() const { return limits.min_size > 1 || limits.max_treated < n() || counts_arms(); }
  std::int64_t had(int arm) const {
    return std::count(limits.received.begin(), limits.received.end(), arm);
  }
  // Arm 0 for everyone is always allowed, so that there is always an answer.
  bool allows_for_all(int arm) const {
    return arm == 0 || (limits.max_treated >= n() && had(arm) >= limits.min_per_arm);
  }
};

// The limits on boxes with one arm inside and another outside, as bounds on three counts.
class BoxLimits {
 public:
  BoxLimits(const Problem& problem, int inside, int outside) {
    const Limits& limits = problem.limits;
    const std::int64_t n = problem.n();
    fewest_ = std::max<std::int64_t>(1, limits.min_size);
    most_ = n - fewest_;
    if (outside == 0) {
      most_ = std::min(most_, limits.max_treated);
    } else if (inside == 0) {
      fewest_ = std::max(fewest_, n - limits.max_treated);
    } else if (limits.max_treated < n) {
      most_ = -1;
    }
    if (limits.inside != kNone && limits.inside != inside) most_ = -1;
    fewest_had_inside_ = limits.min_per_arm;
    most_had_outside_ = problem.counts_arms() ? problem.had(outside) - limits.min_per_arm : n;
  }

  bool possible() const { return fewest_ <= most_; }

  // Negative where a limit is broken. Of the `size` patients in the box, `had_inside` had the
  // inside arm and `had_outside` the outside arm.
  template <class V>
  V room(V size, V had_inside, V had_outside) const {
    auto bound = [](std::int64_t count) {
      if constexpr (std::is_integral_v<V>) {
        return static_cast<V>(count);
      } else {
        return broadcast<V>(static_cast<Lane<V>>(count));
      }
    };
    return (size - bound(fewest_)) | (bound(most_) - size) |
           (had_inside - bound(fewest_had_inside_)) | (bound(most_had_outside_) - had_outside);
  }

 private:
  std::int64_t fewest_, most_, fewest_had_inside_, most_had_outside_;
};

struct Rule {
  Box box;
  int inside = 0;
  int outside = 0;
};

}  // namespace pyitr::search
