// Cox's log partial likelihood, with Efron's handling of ties. y marks the events. Each stratum
// has its own risk sets.
#pragma once

#include "glm/block.hpp"
#include "glm/design.hpp"

namespace pyitr::glm {

// A sum over events of a mean over the risk set is also a sum over rows, each with its cumulative
// hazard. So all work is one sweep back in time and one forward, and no risk set is visited twice.
template <class V>
class CoxLikelihood {
 public:
  CoxLikelihood(const Block<V>& block, const Design<double>& design, Pulse& pulse)
      : block_(block),
        problem_(block.problem),
        design_(design),
        pulse_(pulse),
        ties_(find_ties(problem_)) {}

  // Adds to the gradient, and fills the information's lower triangle.
  V evaluate(const Buffer<V>& beta, Buffer<V>& gradient, Buffer<V>& information) {
    V total{};
    for (const Tile<double>& tile : design_.tiles) {
      V eta[kTileRows];
      tile.predict(&beta[0], eta);
      const V* weight = &block_.weight[tile.first];
      for (std::size_t i = 0; i < tile.rows; ++i)
        total += weight[i] * event(tile.first + i) * eta[i];
      exponentiate(eta, tile.rows);
      for (std::size_t i = 0; i < tile.rows; ++i) risk_[tile.first + i] = weight[i] * eta[i];
    }
    sweep_back(1, [&](const V& weight, const V& sum, const V&) {
      total -= weight * logarithm(sum);
      for (std::size_t j = 0; j < p_; ++j) {
        const V scaled = weight * mean_[j];
        for (std::size_t k = 0; k <= j; ++k) information[j * p_ + k] -= scaled * mean_[k];
      }
      term_[0] = V{} + 1;
    });
    sweep_forward(
        1, [&](std::size_t row, const V* hazard) { expected_[row] = risk_[row] * hazard[0]; });
    for (std::size_t j = 0; j < p_; ++j) mean_[j] = information[j * p_ + j];
    for (const Tile<double>& tile : design_.tiles) {
      V residual[kTileRows];
      for (std::size_t i = 0; i < tile.rows; ++i) {
        const std::size_t row = tile.first + i;
        residual[i] = block_.weight[row] * event(row) - expected_[row];
      }
      tile.add_sums(residual, &gradient[0]);
      tile.add_products(&expected_[tile.first], &information[0]);
      pulse_.spend(tile.work());
    }
    // A column that is constant within every risk set leaves only rounding error here.
    for (std::size_t j = 0; j < p_; ++j) {
      V& diagonal = information[j * p_ + j];
      diagonal = diagonal + 1e-11 * mean_[j] < 0 ? V{} : diagonal;
    }
    return total;
  }

  // Adds the gradient of half the log determinant of the information at the last `evaluate`:
  // half the sum over events of the risk set's mean of (x - m) (x - m)' inverse (x - m).
  void add_firth(const Buffer<V>& inverse, Buffer<V>& gradient, Buffer<V>&) {
    for (const Tile<double>& tile : design_.tiles) {
      tile.quadratic(&inverse[0], &spread_[tile.first]);
      pulse_.spend(tile.work());
    }
    sweep_back(p_ + 1, [&](const V&, const V&, const V& mean_spread) {
      term_[p_] = -mean_spread;
      for (std::size_t j = 0; j < p_; ++j) {
        V entry{};
        for (std::size_t k = 0; k < p_; ++k) entry += inverse[j * p_ + k] * mean_[k];
        term_[j] = -2 * entry;
        term_[p_] += 2 * entry * mean_[j];
      }
    });
    sweep_forward(p_ + 1, [&](std::size_t row, const V* sums) {
      V linear = sums[p_];
      for (std::size_t j = 0; j < p_; ++j) linear += sums[j] * problem_.x[row * p_ + j];
      spread_[row] = 0.5 * (expected_[row] * spread_[row] + risk_[row] * linear);
    });
    for (const Tile<double>& tile : design_.tiles) {
      tile.add_sums(&spread_[tile.first], &gradient[0]);
    }
  }

 private:
  // The rows that enter the risk set at one event time, or since the next one.
  struct Tie {
    std::size_t begin, end, events;
    bool starts_stratum;
  };

  static std::vector<Tie> find_ties(const Problem& problem) {
    std::vector<Tie> ties;
    Tie tie{0, 0, 0, true};
    while (tie.end < problem.n) {
      tie.events += problem.y.values[tie.end++] != 0;
      const bool last = tie.end == problem.n || problem.starts_stratum(tie.end);
      if (last || (tie.events > 0 && problem.time[tie.end] != problem.time[tie.end - 1])) {
        ties.push_back(tie);
        tie = {tie.end, tie.end, 0, last};
      }
    }
    return ties;
  }

  double event(std::size_t row) const { return problem_.y.values[row] != 0; }

  void add_row(std::size_t row, Buffer<V>& sums) const {
    for (std::size_t j = 0; j < p_; ++j) sums[j] += risk_[row] * problem_.x[row * p_ + j];
    sums[p_] += risk_[row];
    sums[p_ + 1] += risk_[row] * spread_[row];
  }

  // Calls visit(weight, sum of risks, mean spread) for each event, with the risk set's mean in
  // mean_. It records the `width` entries of term_ that `visit` sets, times the hazard's jump.
  template <class Visit>
  void sweep_back(std::size_t width, Visit&& visit) {
    for (std::size_t index = 0; index < ties_.size(); ++index) {
      const Tie& tie = ties_[index];
      if (tie.starts_stratum) others_.clear();
      V* jumps = &jumps_[2 * width * index];  // for those who go on, then for those who fail
      std::fill_n(jumps, 2 * width, V{});
      failing_.clear();
      V failures{};
      for (std::size_t row = tie.begin; row < tie.end; ++row) {
        add_row(row, event(row) != 0 ? failing_ : others_);
        failures += block_.weight[row] * event(row);
      }
      const double events = static_cast<double>(tie.events);
      for (std::size_t left = 1; left <= tie.events; ++left) {
        const double share = static_cast<double>(left) / events;
        const V sum = others_[p_] + share * failing_[p_] + 1e-200, scale = 1 / sum;
        for (std::size_t j = 0; j < p_; ++j) mean_[j] = (others_[j] + share * failing_[j]) * scale;
        visit(failures / events, sum, (others_[p_ + 1] + share * failing_[p_ + 1]) * scale);
        pulse_.spend(p_ * p_);
        const V jump = failures / events * scale;
        for (std::size_t j = 0; j < width; ++j) {
          jumps[j] += jump * term_[j];
          jumps[width + j] += share * jump * term_[j];
        }
      }
      for (std::size_t j = 0; j < p_ + 2; ++j) others_[j] += failing_[j];
    }
  }

  // Calls visit(row, the recorded terms summed over the events for which the row was at risk).
  template <class Visit>
  void sweep_forward(std::size_t width, Visit&& visit) {
    others_.clear();
    for (std::size_t index = ties_.size(); index-- > 0;) {
      const V* jumps = &jumps_[2 * width * index];
      for (std::size_t j = 0; j < width; ++j) {
        failing_[j] = others_[j] + jumps[width + j];
        others_[j] += jumps[j];
      }
      for (std::size_t row = ties_[index].begin; row < ties_[index].end; ++row) {
        visit(row, event(row) != 0 ? &failing_[0] : &others_[0]);
      }
      if (ties_[index].starts_stratum) others_.clear();
    }
  }

  const Block<V>& block_;
  const Problem& problem_;
  const Design<double>& design_;
  Pulse& pulse_;
  const std::vector<Tie> ties_;
  const std::size_t p_ = problem_.p;
  Buffer<V> risk_{problem_.n}, expected_{problem_.n}, spread_{problem_.n + kTileRows};
  Buffer<V> jumps_{2 * ties_.size() * (problem_.firth ? p_ + 1 : 1)};
  Buffer<V> others_{p_ + 2}, failing_{p_ + 2}, mean_{p_}, term_{p_ + 1};
};

}  // namespace pyitr::glm
