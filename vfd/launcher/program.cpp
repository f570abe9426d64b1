#include "vfd/launcher/program.hpp"

#include <unistd.h>

#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>
#include <vector>

#include "vfd/launcher/environment.hpp"
#include "vfd/plugins/stack.h"

namespace spanio::launcher {
namespace {

struct Library {
    std::string soname;
    std::filesystem::path path;
};

/// What the dynamic loader would load for `program`, in the present environment.
std::vector<Library> shared_libraries(const std::filesystem::path& program) {
    // The path travels in a variable, so the shell never parses it.
    setenv("SPANIO_EXAMINED", std::filesystem::absolute(program).c_str(), 1);
    FILE* ldd = popen("LC_ALL=C ldd \"$SPANIO_EXAMINED\" 2>/dev/null", "r");  // NOLINT(bugprone-command-processor)
    if (ldd == nullptr) throw std::system_error{errno, std::generic_category(), "cannot run ldd"};
    std::string listing;
    for (int c = 0; (c = std::fgetc(ldd)) != EOF;) listing += static_cast<char>(c);
    if (const int status = pclose(ldd); WEXITSTATUS(status) == 127) throw std::runtime_error{"cannot run ldd"};

    // Lines read "\tSONAME => PATH (ADDRESS)".
    std::vector<Library> libraries;
    std::istringstream lines{listing};
    for (std::string soname, rest; lines >> soname && std::getline(lines, rest);) {
        if (rest == " => not found") throw std::runtime_error{"it cannot start, because " + soname + " is not found"};
        if (rest.starts_with(" => ")) libraries.push_back({soname, rest.substr(4, rest.rfind(" (") - 4)});
    }
    return libraries;
}

/// Looks for HDF5's marks among the strings in a file.
std::optional<Linkage> hdf5_in(const std::filesystem::path& file) {
    std::ifstream stream{file, std::ios::binary};
    if (!stream) throw std::system_error{errno, std::generic_category(), "cannot read " + file.string()};
    Linkage found;
    found.hdf5_path = file;
    constexpr std::string_view mark = HDF5_VERSION_MARK;
    for (std::string text; std::getline(stream, text, '\0');) {
        found.parallel = found.parallel || text.ends_with(HDF5_PARALLEL_MARK);
        const std::size_t at = text.rfind(mark);
        if (at != std::string::npos && std::isdigit(static_cast<unsigned char>(text[at + mark.size()])) != 0)
            found.hdf5_version = text.substr(at + mark.size());
    }
    return found.hdf5_version.empty() ? std::nullopt : std::optional{found};
}

std::string mpi_among(const std::vector<Library>& libraries) {
    std::string other = "unknown";
    for (const Library& library : libraries) {
        if (library.soname == built_stack.mpi_library) return library.soname;
        // The bindings for C++ and Fortran have longer names than the library itself.
        if (library.soname.starts_with("libmpi") && (other == "unknown" || library.soname.size() < other.size()))
            other = library.soname;
    }
    return other;
}

}  // namespace

std::filesystem::path find_program(const std::string& name) {
    const char* search = name.find('/') == std::string::npos ? std::getenv("PATH") : nullptr;
    for (const std::string& directory : split_paths(search != nullptr ? search : "")) {
        auto candidate = std::filesystem::path{directory} / name;
        if (access(candidate.c_str(), X_OK) == 0 && std::filesystem::is_regular_file(candidate)) return candidate;
    }
    if (!std::filesystem::is_regular_file(name)) throw std::runtime_error{"no such program: " + name};
    return name;
}

std::optional<Linkage> examine(const std::filesystem::path& program) {
    const std::vector<Library> libraries = shared_libraries(program);
    for (const Library& library : libraries) {
        std::optional<Linkage> found = library.soname.starts_with("libhdf5") ? hdf5_in(library.path) : std::nullopt;
        if (!found) continue;
        found->hdf5_library = library.soname;
        found->mpi_library = mpi_among(libraries);
        return found;
    }
    return hdf5_in(program);
}

}  // namespace spanio::launcher
