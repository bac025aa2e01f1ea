#include "medoids/splitter.hpp"

#include <algorithm>

namespace pyitr::medoids {

Splitter::Splitter(const Table& table, std::span<const bool> good, Pulse& pulse)
    : table_(table), good_(good), finder_(table, pulse) {
  split_.sides.resize(good.size());
}

const Split& Splitter::split(Subset subset) {
  std::ranges::transform(good_, split_.sides.begin(),
                         [](bool good) { return good ? kEffective : kIneffective; });
  split_.medoids = finder_.find(subset, split_.sides);
  split_.converged = true;
  visited_.clear();
  // The pairs of medoids are finite, and the loop ends when one recurs. The effective side is
  // never empty, because no medoid is nearer to its own medoid than itself.
  while (relocate(subset) && split_.converged) {
    const Medoids next = finder_.find(subset, split_.sides);
    if (next == split_.medoids) break;
    visited_.push_back(split_.medoids);
    split_.converged = std::ranges::find(visited_, next) == visited_.end();
    split_.medoids = next;
  }
  return split_;
}

// Whether anyone moved.
bool Splitter::relocate(Subset subset) {
  const Values& values = table_.values;
  for (const Side side : {kEffective, kIneffective}) {
    const double* medoid = values.data + split_.medoids[side];
    distances_[side].measure(values, subset, medoid, values.patients, table_.isa);
  }
  const double* effective = distances_[kEffective].mean.data();
  const double* ineffective = distances_[kIneffective].mean.data();
  bool moved = false;
  for (std::size_t row = 0; row < good_.size(); ++row) {
    const auto side = static_cast<Side>(!good_[row] | (effective[row] > ineffective[row] + kTie));
    moved |= side != split_.sides[row];
    split_.sides[row] = side;
  }
  return moved;
}

}  // namespace pyitr::medoids
