// The log likelihood of a GLM with its canonical link, up to a constant.
#pragma once

#include "glm/block.hpp"
#include "glm/design.hpp"

namespace pyitr::glm {

template <class V>
class GlmLikelihood {
 public:
  GlmLikelihood(const Block<V>& block, const Design& design)
      : block_(block),
        problem_(block.problem),
        design_(design),
        mean_(problem_.firth ? problem_.n : 0),
        variance_(problem_.firth ? problem_.n : 0) {}

  // Adds to the gradient and to the information's lower triangle.
  V evaluate(const Buffer<V>& beta, Buffer<V>& gradient, Buffer<V>& information) {
    V total{};
    for (const Tile& tile : design_.tiles) {
      V eta[Tile::kRows], residual[Tile::kRows], curvature[Tile::kRows];
      V mean[Tile::kRows], variance[Tile::kRows], cumulant[Tile::kRows];
      tile.predict(&beta[0], eta);
      if (!problem_.offset.empty()) {
        for (std::size_t i = 0; i < tile.rows; ++i) eta[i] += problem_.offset[tile.first + i];
      }
      moments(tile.rows, eta, cumulant, mean, variance);
      for (std::size_t i = 0; i < tile.rows; ++i) {
        const std::size_t row = tile.first + i;
        const V weight = block_.weight[row], y = block_.y(row), error = y - mean[i];
        total += weight * (problem_.family == Family::gaussian ? -0.5 * error * error
                                                               : y * eta[i] - cumulant[i]);
        residual[i] = weight * error;
        curvature[i] = weight * variance[i];
        if (problem_.firth) mean_[row] = mean[i], variance_[row] = variance[i];
      }
      tile.add_sums(residual, &gradient[0], tile.columns.size());
      tile.add_products(curvature, &information[0], problem_.p);
    }
    return total;
  }

  // Adds the gradient of half the log determinant of the information at the last `evaluate`.
  // It also adds that term's curvature at fixed leverages, which is exact for a saturated model.
  // Curvature only sets the pace, so rows of small leverage are spared it.
  void add_firth(const Buffer<V>& inverse, Buffer<V>& gradient, Buffer<V>& information) {
    const bool binomial = problem_.family == Family::binomial;
    for (const Tile& tile : design_.tiles) {
      V spread[Tile::kRows], residual[Tile::kRows], curvature[Tile::kRows];
      V total{};
      tile.quadratic(&inverse[0], problem_.p, spread);
      for (std::size_t i = 0; i < tile.rows; ++i) {
        const std::size_t row = tile.first + i;
        const V leverage = block_.weight[row] * variance_[row] * spread[i];
        residual[i] = binomial ? leverage * (0.5 - mean_[row]) : 0.5 * leverage;
        curvature[i] = if_negative(leverage - kSmallLeverage, V{}, leverage * variance_[row]);
        total += curvature[i];
      }
      tile.add_sums(residual, &gradient[0], tile.columns.size());
      if (binomial && any_nonzero(total)) tile.add_products(curvature, &information[0], problem_.p);
    }
  }

 private:
  static constexpr double kSmallLeverage = 0.25;

  // Short loops, so that the processor overlaps the long chains of several rows.
  void moments(std::size_t rows, const V* eta, V* cumulant, V* mean, V* variance) const {
    if (problem_.family == Family::gaussian) {
      for (std::size_t i = 0; i < rows; ++i) {
        mean[i] = eta[i], variance[i] = V{} + 1, cumulant[i] = V{};
      }
    } else if (problem_.family == Family::poisson) {
      for (std::size_t i = 0; i < rows; ++i) {
        cumulant[i] = mean[i] = variance[i] = exponential(eta[i]);
      }
    } else {
      V odds[Tile::kRows];  // of the less likely outcome
      for (std::size_t i = 0; i < rows; ++i) odds[i] = exponential(-magnitude(eta[i]));
      for (std::size_t i = 0; i < rows; ++i) {
        cumulant[i] = if_negative(eta[i], V{}, eta[i]) + logarithm(1 + odds[i]);
      }
      for (std::size_t i = 0; i < rows; ++i) {
        const V likely = 1 / (1 + odds[i]), unlikely = odds[i] * likely;
        mean[i] = if_negative(eta[i], unlikely, likely);
        variance[i] = likely * unlikely;
      }
    }
  }

  const Block<V>& block_;
  const Problem& problem_;
  const Design& design_;
  Buffer<V> mean_, variance_;
};

}  // namespace pyitr::glm
