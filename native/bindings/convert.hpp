// Conversions between Python and the core, shared by the bindings.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "common/parallel.hpp"

namespace pyitr::bindings {

namespace nb = nanobind;
using namespace nb::literals;

void bind_search(nb::module_ module);
void bind_glm(nb::module_ module);
void bind_medoids(nb::module_ module);
void bind_tables(nb::module_ module);
void bind_draws(nb::module_ module);

inline void require(bool holds, const char* message) {
  if (!holds) throw std::invalid_argument(message);
}

template <class T, std::size_t Dimensions>
using Input = nb::ndarray<const T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;

template <class T>
using Output = nb::ndarray<nb::numpy, T>;

// Hands the vector's memory to numpy without a copy.
template <class T>
Output<T> to_numpy(std::vector<T>&& values, std::initializer_list<std::size_t> shape) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  T* data = owned->data();
  nb::capsule owner(owned.release(),
                    [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  return Output<T>(data, shape, owner);
}

template <class Work>
auto without_gil(Work&& work) {
  const nb::gil_scoped_release released;
  return work();
}

// For work done with the GIL released: answers Ctrl-C and calls `progress` unless it is None.
inline Execution execution(int threads, nb::handle progress) {
  return {threads, [progress](double share) {
            const nb::gil_scoped_acquire gil;
            if (PyErr_CheckSignals() != 0) throw nb::python_error();
            if (!progress.is_none()) progress(share);
          }};
}

}  // namespace pyitr::bindings
