#include "medoids/splitter.hpp"

#include <algorithm>

namespace pyitr::medoids {

Splitter::Splitter(const Table& table, std::span<const bool> good, Pulse& pulse)
    : finder_(table, good, pulse) {
  for (const bool movable : good) start_.push_back(movable ? kEffective : kIneffective);
}

const Split& Splitter::split(Subset subset) {
  finder_.use(subset);
  split_.sides = start_;
  split_.medoids = finder_.find(split_.sides);
  split_.converged = true;
  visited_.clear();
  // The pairs of medoids are finite, and the loop ends when one recurs. The effective side is
  // never empty, because no one is nearer to its medoid than that medoid itself.
  while (relocate() && split_.converged) {
    const Medoids next = finder_.find(split_.sides);
    if (next == split_.medoids) break;
    visited_.push_back(split_.medoids);
    split_.converged = std::ranges::find(visited_, next) == visited_.end();
    split_.medoids = next;
  }
  return split_;
}

// Whether anyone moved.
bool Splitter::relocate() {
  const double* effective = finder_.distances(kEffective, split_.medoids[kEffective]).mean.data();
  const double* ineffective =
      finder_.distances(kIneffective, split_.medoids[kIneffective]).mean.data();
  const std::span<const Side> start = start_;
  Side* sides = split_.sides.data();
  std::uint32_t changes = 0;
  for (std::size_t row = 0; row < start.size(); ++row) {
    const auto side = static_cast<Side>(start[row] | (effective[row] > ineffective[row] + kTie));
    changes |= side ^ sides[row];
    sides[row] = side;
  }
  return changes != 0;
}

}  // namespace pyitr::medoids
