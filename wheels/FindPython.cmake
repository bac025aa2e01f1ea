# Stands in for CMake's own module when the wheel is for another Python than the one that is running.
#
# PYITR_PYTHON_PREFIX holds that Python's headers and, for Windows, its import libraries.
# PYITR_PYTHON_VERSION is its version, and PYITR_MODULE_SUFFIX is how its modules' names end.

set(Python_FOUND TRUE)
set(Python_INTERPRETER_ID Python)
set(Python_VERSION ${PYITR_PYTHON_VERSION})

# nanobind would take the names' ending from the running Python.
unset(SKBUILD_SOABI CACHE)
unset(SKBUILD_SOSABI CACHE)
set(NB_SUFFIX ${PYITR_MODULE_SUFFIX})
set(NB_SUFFIX_S ${PYITR_MODULE_SUFFIX})

add_executable(Python::Interpreter IMPORTED)
add_library(Python::Module INTERFACE IMPORTED)
add_library(Python::SABIModule INTERFACE IMPORTED)
if(WIN32)
  string(REPLACE "." "" digits ${Python_VERSION})
  set(Python_INCLUDE_DIRS "${PYITR_PYTHON_PREFIX}/include")
  target_link_libraries(Python::Module INTERFACE "${PYITR_PYTHON_PREFIX}/libs/python${digits}.lib")
  target_link_libraries(Python::SABIModule INTERFACE "${PYITR_PYTHON_PREFIX}/libs/python3.lib")
else()
  set(Python_INCLUDE_DIRS "${PYITR_PYTHON_PREFIX}/include/python${Python_VERSION}")
endif()
