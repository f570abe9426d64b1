#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace spanio::launcher {

struct Variable {
    std::string name;
    std::string value;
};

/// Found from the launcher's own place, so an install can be moved. Throws if the plugins are not there.
std::filesystem::path plugin_directory();

/// What makes HDF5 load spanio, given the present environment. Throws if a setting of the user's stands in the way.
std::vector<Variable> activating_variables();

/// Commands for a POSIX shell that set `activating_variables`.
std::string shell_script();

/// A module file for Environment Modules or Lmod. It does not depend on the present environment.
std::string module_file();

/// The items of a list such as PATH.
std::vector<std::string> split_paths(const std::string& list);

}  // namespace spanio::launcher
