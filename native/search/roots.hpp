// Root conditions as the lanes of vectors, and the weights that are summed under them.
#pragma once

#include <vector>

#include "search/plane.hpp"
#include "search/problem.hpp"

namespace pyitr::search {

// The lanes that one pass over the patients fills: two vectors of 16-bit sums.
constexpr int kBatch = kVectorBytes;

// The first lane of each batch is everyone, so that a batch also gives the other side of each of
// its roots. The other lanes are the tests, in order.
class Roots {
 public:
  // Lanes for the first `covariates` covariates.
  Roots(const Grid& grid, int covariates);

  const Tests& tests() const { return tests_; }
  int size() const { return lanes_for(tests_.size()); }
  int lanes_before(int covariate) const { return lanes_for(tests_.before(covariate)); }
  // kNone for everyone.
  static int test(int lane) { return lane % kBatch == 0 ? kNone : lane - lane / kBatch - 1; }
  Condition condition(int lane) const { return tests_[test(lane)]; }

  // Even lanes take the low half of a word and odd lanes the high half, which is what 16-bit
  // lanes see when the word is broadcast.
  static constexpr int bit(int lane) { return lane % 32 / 2 + 16 * (lane % 2); }
  // For each patient, a word with the bits of 32 lanes.
  const std::uint32_t* bits(int lane) const { return bits_.data() + lane / 32 * n_; }

 private:
  static int lane_of(int test) { return test + test / (kBatch - 1) + 1; }
  static int lanes_for(int tests) { return tests == 0 ? 1 : lane_of(tests - 1) + 1; }

  std::size_t n_;
  Tests tests_;
  std::vector<std::uint32_t> bits_;
};

// Whether rough gains would let planes be filled in 16 bits. With very many patients the spans
// that fit are too short.
inline bool rough_gains_pay(const Problem& problem) {
  return problem.grid.n <= 250'000 &&
         largest_plane(problem.grid, problem.depth == 3 ? 2 : 1) <= kSmallPlane;
}

// A weight for each patient.
template <class T>
struct Channel {
  std::vector<T> weights;
  std::vector<std::int16_t> narrow;  // the same, if T is wider and they all fit

  explicit Channel(std::vector<T> values) : weights(std::move(values)) {
    if constexpr (sizeof(T) > sizeof(std::int16_t)) {
      narrow.assign(weights.begin(), weights.end());
      if (!std::equal(weights.begin(), weights.end(), narrow.begin())) narrow = {};
    }
  }
};

// What the limits count: all patients, and then if need be those who had each arm.
template <class T>
std::vector<Channel<T>> count_channels(const Problem& problem) {
  std::vector<Channel<T>> channels{Channel(std::vector<T>(problem.grid.n, 1))};
  for (int arm = 0; problem.counts_arms() && arm < problem.arms; ++arm) {
    std::vector<T> had(problem.grid.n);
    for (std::size_t i = 0; i < had.size(); ++i) had[i] = problem.limits.received[i] == arm;
    channels.emplace_back(std::move(had));
  }
  return channels;
}

// The gain of each arm after the first, then the counts if they are wanted.
template <class T>
std::vector<Channel<T>> make_channels(const Problem& problem, const Gains<T>& gains, bool counts) {
  std::vector<Channel<T>> channels = counts ? count_channels<T>(problem) : decltype(channels){};
  for (int arm = gains.arms - 1; arm > 0; --arm) {
    channels.emplace(channels.begin(), std::vector(gains.of(arm), gains.of(arm) + gains.n));
  }
  return channels;
}

}  // namespace pyitr::search
