#include "tables/cell_sums.hpp"

#include <algorithm>

namespace pyitr::tables {
namespace {

// Four vectors of the width that every processor has. The cost is in the stores, so wider
// kernels would gain little.
constexpr std::size_t kVectors = 4, kLanes = 4, kReplicates = kVectors * kLanes;
using Vector = float __attribute__((vector_size(kLanes * sizeof(float))));
struct Block {
  Vector parts[kVectors];
};

// Patients whose values stay in the first-level cache while every table is filled.
constexpr std::size_t kChunk = 384;

}  // namespace

std::vector<float> cell_sums(const Tables& tables, const float* values, std::size_t replicates,
                             const Execution& execution) {
  const std::size_t n = tables.patients, count = tables.covariates.size() / 2;
  std::vector<float> result(count * tables.cells * replicates);
  const auto sum_block = [&](std::size_t block, int, const Checkpoint& checkpoint) {
    const std::size_t first = block * kReplicates, used = std::min(kReplicates, replicates - first);
    std::vector<Block> sums(count * tables.cells), chunk(kChunk);
    for (std::size_t start = 0; start < n; start += kChunk) {
      const std::size_t size = std::min(kChunk, n - start);
      for (std::size_t lane = 0; lane < used; ++lane) {
        const float* row = values + (first + lane) * n + start;
        for (std::size_t at = 0; at < size; ++at) {
          chunk[at].parts[lane / kLanes][lane % kLanes] = row[at];
        }
      }
      for (std::size_t table = 0; table < count; ++table) {
        const auto bins_of = [&](std::size_t which) {
          return tables.bins + static_cast<std::size_t>(tables.covariates[2 * table + which]) * n;
        };
        const std::uint8_t *rows = bins_of(0) + start, *columns = bins_of(1) + start;
        const std::size_t stride = tables.stride;
        Block* cells = sums.data() + table * tables.cells;
        for (std::size_t at = 0; at < size; ++at) {
          Block& cell = cells[stride * rows[at] + columns[at]];
          for (std::size_t part = 0; part < kVectors; ++part) {
            cell.parts[part] += chunk[at].parts[part];
          }
        }
      }
      checkpoint();
    }
    for (std::size_t cell = 0; cell < sums.size(); ++cell) {
      for (std::size_t lane = 0; lane < used; ++lane) {
        result[cell * replicates + first + lane] = sums[cell].parts[lane / kLanes][lane % kLanes];
      }
    }
  };
  parallel_for((replicates + kReplicates - 1) / kReplicates, execution, sum_block);
  return result;
}

}  // namespace pyitr::tables
