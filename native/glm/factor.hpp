// The L D L' factorisation of a symmetric matrix in each lane, skipping columns lane by lane.
#pragma once

#include <vector>

#include "glm/lanes.hpp"

namespace pyitr::glm {

template <class V>
class Factor {
 public:
  // Row j of the matrix is zero before column first[j], and so is row j of L.
  explicit Factor(const std::vector<std::size_t>& first)
      : first_(first), p_(first.size()), lower_(p_ * p_), reciprocal_(p_), scaled_(p_) {}

  // Reads the lower triangle. It skips a column where `used` is 0, and where earlier columns
  // explain all but a share `floor` of it.
  void compute(const Buffer<V>& matrix, const Buffer<V>& used, double floor) {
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
      const V shortfall = floor * matrix[j * p_ + j] + 1e-200 - pivot;
      reciprocal_[j] = if_negative(shortfall, used[j] / pivot, V{});
    }
  }

  bool skipped(std::size_t column, std::size_t lane) const {
    return !(reciprocal_[column][lane] > 0);
  }

  V log_determinant() const {
    V sum{};
    for (std::size_t j = 0; j < p_; ++j) {
      sum -= logarithm(if_negative(V{} - reciprocal_[j], reciprocal_[j], V{} + 1));
    }
    return sum;
  }

  // In place. A skipped column gets 0.
  void solve(V* vector) const {
    for (std::size_t j = 0; j < p_; ++j) {
      for (std::size_t k = first_[j]; k < j; ++k) vector[j] -= lower_[j * p_ + k] * vector[k];
    }
    for (std::size_t j = 0; j < p_; ++j) vector[j] *= reciprocal_[j];
    for (std::size_t j = p_; j-- > 0;) {
      for (std::size_t k = first_[j]; k < j; ++k) vector[k] -= lower_[j * p_ + k] * vector[j];
    }
  }

  void invert(Buffer<V>& inverse) const {
    inverse.clear();
    for (std::size_t j = 0; j < p_; ++j) {
      inverse[j * p_ + j] += 1;
      solve(&inverse[j * p_]);
    }
  }

 private:
  const std::vector<std::size_t>& first_;
  std::size_t p_;
  Buffer<V> lower_, reciprocal_, scaled_;
};

}  // namespace pyitr::glm
