// Which builds of the core this machine can run.
#pragma once

#include <string>
#include <vector>

namespace pyitr {

// The names that CMakeLists.txt gives them, from the narrowest to the widest.
std::vector<std::string> usable_instruction_sets();

}  // namespace pyitr
