// The constrained two-medoid loop of latent group effectiveness modelling.
#pragma once

#include "medoids/medoid_finder.hpp"

namespace pyitr::medoids {

struct Split {
  std::vector<Side> sides;  // always those that `medoids` give
  Medoids medoids;
  bool converged;  // false if the medoids went round in a cycle
};

// The `good` patients start on the effective side and move to the nearer medoid, staying
// effective on a tie. The others are the reference, and never move. Both kinds must occur.
class Splitter {
 public:
  Splitter(const Table& table, std::span<const bool> good, Pulse& pulse);

  // Valid until the next call.
  const Split& split(Subset subset);

 private:
  bool relocate();

  std::vector<Side> start_;
  MedoidFinder finder_;
  std::vector<Medoids> visited_;
  Split split_{};
};

}  // namespace pyitr::medoids
