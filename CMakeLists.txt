cmake_minimum_required(VERSION 3.18)
project(pyitr LANGUAGES CXX)

option(PYITR_WERROR "Treat compiler warnings as errors" OFF)
option(PYITR_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "pyitr's kernels use the vector types of GCC and clang. On Windows use "
                      "clang-cl (CMAKE_ARGS=\"-T ClangCL\") or install a wheel.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

# The whole core is built once for each instruction set, as pyitr._cores.<name>. Separate modules
# share no inline function, so no wide instruction can reach a processor that lacks it.
# native/common/processor.cpp checks for these same features. On ARM the baseline has NEON.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" PYITR_X86_64)
set(instruction_sets baseline)
if(PYITR_X86_64)
  list(APPEND instruction_sets avx2 avx512)
  set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
endif()

# Without fused multiply-adds every instruction set rounds alike.
set(flags -Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off -fno-math-errno)
if(PYITR_WERROR)
  list(APPEND flags -Werror)
endif()
if(PYITR_SANITIZE)
  list(APPEND flags -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all)
endif()
if(MSVC)  # clang-cl reads some of these as Microsoft's options
  list(TRANSFORM flags PREPEND /clang:)
  list(APPEND flags /clang:-O3 /DNOMINMAX)
endif()

file(GLOB bindings CONFIGURE_DEPENDS native/bindings/*.cpp)
file(GLOB kernels CONFIGURE_DEPENDS native/*/*.cpp)
list(REMOVE_ITEM kernels ${bindings})
foreach(name IN LISTS instruction_sets)
  # The kernels see nothing of Python, so wheels for several Pythons compile them once.
  add_library(kernels_${name} OBJECT ${kernels})
  set_target_properties(kernels_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(kernels_${name} PUBLIC ${flags} ${${name}_flags})
  target_include_directories(kernels_${name} PUBLIC native)
  target_link_libraries(kernels_${name} PUBLIC Threads::Threads)

  set(core _core_${name})
  nanobind_add_module(${core} STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN pyitr_${name}
                      ${bindings})
  set_target_properties(${core} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(${core} PRIVATE PYITR_MODULE=${name})
  target_link_libraries(${core} PRIVATE kernels_${name})
  if(PYITR_SANITIZE)
    target_link_options(${core} PRIVATE -fsanitize=address,undefined)
  endif()
  # The folder has no __init__.py, so tools that import every module of a package pass it by.
  # Importing a build that is too wide for the processor would kill Python.
  install(TARGETS ${core} LIBRARY DESTINATION pyitr/_cores)
endforeach()

# nanobind 3.1 uses stderr without its header, which Python's limited API and libc++ both leave out.
if(TARGET nanobind-static-abi3 AND NOT MSVC)
  target_compile_options(nanobind-static-abi3 PUBLIC "SHELL:-include stdio.h")
endif()

# The wheel carries the R package's source, which pyitr.rbridge installs into R when asked.
install(DIRECTORY r-bridge/ DESTINATION pyitr/rbridge/r-package PATTERN examples EXCLUDE)
