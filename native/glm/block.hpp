// The fits that share the lanes of a vector, and their data.
#pragma once

#include "glm/fit.hpp"
#include "glm/lanes.hpp"

namespace pyitr::glm {

template <class V>
struct Block {
  const Problem& problem;
  std::size_t first = 0;
  Buffer<V> weight, varying_y;

  explicit Block(const Problem& whole)
      : problem(whole), weight(whole.n), varying_y(whole.y.rows > 1 ? whole.n : 0) {}

  // Spare lanes repeat the last fit.
  std::size_t fit(std::size_t lane) const { return std::min(first + lane, problem.fits - 1); }

  V y(std::size_t row) const {
    return problem.y.rows > 1 ? varying_y[row] : V{} + problem.y.values[row];
  }

  template <class T>
  void gather(const PerFit<T>& source, Buffer<V>& target) const {
    for (std::size_t index = 0; index < source.width; ++index) {
      if (source.rows == 1) {
        target[index] = V{} + static_cast<double>(source.values[index]);
        continue;
      }
      for (std::size_t lane = 0; lane < kLanes<V>; ++lane) {
        target[index][lane] = source[fit(lane)][index];
      }
    }
  }

  void load(std::size_t first_fit) {
    first = first_fit;
    gather(problem.weights, weight);
    if (problem.y.rows > 1) gather(problem.y, varying_y);
    if (problem.left_out_starts.empty()) return;
    for (std::size_t lane = 0; lane < kLanes<V>; ++lane) {
      const std::int64_t* span = &problem.left_out_starts[fit(lane)];
      for (auto at = span[0]; at < span[1]; ++at) weight[problem.left_out[at]][lane] = 0;
    }
  }
};

}  // namespace pyitr::glm
