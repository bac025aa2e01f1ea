// Gower dissimilarity and the two-medoid split.
#include <algorithm>
#include <numeric>

#include "bindings/convert.hpp"
#include "medoids/selection.hpp"
#include "medoids/splitter.hpp"

namespace pyitr::bindings {
namespace {

using namespace medoids;

template <class T, class... Traits>
std::span<const T> span_of(const nb::ndarray<const T, Traits...>& array) {
  return {array.data(), array.size()};
}

template <class T>
Output<T> flat(std::vector<T>& values) {
  const std::size_t size = values.size();
  return to_numpy(std::move(values), {size});
}

Values values_of(const Input<double, 2>& values) {
  return {values.data(), values.shape(0), values.shape(1)};
}

std::vector<std::uint32_t> all_covariates(const Values& values) {
  std::vector<std::uint32_t> subset(values.covariates);
  std::iota(subset.begin(), subset.end(), 0u);
  return subset;
}

Table table_of(const Values& values, std::span<const bool> nominal, std::span<const bool> good,
               Pulse& pulse) {
  require(nominal.size() == values.covariates && good.size() == values.patients,
          "nominal and good must match the shape of values");
  require(values.covariates > 0 && values.patients < UINT32_MAX, "values is empty or too large");
  require(std::ranges::count(good, true) > 0 && std::ranges::count(good, false) > 0,
          "both good and reference patients are needed");
  require(std::all_of(values.data, values.column(values.covariates),
                      [](double value) { return !(value < 0 || value > UINT32_MAX); }),
          "values must be scaled");
  return Table(values, nominal, pulse);
}

nb::tuple distances(Input<double, 2> scaled, Input<double, 1> point) {
  const Values values = values_of(scaled);
  require(point.size() == values.covariates, "point must have a value for each covariate");
  Distances found;
  {
    const nb::gil_scoped_release released;
    found.measure(values, all_covariates(values), point.data(), 1);
  }
  return nb::make_tuple(flat(found.mean), flat(found.shared));
}

nb::tuple split(Input<double, 2> scaled, Input<bool, 1> nominal, Input<bool, 1> good) {
  const Execution run = execution(1, nb::none());
  Pulse pulse(run);
  const Split found = [&] {
    const nb::gil_scoped_release released;
    const Table table = table_of(values_of(scaled), span_of(nominal), span_of(good), pulse);
    return Split(Splitter(table, span_of(good), pulse).split(all_covariates(table.values)));
  }();
  std::vector<std::uint8_t> sides(found.sides.begin(), found.sides.end());
  return nb::make_tuple(flat(sides), nb::make_tuple(found.medoids[0], found.medoids[1]),
                        found.converged);
}

nb::tuple score(Input<double, 2> scaled, Input<bool, 1> nominal, Input<bool, 1> good,
                Input<std::uint32_t, 1> subsets, Input<Row, 1> followed,
                Input<std::uint64_t, 2> relapses, std::size_t min_group, int threads,
                nb::handle progress) {
  const Values values = values_of(scaled);
  const FollowUp follow_up{span_of(followed), span_of(relapses), min_group};
  require(threads > 0 && min_group > 0, "threads and min_group must be positive");
  require(followed.size() > 0 && std::ranges::max(follow_up.rows) < values.patients,
          "followed must hold rows of values");
  require(relapses.shape(0) > 0 && relapses.shape(1) == follow_up.words(),
          "relapses must have a bit for each followed patient");
  require(values.covariates < 32 &&
              std::ranges::all_of(span_of(subsets),
                                  [&](auto bits) { return bits && !(bits >> values.covariates); }),
          "subsets must be bit sets of the covariates");
  const Execution run = execution(threads, progress);
  Pulse pulse(run);
  Scores scores = [&] {
    const nb::gil_scoped_release released;
    const Table table = table_of(values, span_of(nominal), span_of(good), pulse);
    return score_subsets(table, span_of(good), span_of(subsets), follow_up, run);
  }();
  return nb::make_tuple(flat(scores.patients), flat(scores.relapses), flat(scores.gaps),
                        flat(scores.chance_gaps));
}

}  // namespace

void bind_medoids(nb::module_ module) {
  module.attr("TIE") = kTie;
  module.def("distances", &distances, "values"_a, "point"_a);
  module.def("split", &split, "values"_a, "nominal"_a, "good"_a);
  module.def("score_subsets", &score, "values"_a, "nominal"_a, "good"_a, "subsets"_a, "followed"_a,
             "relapses"_a, "min_group"_a, "threads"_a, "progress"_a.none());
}

}  // namespace pyitr::bindings
