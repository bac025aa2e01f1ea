// The weights of many replicates, rounded to integers, with a replicate in each lane.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "common/buffer.hpp"
#include "common/parallel.hpp"
#include "common/vector.hpp"
#include "search/grid.hpp"

namespace pyitr::search {

// The steps that a sum may span so that it stays within `most` when each patient is rounded.
inline double steps_within(double most, std::size_t n) {
  return 0.999 * most - static_cast<double>(n);
}

// A group is the replicates of one vector. Each replicate has `rows` weights for each patient.
template <class V>
class ReplicateLanes {
  using T = Lane<V>;

 public:
  // source(replicate, row) points to n numbers. No sum that takes at most one of each patient's
  // weights will pass `most`.
  template <class Source>
  ReplicateLanes(std::size_t replicates, int rows, std::size_t n, double most, Source&& source,
                 const Execution& execution)
      : n_(n),
        rows_(rows),
        groups_((replicates + kLanes<V> - 1) / kLanes<V>),
        weights_(groups_ * rows * n),
        scales_(replicates) {
    std::vector<double> fractions(n);
    for (std::size_t i = 0; i < n; ++i) {
      fractions[i] = static_cast<double>(patient_hash(i) >> 48) / 65536;
    }
    parallel_for(groups_, execution, [&](std::size_t group, int) {
      const std::size_t first = group * kLanes<V>, stop = std::min(first + kLanes<V>, replicates);
      for (std::size_t replicate = first; replicate < stop; ++replicate) {
        double reach = 0;
        for (int row = 0; row < rows; ++row) reach += largest_sum(source(replicate, row));
        scales_[replicate] = reach > 0 ? steps_within(most, n) / reach : 1;
      }
      for (int row = 0; row < rows; ++row) {
        for (std::size_t start = 0; start < n; start += kTile) {
          for (std::size_t replicate = first; replicate < stop; ++replicate) {
            round(source(replicate, row) + start, scales_[replicate], &fractions[start],
                  std::min(kTile, n - start), &weights_[(group * rows + row) * n + start],
                  static_cast<int>(replicate - first));
          }
        }
      }
    });
  }

  std::size_t groups() const { return groups_; }
  const V* weights(std::size_t group, int row = 0) const {
    return weights_.data() + (group * rows_ + row) * n_;
  }
  // What one step stands for.
  double unit(std::size_t replicate) const { return 1 / scales_[replicate]; }

 private:
  static constexpr std::size_t kTile = 256;

  // The sum of the positive values or that of the negative ones, whichever is larger in size.
  template <class Number>
  double largest_sum(const Number* values) const {
    // Eight running sums, in the same order whatever the instruction set.
    using Sums = Vector<double>;
    constexpr int kWays = 8, kVectors = kWays / kLanes<Sums>;
    Sums sums[kVectors]{}, sizes[kVectors]{};
    std::size_t i = 0;
    for (; i + kWays <= n_; i += kWays) {
      for (int at = 0; at < kVectors; ++at) {
        Sums value;
        for (int lane = 0; lane < kLanes<Sums>; ++lane) {
          value[lane] = values[i + at * kLanes<Sums> + lane];
        }
        sums[at] += value;
        sizes[at] += lane_max(value, -value);
      }
    }
    double sum = 0, size = 0;
    for (; i < n_; ++i) sum += values[i], size += std::abs(values[i]);
    for (int way = 0; way < kWays; ++way) {
      sum += sums[way / kLanes<Sums>][way % kLanes<Sums>];
      size += sizes[way / kLanes<Sums>][way % kLanes<Sums>];
    }
    return (size + std::abs(sum)) / 2;
  }

  // Adding a fixed fraction before rounding down keeps equal values from all erring one way.
  template <class Number>
  static void round(const Number* values, double scale, const double* fractions, std::size_t count,
                    V* to, int lane) {
    std::int32_t rounded[kTile];
    for (std::size_t i = 0; i < count; ++i) {
      const double scaled = values[i] * scale + fractions[i];
      const auto toward_zero = static_cast<std::int32_t>(scaled);
      rounded[i] = toward_zero - (scaled < toward_zero);
    }
    T* lanes = reinterpret_cast<T*>(to) + lane;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) lanes[i * kLanes<V>] = static_cast<T>(rounded[i]);
  }

  std::size_t n_, rows_, groups_;
  Buffer<V> weights_;
  std::vector<double> scales_;
};

}  // namespace pyitr::search
