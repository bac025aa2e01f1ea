// The L D L' factorisation of a symmetric matrix in each lane, skipping columns lane by lane.
#pragma once

#include <vector>

#include "common/parallel.hpp"
#include "glm/lanes.hpp"

namespace pyitr::glm {

template <class V>
class Factor {
 public:
  // Row j of the matrix is zero before column first[j], and so is row j of L.
  Factor(const std::vector<std::size_t>& first, Pulse& pulse)
      : first_(first),
        pulse_(pulse),
        p_(first.size()),
        lower_(p_ * p_),
        reciprocal_(p_),
        scaled_(p_) {}

  // Reads the lower triangle. It skips a column where `used` is 0, and where earlier columns
  // explain all but a share `floor` of it.
  void compute(const Buffer<V>& matrix, const Buffer<V>& used, Lane<V> floor) {
    for (std::size_t j = 0; j < p_; ++j) {
      V pivot = matrix[j * p_ + j];
      for (std::size_t k = first_[j]; k < j; ++k) {
        V entry = matrix[j * p_ + k];
        for (std::size_t m = std::max(first_[j], first_[k]); m < k; ++m) {
          entry -= scaled_[m] * lower_[k * p_ + m];
        }
        scaled_[k] = entry;
        lower_[j * p_ + k] = entry * reciprocal_[k];
        pivot -= entry * lower_[j * p_ + k];
      }
      constexpr auto kTiny = static_cast<Lane<V>>(sizeof(Lane<V>) == 8 ? 1e-200 : 1e-25);
      reciprocal_[j] = pivot > floor * matrix[j * p_ + j] + kTiny ? used[j] / pivot : V{};
      pulse_.spend((j - first_[j]) * (j - first_[j]));
    }
  }

  bool skipped(std::size_t column, std::size_t lane) const {
    return !(reciprocal_[column][lane] > 0);
  }

  // The lanes in which no column was skipped.
  auto complete() const {
    auto all = V{} == V{};
    for (std::size_t j = 0; j < p_; ++j) all &= reciprocal_[j] > 0;
    return all;
  }

  V log_determinant() const {
    V sum{};
    for (std::size_t j = 0; j < p_; ++j) {
      sum -= logarithm(reciprocal_[j] > 0 ? reciprocal_[j] : broadcast<V>(1));
    }
    return sum;
  }

  // In place. A skipped column gets 0.
  // If the vector is 0 before `from`, only the solution from there on is found.
  void solve(V* vector, std::size_t from = 0) const {
    for (std::size_t j = from; j < p_; ++j) {
      V entry = vector[j];
      for (std::size_t k = std::max(first_[j], from); k < j; ++k)
        entry -= lower_[j * p_ + k] * vector[k];
      vector[j] = entry;
    }
    for (std::size_t j = from; j < p_; ++j) vector[j] *= reciprocal_[j];
    for (std::size_t j = p_; j-- > from;) {
      const V entry = vector[j];
      for (std::size_t k = std::max(first_[j], from); k < j; ++k)
        vector[k] -= lower_[j * p_ + k] * entry;
    }
  }

  void invert(Buffer<V>& inverse) const {
    inverse.clear();
    for (std::size_t j = 0; j < p_; ++j) {
      inverse[j * p_ + j] += 1;
      solve(&inverse[j * p_], j);
      for (std::size_t k = 0; k < j; ++k) inverse[j * p_ + k] = inverse[k * p_ + j];
      pulse_.spend((p_ - j) * (p_ - j));
    }
  }

 private:
  const std::vector<std::size_t>& first_;
  Pulse& pulse_;
  std::size_t p_;
  Buffer<V> lower_, reciprocal_, scaled_;
};

}  // namespace pyitr::glm
