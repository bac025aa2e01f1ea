#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include <algorithm>
#include <optional>

#include "bindings/convert.hpp"
#include "glm/refit.hpp"

namespace pyitr::bindings {
namespace {

using Matrix = Input<double, 2>;
using Values = Input<double, 1>;
using Indices = Input<std::int64_t, 1>;

template <class T>
glm::PerFit<T> per_fit(const Input<T, 2>& matrix, std::size_t fits, std::size_t width) {
  require(matrix.shape(1) == width && (matrix.shape(0) == 1 || matrix.shape(0) == fits),
          "a matrix needs one row, or one for each fit, that is as wide as the design needs");
  return {matrix.data(), matrix.shape(0), width};
}

std::span<const double> values(const std::optional<Values>& array, std::size_t size) {
  if (!array) return {};
  require(array->size() == size, "a vector's length does not match the design");
  return {array->data(), size};
}

void set_left_out(glm::Problem& problem, const Indices& starts, const Indices& rows) {
  problem.left_out_starts = {starts.data(), starts.size()};
  problem.left_out = {rows.data(), rows.size()};
  const auto outside = [&](std::int64_t row) { return static_cast<std::size_t>(row) >= problem.n; };
  require(starts.size() == problem.fits + 1 && starts(0) == 0 &&
              std::ranges::is_sorted(problem.left_out_starts) &&
              static_cast<std::size_t>(starts(problem.fits)) == rows.size() &&
              std::ranges::none_of(problem.left_out, outside),
          "the rows left out must be rows of the design, listed for each fit");
}

glm::Problem problem_of(glm::Family family, std::size_t fits, const Matrix& x, const Matrix& y,
                        const Matrix& weights, const Matrix& start,
                        const std::optional<Values>& offset, bool firth, double tolerance) {
  glm::Problem problem;
  const std::size_t n = problem.n = x.shape(0), p = problem.p = x.shape(1);
  require(n > 0 && p > 0, "the design is empty");
  problem.family = family;
  problem.fits = fits;
  problem.x = x.data();
  problem.y = per_fit(y, fits, n);
  problem.weights = per_fit(weights, fits, n);
  problem.start = per_fit(start, fits, p);
  problem.offset = values(offset, n);
  problem.firth = firth;
  problem.tolerance = tolerance;
  return problem;
}

nb::tuple refit(glm::Family family, std::size_t fits, Matrix x, Matrix y, Matrix weights,
                Matrix start, Matrix information, Matrix inverse, Values leverages,
                std::optional<Values> offset, bool firth, double tolerance, int threads,
                nb::handle progress) {
  const auto problem = problem_of(family, fits, x, y, weights, start, offset, firth, tolerance);
  const std::size_t p = problem.p;
  require(family == glm::Family::binomial || family == glm::Family::poisson,
          "this family is not refitted");
  require(information.size() == p * p && inverse.size() == p * p, "the information must be p by p");
  const glm::Centre centre{information.data(), inverse.data(), values(leverages, problem.n).data()};
  glm::Refits found =
      without_gil([&] { return glm::refit(problem, centre, execution(threads, progress)); });
  return nb::make_tuple(to_numpy(std::move(found.coefficients), {fits, p}),
                        to_numpy(std::move(found.settled), {fits}));
}

nb::tuple fit(glm::Family family, std::size_t fits, Matrix x, Matrix y, Matrix weights,
              Input<std::uint8_t, 2> columns, Matrix start, Values ridge,
              std::optional<Values> offset, std::optional<Values> time,
              std::optional<Values> strata, std::optional<Indices> left_out_starts,
              std::optional<Indices> left_out, std::optional<Values> cold_start,
              std::optional<Matrix> held, bool firth, double tolerance, bool covariance,
              int threads, nb::handle progress) {
  auto problem = problem_of(family, fits, x, y, weights, start, offset, firth, tolerance);
  const std::size_t n = problem.n, p = problem.p;
  require(time.has_value() == (family == glm::Family::cox), "times belong to the Cox model");
  problem.time = values(time, n);
  problem.strata = values(strata, n);
  require(std::ranges::is_sorted(problem.strata), "strata must ascend");
  for (std::size_t row = 1; row < problem.time.size(); ++row) {
    require(problem.starts_stratum(row) || problem.time[row] <= problem.time[row - 1],
            "times must descend");
  }
  require(!time || (problem.y.rows == 1 && !offset), "a Cox model has one y and no offset");
  if (left_out_starts && left_out) set_left_out(problem, *left_out_starts, *left_out);
  problem.columns = per_fit(columns, fits, p);
  problem.ridge = values(ridge, p);
  problem.cold_start = values(cold_start, p);
  if (held) problem.held = per_fit(*held, fits, p);
  problem.covariance = covariance;

  glm::Fits found = without_gil([&] { return glm::fit(problem, execution(threads, progress)); });
  return nb::make_tuple(to_numpy(std::move(found.coefficients), {fits, p}),
                        to_numpy(std::move(found.objective), {fits}),
                        to_numpy(std::move(found.status), {fits}),
                        to_numpy(std::move(found.aliased), {fits, p}),
                        to_numpy(std::move(found.covariance), {covariance ? fits : 0, p, p}));
}

}  // namespace

void bind_glm(nb::module_ module) {
  nb::enum_<glm::Family>(module, "Family")
      .value("gaussian", glm::Family::gaussian)
      .value("binomial", glm::Family::binomial)
      .value("poisson", glm::Family::poisson)
      .value("cox", glm::Family::cox);
  module.def("refit", &refit, "family"_a, "fits"_a, "x"_a, "y"_a, "weights"_a, "start"_a,
             "information"_a, "inverse"_a, "leverages"_a, "offset"_a.none(), "firth"_a,
             "tolerance"_a, "threads"_a, "progress"_a.none());
  module.def("fit", &fit, "family"_a, "fits"_a, "x"_a, "y"_a, "weights"_a, "columns"_a, "start"_a,
             "ridge"_a, "offset"_a = nb::none(), "time"_a = nb::none(), "strata"_a = nb::none(),
             "left_out_starts"_a = nb::none(), "left_out"_a = nb::none(),
             "cold_start"_a = nb::none(), "held"_a = nb::none(), "firth"_a = false,
             "tolerance"_a = 1e-9, "covariance"_a = false, "threads"_a = 1,
             "progress"_a = nb::none());
}

}  // namespace pyitr::bindings
