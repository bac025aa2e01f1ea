#include "draws/draws.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "bindings/convert.hpp"

namespace pyitr::bindings {
namespace {

using Indices = Input<std::int32_t, 1>;
using Span = std::span<const std::int32_t>;

constexpr std::size_t kExactInAFloat = std::size_t{1} << 23;

Span span_of(const Indices& indices) { return {indices.data(), indices.size()}; }

bool all_below(Span values, std::size_t limit) {
  return std::ranges::all_of(values, [&](std::int32_t value) {
    return value >= 0 && static_cast<std::size_t>(value) < limit;
  });
}

std::size_t total(Span sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::size_t{0});
}

Output<double> bootstrap(Indices rows, Indices sizes, std::size_t width, std::size_t replicates,
                         std::uint64_t seed) {
  require(all_below(span_of(rows), width) && all_below(span_of(sizes), rows.size() + 1) &&
              total(span_of(sizes)) == rows.size(),
          "each unit needs a row and a stratum");
  auto drawn = draws::bootstrap(span_of(rows), span_of(sizes), width, replicates, seed);
  return to_numpy(std::move(drawn), {replicates, width});
}

Output<std::uint8_t> subsets(Indices sizes, Indices chosen, std::size_t replicates,
                             std::uint64_t seed) {
  require(all_below(span_of(sizes), kExactInAFloat) && all_below(span_of(chosen), kExactInAFloat) &&
              std::ranges::equal(span_of(chosen), span_of(sizes), std::less_equal{}),
          "each run needs a size under 2^23, and no more chosen than that");
  auto taken = draws::subsets(span_of(sizes), span_of(chosen), replicates, seed);
  return to_numpy(std::move(taken), {total(span_of(sizes)), replicates});
}

Output<std::int32_t> overlaps(Indices starts, Indices units, Input<std::uint8_t, 2> taken) {
  require(starts.size() > 0 && all_below(span_of(starts), units.size() + 1) &&
              all_below(span_of(units), taken.shape(0)),
          "the lists must hold units of the subsets");
  auto totals = draws::overlaps(span_of(starts), span_of(units), taken.data(), taken.shape(1));
  return to_numpy(std::move(totals), {starts.size() - 1, taken.shape(1)});
}

}  // namespace

void bind_draws(nb::module_ module) {
  using namespace nb::literals;
  module.def("bootstrap", &bootstrap, "rows"_a, "sizes"_a, "width"_a, "replicates"_a, "seed"_a);
  module.def("subsets", &subsets, "sizes"_a, "chosen"_a, "replicates"_a, "seed"_a);
  module.def("overlaps", &overlaps, "starts"_a, "units"_a, "subsets"_a);
}

}  // namespace pyitr::bindings
