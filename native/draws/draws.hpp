// Bootstrap counts and permutations in bulk. A seed gives the same draws on every processor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace pyitr::draws {

// Replicates by rows: how often each row is drawn, when each stratum's units are drawn with
// replacement. `rows` has each unit's row, stratum by stratum, and `sizes` the units in each.
std::vector<double> bootstrap(std::span<const std::int32_t> rows,
                              std::span<const std::int32_t> sizes, std::size_t width,
                              std::size_t replicates, std::uint64_t seed);

// Units by replicates: 1 for a uniformly random `chosen` of each run of `sizes` units.
std::vector<std::uint8_t> subsets(std::span<const std::int32_t> sizes,
                                  std::span<const std::int32_t> chosen, std::size_t replicates,
                                  std::uint64_t seed);

// Lists by replicates: how many of a list's units are in the subset. List k is
// units[starts[k]] up to units[starts[k + 1]].
std::vector<std::int32_t> overlaps(std::span<const std::int32_t> starts,
                                   std::span<const std::int32_t> units, const std::uint8_t* subsets,
                                   std::size_t replicates);

}  // namespace pyitr::draws
