# A CMake toolchain for zig's clang, from the Python package ziglang. It links its own C++ library
# into each module, so a wheel needs nothing but the system's C library.
#
# PYITR_TARGET is a zig target, such as aarch64-linux-gnu.2.28. Unless it names a processor, zig
# compiles for the oldest one of the architecture.

execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import ziglang; print(ziglang.__path__[0], end='')"
  OUTPUT_VARIABLE zig_folder COMMAND_ERROR_IS_FATAL ANY)
find_program(PYITR_ZIG zig PATHS "${zig_folder}" NO_DEFAULT_PATH REQUIRED)
# CMake reads this file again for each trial compilation.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES Python_EXECUTABLE PYITR_TARGET)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${PYITR_TARGET}")
if(PYITR_TARGET MATCHES "-linux")
  set(CMAKE_SYSTEM_NAME Linux)
else()
  if(NOT CMAKE_HOST_WIN32)
    set(CMAKE_SYSTEM_NAME Windows)
  endif()
  # Python 3.11's headers define this for Microsoft's compiler only.
  set(CMAKE_CXX_FLAGS_INIT -DMS_WIN64=)
endif()

set(CMAKE_CXX_COMPILER "${PYITR_ZIG}" c++ -target ${PYITR_TARGET})
set(CMAKE_CXX_ARCHIVE_CREATE "\"${PYITR_ZIG}\" ar qcs <TARGET> <OBJECTS>")
set(CMAKE_CXX_ARCHIVE_FINISH "")
# zig has neither clang's module scanner nor the linker's list of inputs.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
# zig keeps debugging information unless it is told not to.
set(CMAKE_MODULE_LINKER_FLAGS_INIT -s)
string(APPEND CMAKE_CXX_FLAGS_INIT " -g0")
