// The fits that share the lanes of a vector, and their data.
#pragma once

#include <memory>

#include "glm/fit.hpp"
#include "glm/lanes.hpp"

namespace pyitr::glm {

template <class V>
struct Block {
  using T = Lane<V>;

  const Problem& problem;
  std::size_t first = 0;
  Buffer<V> weight, varying_y;
  std::vector<T> shared_y;

  explicit Block(const Problem& whole)
      : problem(whole), weight(whole.n), varying_y(whole.y.rows > 1 ? whole.n : 0) {
    if (whole.y.rows == 1) shared_y.assign(whole.y.values, whole.y.values + whole.n);
  }

  // Spare lanes repeat the last fit.
  std::size_t fit(std::size_t lane) const { return std::min(first + lane, problem.fits - 1); }

  // Calls visit(i, y) for the rows `from` + i.
  template <class Visit>
  void each_y(std::size_t from, std::size_t rows, Visit&& visit) const {
    if (shared_y.empty()) {
      const V* y = &varying_y[from];
      for (std::size_t i = 0; i < rows; ++i) visit(i, y[i]);
    } else {
      const T* y = &shared_y[from];
      for (std::size_t i = 0; i < rows; ++i) visit(i, broadcast<V>(y[i]));
    }
  }

  template <class Number>
  void gather(const PerFit<Number>& source, Buffer<V>& target) const {
    const Number* rows[kLanes<V>];
    for (int lane = 0; lane < kLanes<V>; ++lane) rows[lane] = source[fit(lane)];
    V* to = target.data();
    for (std::size_t index = 0, width = source.width; index < width; ++index) {
      V lanes;
      for (int lane = 0; lane < kLanes<V>; ++lane) lanes[lane] = static_cast<T>(rows[lane][index]);
      to[index] = lanes;
    }
  }

  void load(std::size_t first_fit) {
    first = first_fit;
    gather(problem.weights, weight);
    if (problem.y.rows > 1) gather(problem.y, varying_y);
    if (problem.left_out_starts.empty()) return;
    for (int lane = 0; lane < kLanes<V>; ++lane) {
      const std::int64_t* span = &problem.left_out_starts[fit(lane)];
      for (auto at = span[0]; at < span[1]; ++at) weight[problem.left_out[at]][lane] = 0;
    }
  }
};

// Each thread makes a Solver(problem, arguments..., checkpoint), and calls solve(first, results).
template <class V, class Solver, class Results, class... Arguments>
void solve_in_blocks(const Problem& problem, Results& results, const Execution& execution,
                     const Arguments&... arguments) {
  // Small fits do not repay the start of a thread.
  constexpr std::size_t kOperationsPerThread = 200'000;
  const std::size_t operations = problem.fits * problem.n * (problem.p * problem.p + 64);
  const Execution sized{operations < kOperationsPerThread ? 1 : execution.threads,
                        execution.progress};
  std::vector<std::unique_ptr<Solver>> solvers(sized.threads);
  parallel_for((problem.fits + kLanes<V> - 1) / kLanes<V>, sized,
               [&](std::size_t block, int worker, const Checkpoint& checkpoint) {
                 auto& solver = solvers[worker];
                 if (!solver) solver = std::make_unique<Solver>(problem, arguments..., checkpoint);
                 solver->solve(block * kLanes<V>, results);
               });
}

}  // namespace pyitr::glm
