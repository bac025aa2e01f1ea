#include <algorithm>
#include <stdexcept>

#include "bindings/convert.hpp"
#include "tables/cell_sums.hpp"

namespace pyitr::bindings {
namespace {

using Bins = Input<std::uint8_t, 2>;
using Covariates = Input<std::int32_t, 2>;

tables::Tables checked(const Bins& bins, const Covariates& covariates, std::size_t stride,
                       std::size_t cells, const Input<float, 2>& values) {
  const tables::Tables layout{
      bins.data(), bins.shape(1), {covariates.data(), covariates.size()}, stride, cells};
  std::uint8_t highest = 0;
  for (const auto bin : std::span(bins.data(), bins.size())) highest = std::max(highest, bin);
  const auto is_known = [&](std::int32_t at) {
    return at >= 0 && static_cast<std::size_t>(at) < bins.shape(0);
  };
  if (covariates.shape(1) != 2 || values.shape(1) != layout.patients || cells > 256 ||
      (stride + 1) * highest >= cells ||
      !std::all_of(layout.covariates.begin(), layout.covariates.end(), is_known)) {
    throw std::invalid_argument("the bins, tables and values do not fit together");
  }
  return layout;
}

Output<float> cell_sums(Bins bins, Covariates covariates, std::size_t stride, std::size_t cells,
                        Input<float, 2> values, int threads) {
  const auto layout = checked(bins, covariates, stride, cells, values);
  const auto run = execution(threads, nb::none());
  std::vector<float> sums;
  {
    const nb::gil_scoped_release released;
    sums = tables::cell_sums(layout, values.data(), values.shape(0), run);
  }
  return to_numpy(std::move(sums), {covariates.shape(0), cells, values.shape(0)});
}

Output<double> exponential_totals(Bins bins, Covariates covariates, Input<float, 3> sides,
                                  Input<float, 2> factors, Input<float, 2> weights,
                                  Input<float, 2> values, int threads) {
  const std::size_t width = sides.shape(2), each = sides.shape(1);
  const auto layout = checked(bins, covariates, width, width * width, values);
  if (sides.shape(0) != bins.shape(0) || factors.size() != covariates.shape(0) * each * each ||
      weights.size() != factors.size()) {
    throw std::invalid_argument("a factor and a weight are needed for each box");
  }
  const tables::Boxes boxes{sides.data(), each, factors.data(), weights.data()};
  const auto run = execution(threads, nb::none());
  std::vector<double> totals;
  {
    const nb::gil_scoped_release released;
    totals = tables::exponential_totals(layout, boxes, values.data(), values.shape(0), run);
  }
  return to_numpy(std::move(totals), {values.shape(0)});
}

}  // namespace

void bind_tables(nb::module_ module) {
  using namespace nb::literals;
  module.def("cell_sums", &cell_sums, "bins"_a, "covariates"_a, "stride"_a, "cells"_a, "values"_a,
             "threads"_a = 1);
  module.def("exponential_totals", &exponential_totals, "bins"_a, "covariates"_a, "sides"_a,
             "factors"_a, "weights"_a, "values"_a, "threads"_a = 1);
}

}  // namespace pyitr::bindings
