// The log likelihood of a GLM with its canonical link, up to a constant.
#pragma once

#include "glm/block.hpp"
#include "glm/design.hpp"

namespace pyitr::glm {

template <class V>
class GlmLikelihood {
  using T = Lane<V>;

 public:
  GlmLikelihood(const Block<V>& block, const Design<T>& design, Pulse& pulse)
      : block_(block),
        problem_(block.problem),
        design_(design),
        pulse_(pulse),
        mean_(problem_.firth ? problem_.n : 0),
        curvature_(problem_.firth ? problem_.n : 0) {}

  // Adds to the gradient and to the information's lower triangle. Single precision would tell
  // nothing of a change in the log likelihood, so it is then returned as 0.
  V evaluate(const Buffer<V>& beta, Buffer<V>& gradient, Buffer<V>& information) {
    V total{};
    for (const Tile<T>& tile : design_.tiles) {
      V* mean = problem_.firth ? &mean_[tile.first] : own_mean_;
      V* curvature = problem_.firth ? &curvature_[tile.first] : own_curvature_;
      moments(tile, beta, mean, curvature);
      if constexpr (std::is_same_v<T, double>) total += log_likelihood(tile, mean);
      const V* weight = &block_.weight[tile.first];
      for (std::size_t i = 0, rows = tile.rows; i < rows; ++i) curvature[i] *= weight[i];
      block_.each_y(tile.first, tile.rows,
                    [&](std::size_t i, V y) { eta_[i] = weight[i] * (y - mean[i]); });
      tile.add_sums(eta_, &gradient[0]);
      tile.add_products(curvature, &information[0]);
      pulse_.spend(tile.work());
    }
    return total;
  }

  // Adds the gradient of half the log determinant of the information at the last `evaluate`:
  // the sum of h_i (1/2 - mean_i) x_i for the binomial and of h_i x_i / 2 for the Poisson, with h
  // the leverage (Firth 1993). It also adds that term's curvature at fixed leverages, which is
  // exact for a saturated model. Curvature only sets the pace, so small leverages are spared it.
  void add_firth(const Buffer<V>& inverse, Buffer<V>& gradient, Buffer<V>& information) {
    const bool binomial = problem_.family == Family::binomial;
    for (const Tile<T>& tile : design_.tiles) {
      V *leverage = own_curvature_, *residual = own_mean_, largest{};
      const V *mean = &mean_[tile.first], *curvature = &curvature_[tile.first];
      tile.quadratic(&inverse[0], leverage);
      for (std::size_t i = 0, rows = tile.rows; i < rows; ++i) {
        leverage[i] *= curvature[i];
        residual[i] = leverage[i] * (binomial ? T{0.5} - mean[i] : broadcast<V>(0.5));
        largest = lane_max(largest, leverage[i]);
      }
      tile.add_sums(residual, &gradient[0]);
      pulse_.spend(tile.work());
      if (!binomial || !any(largest >= kSmallLeverage)) continue;
      for (std::size_t i = 0; i < tile.rows; ++i) {
        leverage[i] = leverage[i] >= kSmallLeverage ? leverage[i] * mean[i] * (1 - mean[i]) : V{};
      }
      tile.add_products(leverage, &information[0]);
    }
  }

  // Adds the gradient alone, with a given leverage for each copy of a row in Firth's term.
  void add_gradient(const Buffer<V>& beta, const double* leverages, Buffer<V>& gradient) {
    const bool binomial = problem_.family == Family::binomial;
    for (const Tile<T>& tile : design_.tiles) {
      moments(tile, beta, own_mean_, own_curvature_);
      const V* weight = &block_.weight[tile.first];
      T added[kTileRows], trials[kTileRows];
      for (std::size_t i = 0, rows = tile.rows; i < rows; ++i) {
        const auto leverage = static_cast<T>(leverages[tile.first + i]);
        added[i] = leverage / 2, trials[i] = binomial ? 1 + leverage : 1;
      }
      block_.each_y(tile.first, tile.rows, [&](std::size_t i, V y) {
        eta_[i] = weight[i] * (y + added[i] - trials[i] * own_mean_[i]);
      });
      tile.add_sums(eta_, &gradient[0]);
      pulse_.spend(tile.rows * problem_.p);
    }
  }

 private:
  static constexpr T kSmallLeverage = 0.25;

  // Also sets eta_.
  void moments(const Tile<T>& tile, const Buffer<V>& beta, V* mean, V* variance) {
    const std::size_t rows = tile.rows;
    tile.predict(&beta[0], eta_);
    for (std::size_t i = 0; !problem_.offset.empty() && i < rows; ++i) {
      eta_[i] += static_cast<T>(problem_.offset[tile.first + i]);
    }
    if (problem_.family == Family::gaussian) {
      for (std::size_t i = 0; i < rows; ++i) mean[i] = eta_[i], variance[i] = broadcast<V>(1);
    } else if (problem_.family == Family::poisson) {
      std::copy_n(eta_, rows, scratch_);
      exponentiate(scratch_, rows);
      for (std::size_t i = 0; i < rows; ++i) mean[i] = variance[i] = scratch_[i];
    } else {
      for (std::size_t i = 0; i < rows; ++i) scratch_[i] = -eta_[i];
      exponentiate(scratch_, rows);
      for (std::size_t i = 0; i < rows; ++i) {
        const V chance = 1 / (1 + scratch_[i]);
        mean[i] = chance;
        variance[i] = scratch_[i] * chance * chance;
      }
    }
  }

  V log_likelihood(const Tile<T>& tile, const V* mean) {
    V total{};
    const V* weight = &block_.weight[tile.first];
    const auto add = [&](auto&& term) {
      block_.each_y(tile.first, tile.rows,
                    [&](std::size_t i, V y) { total += weight[i] * term(i, y); });
    };
    if (problem_.family == Family::gaussian) {
      add([&](std::size_t i, V y) { return -0.5 * (y - mean[i]) * (y - mean[i]); });
    } else if (problem_.family == Family::poisson) {
      add([&](std::size_t i, V y) { return y * eta_[i] - mean[i]; });
    } else {
      // y eta - log(1 + exp(eta)), through the likelier outcome's chance, which loses no digits.
      for (std::size_t i = 0; i < tile.rows; ++i) scratch_[i] = lane_max(mean[i], 1 - mean[i]);
      for (std::size_t i = 0; i < tile.rows; i += kInStep) take_logs<kInStep>(scratch_ + i);
      add([&](std::size_t i, V y) { return y * eta_[i] - lane_max(eta_[i], V{}) + scratch_[i]; });
    }
    return total;
  }

  const Block<V>& block_;
  const Problem& problem_;
  const Design<T>& design_;
  Pulse& pulse_;
  Buffer<V> mean_, curvature_;  // of every row, kept for Firth's term
  V eta_[kTileRows], own_mean_[kTileRows], own_curvature_[kTileRows], scratch_[kTileRows]{};
};

}  // namespace pyitr::glm
