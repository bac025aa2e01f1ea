#include <algorithm>
#include <stdexcept>

#include "bindings/convert.hpp"
#include "tables/cell_sums.hpp"

namespace pyitr::bindings {

void bind_tables(nb::module_ module) {
  using namespace nb::literals;
  module.def(
      "cell_sums",
      [](Input<std::uint8_t, 2> bins, Input<std::int32_t, 2> covariates, std::size_t stride,
         std::size_t cells, Input<float, 2> values, int threads) {
        const tables::Tables layout{
            bins.data(), bins.shape(1), {covariates.data(), covariates.size()}, stride, cells};
        std::uint8_t highest = 0;
        for (const auto bin : std::span(bins.data(), bins.size())) highest = std::max(highest, bin);
        const auto is_known = [&](std::int32_t at) {
          return at >= 0 && static_cast<std::size_t>(at) < bins.shape(0);
        };
        if (covariates.shape(1) != 2 || values.shape(1) != layout.patients ||
            (stride + 1) * highest >= cells ||
            !std::all_of(layout.covariates.begin(), layout.covariates.end(), is_known)) {
          throw std::invalid_argument("the bins, tables and values do not fit together");
        }
        const auto run = execution(threads, nb::none());
        std::vector<float> sums;
        {
          const nb::gil_scoped_release released;
          sums = tables::cell_sums(layout, values.data(), values.shape(0), run);
        }
        return to_numpy(std::move(sums), {covariates.shape(0), cells, values.shape(0)});
      },
      "bins"_a, "covariates"_a, "stride"_a, "cells"_a, "values"_a, "threads"_a = 1);
}

}  // namespace pyitr::bindings
