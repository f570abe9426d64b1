#include "vfd/launcher/doctor.hpp"

#include <array>
#include <iomanip>
#include <iostream>
#include <stdexcept>

#include "adio/file_system.hpp"
#include "vfd/launcher/environment.hpp"
#include "vfd/launcher/program.hpp"
#include "vfd/plugins/stack.h"

namespace spanio::launcher {
namespace {

std::ostream& row(const char* label) { return std::cout << std::left << std::setw(13) << label; }

void show_installation() {
    row("spanio") << SPANIO_VERSION "\n";
    row("built for") << "HDF5 " << built_stack.hdf5_version << " (" << built_stack.hdf5_library << "), "
                     << built_mpi_name << " (" << built_stack.mpi_library << ")\n";
    row("file system") << describe(adio::detect_file_system(".")) << ", in " << std::filesystem::current_path().string()
                       << "\n";
    for (const auto& [name, value] : activating_variables()) row("sets") << name << "=" << value << "\n";
}

/// Throws the reason if `program` will not load spanio. Returns false if its file does not tell.
bool show_program(const std::filesystem::path& program) {
    row("program") << program.string() << "\n";
    const std::optional<Linkage> linkage = examine(program);
    if (!linkage) return false;
    row("its HDF5") << linkage->hdf5_version << " (" << linkage->hdf5_path.string() << ")\n";

    const Stack stack{.hdf5_library = linkage->hdf5_library.empty() ? nullptr : linkage->hdf5_library.c_str(),
                      .hdf5_version = linkage->hdf5_version.c_str(),
                      .parallel = linkage->parallel,
                      .mpi_library = linkage->mpi_library.c_str()};
    std::array<char, 1024> why{};
    if (!stack_fits(&stack, why.data(), why.size())) throw std::runtime_error{why.data()};
    return true;
}

}  // namespace

bool doctor(const char* program) {
    try {
        show_installation();
        if (program == nullptr) return true;
        if (show_program(find_program(program))) {
            row("verdict") << "will load spanio\n";
            return true;
        }
        row("verdict") << "cannot tell: it is not linked with HDF5. For a script, name the program or library that "
                          "uses HDF5, such as h5py's defs.*.so\n";
    } catch (const std::exception& problem) {
        row("verdict") << "will not load spanio: " << problem.what() << "\n";
    }
    return false;
}

}  // namespace spanio::launcher
