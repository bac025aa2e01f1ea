// The core for one instruction set. pyitr/_native/__init__.py chooses among these modules.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings/convert.hpp"
#include "common/processor.hpp"

// Through a second macro, so that the name from CMakeLists.txt is expanded before it is pasted.
#define PYITR_DEFINE_MODULE(name, variable) NB_MODULE(name, variable)

PYITR_DEFINE_MODULE(PYITR_MODULE, module) {
  module.def("usable_instruction_sets", &pyitr::usable_instruction_sets);
  pyitr::bindings::bind_search(module.def_submodule("search"));
  pyitr::bindings::bind_glm(module.def_submodule("glm"));
  pyitr::bindings::bind_medoids(module.def_submodule("medoids"));
  pyitr::bindings::bind_tables(module.def_submodule("tables"));
  pyitr::bindings::bind_draws(module.def_submodule("draws"));
}
