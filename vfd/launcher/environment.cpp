#include "vfd/launcher/environment.hpp"

#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string_view>

#include "vfd/plugins/stack.h"

namespace spanio::launcher {
namespace {

std::string variable_or(const char* name, const char* unset) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : unset;
}

/// Setting the variable hides HDF5's default path, where filter plugins may be.
std::string plugin_path() {
    const std::string ours = plugin_directory();
    std::string path = ours;
    for (const std::string& other : split_paths(variable_or("HDF5_PLUGIN_PATH", built_plugin_path)))
        if (other != ours) path += ":" + other;
    return path;
}

std::string connector() {
    std::string chosen = variable_or("HDF5_VOL_CONNECTOR", "");
    std::string name;
    if (!(std::istringstream{chosen} >> name)) return "spanio";
    if (name != "spanio")
        throw std::runtime_error{"HDF5_VOL_CONNECTOR names another connector, '" + name + "'; unset it to use spanio"};
    return chosen;
}

std::string shell_word(std::string_view text) {
    std::string word = "'";
    for (const char c : text) word += c == '\'' ? std::string{"'\\''"} : std::string{c};
    return word + "'";
}

std::string tcl_word(std::string_view text) {
    std::string word = "\"";
    for (const char c : text) {
        if (std::string_view{"\"$[]{}\\"}.find(c) != std::string_view::npos) word += '\\';
        word += c;
    }
    return word + "\"";
}

}  // namespace

std::vector<std::string> split_paths(const std::string& list) {
    std::vector<std::string> paths;
    std::istringstream stream{list};
    for (std::string path; std::getline(stream, path, ':');)
        if (!path.empty()) paths.push_back(path);
    return paths;
}

std::filesystem::path plugin_directory() {
    auto directory = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / SPANIO_PLUGIN_DIR;
    if (!std::filesystem::exists(directory / "libspanio_connector.so"))
        throw std::runtime_error{"no plugins in " + directory.string() + "; keep bin/ and lib/ of an install together"};
    if (directory.string().find(':') != std::string::npos)
        throw std::runtime_error{"HDF5_PLUGIN_PATH cannot hold a path with a colon: " + directory.string()};
    return directory;
}

std::vector<Variable> activating_variables() {
    if (variable_or("HDF5_PLUGIN_PRELOAD", "") == "::")
        throw std::runtime_error{"HDF5_PLUGIN_PRELOAD=:: turns all HDF5 plugins off; unset it to use spanio"};
    return {{"HDF5_PLUGIN_PATH", plugin_path()}, {"HDF5_VOL_CONNECTOR", connector()}};
}

std::string shell_script() {
    std::string script;
    for (const auto& [name, value] : activating_variables())
        script += "export " + name + "=" + shell_word(value) + "\n";
    return script;
}

std::string module_file() {
    return R"(#%Module
module-whatis "spanio )" SPANIO_VERSION R"("
if {[module-info mode load] && [info exists env(HDF5_VOL_CONNECTOR)] && $env(HDF5_VOL_CONNECTOR) ni {"" spanio}} {
    error "HDF5_VOL_CONNECTOR names another connector; unset it to use spanio"
}
setenv HDF5_VOL_CONNECTOR spanio
prepend-path HDF5_PLUGIN_PATH )" +
           tcl_word(plugin_directory().string()) + "\nappend-path HDF5_PLUGIN_PATH " + tcl_word(built_plugin_path) +
           "\n";
}

}  // namespace spanio::launcher
