cmake_minimum_required(VERSION 3.18)
project(pyitr LANGUAGES CXX)

option(PYITR_WERROR "Treat compiler warnings as errors" OFF)
option(PYITR_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Each folder of native/ with a file of its name in native/bindings/ becomes pyitr._<name>.
file(GLOB bindings CONFIGURE_DEPENDS native/bindings/*.cpp)
foreach(binding IN LISTS bindings)
  get_filename_component(name ${binding} NAME_WE)
  file(GLOB sources CONFIGURE_DEPENDS native/${name}/*.cpp)
  nanobind_add_module(_${name} NOMINSIZE NB_SUPPRESS_WARNINGS ${binding} ${sources})
  target_include_directories(_${name} PRIVATE native)
  target_link_libraries(_${name} PRIVATE Threads::Threads)
  # Without fused multiply-adds every instruction set rounds alike.
  target_compile_options(_${name} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wno-psabi -ffp-contract=off -fno-math-errno)
  if(PYITR_WERROR)
    target_compile_options(_${name} PRIVATE -Werror)
  endif()
  if(PYITR_SANITIZE)
    target_compile_options(_${name} PRIVATE
      -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(_${name} PRIVATE -fsanitize=address,undefined)
  endif()
  install(TARGETS _${name} LIBRARY DESTINATION pyitr)
endforeach()

# The wheel carries the R package's source, which pyitr.rbridge installs into R when asked.
install(DIRECTORY r-bridge/ DESTINATION pyitr/rbridge/r-package PATTERN examples EXCLUDE)
