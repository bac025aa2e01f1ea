// The design in tiles of rows, and its products with vectors of fits.
#pragma once

#include <numeric>
#include <vector>

#include "glm/fit.hpp"
#include "glm/lanes.hpp"

namespace pyitr::glm {

// Rows few enough that their vectors stay in the first-level cache. Columns that are zero
// throughout are not stored, so a design sorted by arm or cell costs only its non-zero blocks.
struct Tile {
  static constexpr std::size_t kRows = 64, kUnroll = 8;

  std::size_t first = 0, rows = 0;
  std::vector<std::size_t> columns;
  std::vector<double> values;  // column after column, each padded with zeros to kRows

  const double* column(std::size_t position) const { return &values[position * kRows]; }

  // out[i] = x_i . beta
  template <class V>
  void predict(const V* beta, V* out) const {
    for (std::size_t i = 0; i < rows; i += kUnroll) {
      V sums[kUnroll] = {};
      for (std::size_t a = 0; a < columns.size(); ++a) {
        for (std::size_t u = 0; u < kUnroll; ++u) sums[u] += beta[columns[a]] * column(a)[i + u];
      }
      for (std::size_t u = 0; u < kUnroll; ++u) out[i + u] = sums[u];
    }
  }

  // out[i] = x_i' matrix x_i, for a symmetric matrix of width p
  template <class V>
  void quadratic(const V* matrix, std::size_t p, V* out) const {
    for (std::size_t i = 0; i < rows; i += kUnroll) {
      V sums[kUnroll] = {};
      for (std::size_t a = 0; a < columns.size(); ++a) {
        const V* row = matrix + columns[a] * p;
        V inner[kUnroll];
        const V half = 0.5 * row[columns[a]];
        for (std::size_t u = 0; u < kUnroll; ++u) inner[u] = half * column(a)[i + u];
        for (std::size_t b = 0; b < a; ++b) {
          for (std::size_t u = 0; u < kUnroll; ++u) inner[u] += row[columns[b]] * column(b)[i + u];
        }
        for (std::size_t u = 0; u < kUnroll; ++u) sums[u] += inner[u] * column(a)[i + u];
      }
      for (std::size_t u = 0; u < kUnroll; ++u) out[i + u] = 2 * sums[u];
    }
  }

  // out[j] += sum of weight[i] x_ij, for the first `count` stored columns
  template <class V>
  void add_sums(const V* weight, V* out, std::size_t count) const {
    std::size_t a = 0;
    for (; a + 4 <= count; a += 4) add_group<4>(weight, out, a);
    if (count - a == 3) add_group<3>(weight, out, a);
    if (count - a == 2) add_group<2>(weight, out, a);
    if (count - a == 1) add_group<1>(weight, out, a);
  }

  // The lower triangle of matrix += sum of weight[i] x_i x_i'
  template <class V>
  void add_products(const V* weight, V* matrix, std::size_t p) const {
    V scaled[kRows];
    for (std::size_t a = 0; a < columns.size(); ++a) {
      for (std::size_t i = 0; i < rows; ++i) scaled[i] = weight[i] * column(a)[i];
      add_sums(scaled, matrix + columns[a] * p, a + 1);
    }
  }

 private:
  template <std::size_t Width, class V>
  void add_group(const V* weight, V* out, std::size_t from) const {
    V sums[Width] = {};
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t u = 0; u < Width; ++u) sums[u] += weight[i] * column(from + u)[i];
    }
    for (std::size_t u = 0; u < Width; ++u) out[columns[from + u]] += sums[u];
  }
};

struct Design {
  std::vector<Tile> tiles;
  std::vector<double> gram;  // the lower triangle of X'X: it measures a step by its effect
  std::vector<std::size_t> first_partner;  // the first column that shares a row with each

  explicit Design(const Problem& problem) : gram(problem.p * problem.p), first_partner(problem.p) {
    const std::size_t p = problem.p;
    if (problem.family != Family::cox) find_partners(problem);  // risk sets couple all columns
    for (std::size_t first = 0; first < problem.n; first += Tile::kRows) {
      Tile& tile = tiles.emplace_back();
      tile.first = first;
      tile.rows = std::min(Tile::kRows, problem.n - first);
      for (std::size_t j = 0; j < p; ++j) {
        std::array<double, Tile::kRows> column{};
        for (std::size_t i = 0; i < tile.rows; ++i) column[i] = problem.x[(first + i) * p + j];
        if (column == decltype(column){}) continue;
        tile.columns.push_back(j);
        tile.values.insert(tile.values.end(), column.begin(), column.end());
      }
      std::array<double, Tile::kRows> ones;
      ones.fill(1);
      tile.add_products(ones.data(), gram.data(), p);
    }
  }

  void find_partners(const Problem& problem) {
    std::iota(first_partner.begin(), first_partner.end(), 0);
    for (std::size_t row = 0; row < problem.n; ++row) {
      std::size_t first = problem.p;
      for (std::size_t j = 0; j < problem.p; ++j) {
        if (problem.x[row * problem.p + j] == 0) continue;
        first = std::min(first, j);
        first_partner[j] = std::min(first_partner[j], first);
      }
    }
  }

  // The sum over rows of (x_i . beta)^2
  template <class V>
  V squared_length(const Buffer<V>& beta, std::size_t p) const {
    V sum{};
    for (std::size_t j = 0; j < p; ++j) {
      V inner = 0.5 * gram[j * p + j] * beta[j];
      for (std::size_t k = 0; k < j; ++k) inner += gram[j * p + k] * beta[k];
      sum += inner * beta[j];
    }
    return 2 * sum;
  }
};

}  // namespace pyitr::glm
