// The design in tiles of rows, and its products with vectors of fits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "glm/fit.hpp"

namespace pyitr::glm {

// Rows few enough that their vectors stay in the first-level cache.
constexpr std::size_t kTileRows = 128;
constexpr std::size_t kUnroll = 8;  // divides kTileRows

// Zeros cost little. A column that is zero throughout a tile is not stored, so a design sorted by
// arm or cell costs only its own blocks. The others are kept from the fullest to the emptiest, and
// the product of two is summed only over the rows where the emptier is not zero.
template <class T>
class Tile {
 public:
  const std::size_t first, rows;

  Tile(const Problem& problem, std::size_t first_row)
      : first(first_row), rows(std::min(kTileRows, problem.n - first)), p_(problem.p) {
    const double* x = problem.x + first * p_;
    std::vector<std::size_t> filled(p_);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < p_; ++j) filled[j] += x[i * p_ + j] != 0;
    }
    for (std::size_t j = 0; j < p_; ++j) {
      if (3 * filled[j] > 2 * rows) filled[j] = rows, ++full_;  // too few zeros to look for
      if (filled[j] > 0) columns_.push_back(j);
    }
    std::ranges::stable_sort(columns_, [&](auto a, auto b) { return filled[a] > filled[b]; });

    const std::size_t width = columns_.size();
    values_.resize((rows + kUnroll) * width);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t a = 0; a < width; ++a) {
        values_[i * width + a] = static_cast<T>(x[i * p_ + columns_[a]]);
      }
    }
    for (std::size_t a = 0; a < width; ++a) {
      std::size_t end = starts_.back();
      listed_.resize(end + rows);
      for (std::size_t i = 0; i < rows; ++i) {
        listed_[end] = static_cast<std::uint8_t>(i);
        end += a < full_ || x[i * p_ + columns_[a]] != 0;
      }
      starts_.push_back(end);
    }
    if (width * (width + 1) / 2 <= kMostProducts) multiply_columns();
  }

  // Roughly the operations of the costliest product.
  std::size_t work() const { return (starts_.back() + rows) * (columns_.size() + 8); }

  // out[i] = x_i . beta. `out` has room for kTileRows.
  template <class V>
  void predict(const V* beta, V* out) const {
    const std::size_t width = columns_.size();
    combine(
        values_.data(), width, full_, [&](std::size_t a) { return beta[columns_[a]]; }, out);
    for (std::size_t a = full_; a < width; ++a) {
      const V coefficient = beta[columns_[a]];
      for (const std::size_t i : rows_of(a)) out[i] += coefficient * row(i)[a];
    }
  }

  // out[i] = x_i' matrix x_i, for a symmetric matrix. `out` has room for kTileRows.
  template <class V>
  void quadratic(const V* matrix, V* out) const {
    if (!places_.empty()) {
      V factors[kMostProducts];
      for (std::size_t at = 0; at < places_.size(); ++at) {
        factors[at] = matrix[places_[at]] * T(places_[at] % (p_ + 1) == 0 ? 1 : 2);
      }
      return combine(
          products_.data(), places_.size(), places_.size(),
          [&](std::size_t at) { return factors[at]; }, out);
    }
    std::fill_n(out, rows, V{});
    for (std::size_t a = 0; a < columns_.size(); ++a) {
      const V* entries = matrix + columns_[a] * p_;
      in_groups(a + 1, [&]<std::size_t Width>(std::size_t from) {
        V factors[Width];
        for (std::size_t u = 0; u < Width; ++u) {
          factors[u] = entries[columns_[from + u]] * T(from + u == a ? 1 : 2);
        }
        for (const std::size_t i : rows_of(a)) {
          const T* x = row(i);
          V inner = factors[0] * x[from];
          for (std::size_t u = 1; u < Width; ++u) inner += factors[u] * x[from + u];
          out[i] += inner * x[a];
        }
      });
    }
  }

  // out[j] += sum of weight[i] x_ij
  template <class V>
  void add_sums(const V* weight, V* out) const {
    total(values_.data(), columns_.size(), full_, weight,
          [&](std::size_t a, V sum) { out[columns_[a]] += sum; });
    for (std::size_t a = full_; a < columns_.size(); ++a) {
      V sum{};
      for (const std::size_t i : rows_of(a)) sum += weight[i] * row(i)[a];
      out[columns_[a]] += sum;
    }
  }

  // The lower triangle of matrix += sum of weight[i] x_i x_i'
  template <class V>
  void add_products(const V* weight, V* matrix) const {
    if (!places_.empty()) {
      return total(products_.data(), places_.size(), places_.size(), weight,
                   [&](std::size_t at, V sum) { matrix[places_[at]] += sum; });
    }
    for (std::size_t a = 0; a < columns_.size(); ++a) {
      in_groups(a + 1, [&]<std::size_t Width>(std::size_t from) {
        V sums[Width] = {};
        for (const std::size_t i : rows_of(a)) {
          const T* x = row(i);
          const V scaled = weight[i] * x[a];
          for (std::size_t u = 0; u < Width; ++u) sums[u] += scaled * x[from + u];
        }
        for (std::size_t u = 0; u < Width; ++u) matrix[place(a, from + u)] += sums[u];
      });
    }
  }

 private:
  // With so few columns the runs in a triangle are too short to keep the processor busy, so the
  // products of every two are stored.
  static constexpr std::size_t kMostProducts = 28;

  void multiply_columns() {
    const std::size_t width = columns_.size();
    products_.resize((rows + kUnroll) * width * (width + 1) / 2);
    for (std::size_t a = 0; a < width; ++a) {
      for (std::size_t b = 0; b <= a; ++b) places_.push_back(place(a, b));
    }
    T* to = products_.data();
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t a = 0; a < width; ++a) {
        for (std::size_t b = 0; b <= a; ++b) *to++ = row(i)[a] * row(i)[b];
      }
    }
  }

  // Where two columns meet in a lower triangle.
  std::size_t place(std::size_t a, std::size_t b) const {
    return std::max(columns_[a], columns_[b]) * p_ + std::min(columns_[a], columns_[b]);
  }

  // out[i] = sum over the first `count` columns of factor(a) table[i][a]
  template <class V, class Factor>
  void combine(const T* table, std::size_t width, std::size_t count, Factor&& factor,
               V* out) const {
    for (std::size_t i = 0; i < rows; i += kUnroll, table += kUnroll * width) {
      V sums[kUnroll];
      for (V& sum : sums) sum = V{};
      for (std::size_t a = 0; a < count; ++a) {
        const V times = factor(a);
        for (std::size_t u = 0; u < kUnroll; ++u) sums[u] += times * table[u * width + a];
      }
      for (std::size_t u = 0; u < kUnroll; ++u) out[i + u] = sums[u];
    }
  }

  // Calls keep(a, sum of weight[i] table[i][a]) for the first `count` columns.
  template <class V, class Keep>
  void total(const T* table, std::size_t width, std::size_t count, const V* weight,
             Keep&& keep) const {
    in_groups<11>(count, [&]<std::size_t Width>(std::size_t from) {
      V sums[Width] = {};
      for (std::size_t i = 0; i < rows; ++i) {
        for (std::size_t u = 0; u < Width; ++u) sums[u] += weight[i] * table[i * width + from + u];
      }
      for (std::size_t u = 0; u < Width; ++u) keep(from + u, sums[u]);
    });
  }

  const T* row(std::size_t i) const { return values_.data() + i * columns_.size(); }

  std::span<const std::uint8_t> rows_of(std::size_t position) const {
    return {listed_.data() + starts_[position], starts_[position + 1] - starts_[position]};
  }

  // Calls visit<Width>(from) for runs of the first `count` columns, short enough for registers.
  template <std::size_t Width = 10, class Visit>
  static void in_groups(std::size_t count, Visit&& visit, std::size_t from = 0) {
    for (; from + Width <= count; from += Width) visit.template operator()<Width>(from);
    if constexpr (Width > 1) in_groups<Width - 1>(count, visit, from);
  }

  std::size_t p_, full_ = 0;  // the first `full_` columns are taken to have no zeros
  std::vector<std::size_t> columns_, starts_{0};
  std::vector<T> values_;             // row after row
  std::vector<std::uint8_t> listed_;  // each column's rows, from its start
  std::vector<T> products_;           // row after row; none if there are many columns
  std::vector<std::size_t> places_;   // of each product
};

template <class T>
struct Design {
  std::vector<Tile<T>> tiles;
  std::vector<std::size_t> first_partner;  // the first column that shares a row with each

  Design(const Problem& problem, Pulse& pulse) : first_partner(problem.p) {
    for (std::size_t first = 0; first < problem.n; first += kTileRows) {
      tiles.emplace_back(problem, first);
      pulse.spend(4 * kTileRows * problem.p);
    }
    if (problem.family == Family::cox) return;  // risk sets couple all columns
    std::iota(first_partner.begin(), first_partner.end(), 0);
    for (std::size_t row = 0, p = problem.p; row < problem.n; ++row) {
      const double* x = problem.x + row * p;
      const std::size_t first = std::find_if(x, x + p, [](double at) { return at != 0; }) - x;
      for (std::size_t j = first; j < p; ++j) {
        first_partner[j] = std::min(first_partner[j], x[j] != 0 ? first : p);
      }
    }
  }
};

// vector' matrix vector, from the lower triangle of a matrix that all lanes share.
template <class V>
V squared_length(const V* vector, const double* matrix, std::size_t p) {
  using T = Lane<V>;
  V sum{};
  for (std::size_t j = 0; j < p; ++j) {
    V inner = static_cast<T>(matrix[j * p + j] / 2) * vector[j];
    for (std::size_t k = 0; k < j; ++k) inner += static_cast<T>(matrix[j * p + k]) * vector[k];
    sum += inner * vector[j];
  }
  return 2 * sum;
}

}  // namespace pyitr::glm
