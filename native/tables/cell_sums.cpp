#include "tables/cell_sums.hpp"

#include <algorithm>

#include "common/vector.hpp"

namespace pyitr::tables {
namespace {

using Floats = Vector<float>;
using Integers = Vector<std::int32_t>;
constexpr std::size_t kLanes = kVectorBytes / sizeof(float);

// Patients whose values stay in the first-level cache while every table is filled.
constexpr std::size_t kChunk = 512;

// A vector of replicates. The wrapper keeps its alignment inside a std::vector.
struct Lanes {
  Floats values;
};

// With few cells, each addition to a table waits for the last. Several tables at once do not.
constexpr std::size_t kTogether = 4;

// Adds the patients from `start` on to `Count` tables from `first` on.
template <std::size_t Count>
void add(const Tables& tables, std::size_t first, std::size_t start,
         std::span<const Lanes> patients, Lanes* sums) {
  std::uint8_t places[Count][kChunk];
  Lanes* cells[Count];
  for (std::size_t table = 0; table < Count; ++table) {
    const auto bins_of = [&](std::size_t which) {
      const auto covariate =
          static_cast<std::size_t>(tables.covariates[2 * (first + table) + which]);
      return tables.bins + covariate * tables.patients + start;
    };
    const std::uint8_t *rows = bins_of(0), *columns = bins_of(1);
    const auto stride = static_cast<std::uint8_t>(tables.stride);
    for (std::size_t at = 0; at < patients.size(); ++at) {
      places[table][at] = static_cast<std::uint8_t>(stride * rows[at] + columns[at]);
    }
    cells[table] = sums + (first + table) * tables.cells;
  }
  for (std::size_t at = 0; at < patients.size(); ++at) {
    const Floats values = patients[at].values;
    for (std::size_t table = 0; table < Count; ++table)
      cells[table][places[table][at]].values += values;
  }
}

// Tables by cells, for `used` replicates.
std::vector<Lanes> fill(const Tables& tables, const float* values, std::size_t used,
                        const Checkpoint& checkpoint) {
  const std::size_t n = tables.patients, count = tables.covariates.size() / 2;
  std::vector<Lanes> sums(count * tables.cells), chunk(kChunk);
  for (std::size_t start = 0; start < n; start += kChunk) {
    const std::size_t size = std::min(kChunk, n - start);
    for (std::size_t lane = 0; lane < used; ++lane) {
      const float* row = values + lane * n + start;
      for (std::size_t at = 0; at < size; ++at) chunk[at].values[lane] = row[at];
    }
    std::size_t table = 0;
    for (; table + kTogether <= count; table += kTogether) {
      add<kTogether>(tables, table, start, std::span(chunk).first(size), sums.data());
    }
    for (; table < count; ++table)
      add<1>(tables, table, start, std::span(chunk).first(size), sums.data());
    checkpoint();
  }
  return sums;
}

// Calls read(first replicate, replicates used, sums) for each vector of replicates.
template <class Read>
void for_each_vector(const Tables& tables, const float* values, std::size_t replicates,
                     const Execution& execution, Read&& read) {
  parallel_for((replicates + kLanes - 1) / kLanes, execution,
               [&](std::size_t vector, int, const Checkpoint& checkpoint) {
                 const std::size_t first = vector * kLanes;
                 const std::size_t used = std::min(kLanes, replicates - first);
                 const float* rows = values + first * tables.patients;
                 read(first, used, fill(tables, rows, used, checkpoint));
               });
}

// exp(min(x, 80)) for x >= 0, to a relative error of 3e-5: a power of two times Taylor's series.
// The library's would be a call for each lane, and would differ between platforms.
Floats exponential(Floats x) {
  constexpr float kLargest = 80, kLog2 = 0.69314718f;
  const Integers over = x > kLargest;
  x = Floats((Integers(x) & ~over) | (Integers(Floats{} + kLargest) & over));
  const Integers power = __builtin_convertvector(x * (1 / kLog2) + 0.5f, Integers);
  const Floats r = x - __builtin_convertvector(power, Floats) * kLog2;
  const Floats series =
      1 + r * (1 + r * (0.5f + r * (1 / 6.0f + r * (1 / 24.0f + r * (1 / 120.0f)))));
  return series * Floats((power + 127) << 23);
}

Floats weighted_sum(const float* weights, const Lanes* terms, std::size_t count, std::size_t step) {
  Floats sum{};
  for (std::size_t at = 0; at < count; ++at) sum += weights[at] * terms[at * step].values;
  return sum;
}

}  // namespace

std::vector<float> cell_sums(const Tables& tables, const float* values, std::size_t replicates,
                             const Execution& execution) {
  std::vector<float> result(tables.covariates.size() / 2 * tables.cells * replicates);
  for_each_vector(tables, values, replicates, execution,
                  [&](std::size_t first, std::size_t used, const std::vector<Lanes>& sums) {
                    for (std::size_t cell = 0; cell < sums.size(); ++cell) {
                      float* to = result.data() + cell * replicates + first;
                      for (std::size_t at = 0; at < used; ++at) to[at] = sums[cell].values[at];
                    }
                  });
  return result;
}

std::vector<double> exponential_totals(const Tables& tables, const Boxes& boxes,
                                       const float* values, std::size_t replicates,
                                       const Execution& execution) {
  const std::size_t bins = tables.stride, sides = boxes.sides_each;
  const auto side_of = [&](std::size_t table, std::size_t which, std::size_t side) {
    const auto covariate = static_cast<std::size_t>(tables.covariates[2 * table + which]);
    return boxes.sides + (covariate * sides + side) * bins;
  };
  std::vector<double> result(replicates);
  const auto total = [&](std::size_t first, std::size_t used, const std::vector<Lanes>& sums) {
    std::vector<Lanes> strip(bins);
    for (std::size_t table = 0; table < tables.covariates.size() / 2; ++table) {
      Floats of_table{};
      for (std::size_t row = 0; row < sides; ++row) {
        for (std::size_t bin = 0; bin < bins; ++bin) {
          const Lanes* column = sums.data() + table * tables.cells + bin;
          strip[bin].values = weighted_sum(side_of(table, 0, row), column, bins, bins);
        }
        for (std::size_t column = 0; column < sides; ++column) {
          const std::size_t box = (table * sides + row) * sides + column;
          if (boxes.weights[box] == 0) continue;
          const Floats sum = weighted_sum(side_of(table, 1, column), strip.data(), bins, 1);
          of_table += boxes.weights[box] * exponential(boxes.factors[box] * sum * sum);
        }
      }
      for (std::size_t at = 0; at < used; ++at) result[first + at] += of_table[at];
    }
  };
  for_each_vector(tables, values, replicates, execution, total);
  return result;
}

}  // namespace pyitr::tables
