#include "driver/virtual_source.hpp"

#include <cstdlib>
#include <sstream>

namespace spanio::driver {
namespace {

namespace fs = std::filesystem;

/// In HDF5's order.
std::optional<fs::path> find_file(fs::path name, const fs::path& virtual_file, hid_t access_list) {
    // One that cannot be looked at may well be there. It is an error, and not a reason for fill values.
    if (name.is_absolute() && fs::exists(name)) return name;
    if (name.is_absolute()) name = name.filename();

    const char* variable = std::getenv("HDF5_VDS_PREFIX");
    std::istringstream listed{variable != nullptr ? variable : ""};
    std::vector<fs::path> directories;
    for (std::string each; std::getline(listed, each, ':');) directories.emplace_back(each);
    // HDF5 has put the variable in the place of the property, and the file's directory in that of ${ORIGIN}.
    const auto get_prefix = [&](char* text, size_t room) { return H5Pget_virtual_prefix(access_list, text, room); };
    directories.emplace_back(text_from("H5Pget_virtual_prefix", get_prefix));
    directories.insert(directories.end(), {virtual_file.parent_path(), "."});
    for (const fs::path& directory : directories)
        if (!directory.empty() && fs::exists(directory / name)) return directory / name;

    std::error_code ignored;
    const fs::path past_links = fs::canonical(virtual_file, ignored).parent_path() / name;
    return fs::exists(past_links) ? std::optional{past_links} : std::nullopt;
}

/// HDF5 takes a missing group on the way for an error.
bool has_object(hid_t location, const std::string& name, hid_t access_list) {
    fs::path so_far = "/";
    for (const fs::path& step : fs::path{name}.relative_path()) {
        if (step.empty() || step == ".") continue;
        so_far /= step;
        if (checked(H5Lexists(location, so_far.c_str(), access_list), "H5Lexists") == 0 ||
            H5Oexists_by_name(location, so_far.c_str(), access_list) <= 0)
            return false;
    }
    return true;
}

}  // namespace

std::optional<Source> Source::open(SourceFiles& files, hid_t virtual_id, const VirtualDataset& dataset,
                                   const Link& link, hsize_t block) {
    std::optional<Source> source;
    naming_source(link, block, [&] {
        Id file;
        if (const std::string name = link.file_name(block); name != ".") {
            const auto path = find_file(name, files.path_of(virtual_id), dataset.access_list());
            if (!path) return;
            file = files.open(*path);
        }
        const Id list{H5Pcreate(H5P_DATASET_ACCESS), "H5Pcreate"};
        checked(H5Pset_elink_fapl(list.get(), files.access_list()), "H5Pset_elink_fapl");
        checked(H5Pset_elink_acc_flags(list.get(), H5F_ACC_RDONLY), "H5Pset_elink_acc_flags");

        const hid_t location = file ? file.get() : virtual_id;
        const std::string name = link.dataset_name(block).insert(0, 1, '/');
        files.alone(location, [&] {
            if (!has_object(location, name, list.get())) return;
            Id id{H5Dopen2(location, name.c_str(), list.get()), "H5Dopen2"};
            Dataset described{id.get()};
            Shape dims = dims_of(described.space(id.get()).get());
            source = {std::move(file), std::move(id), std::move(described), std::move(dims)};
        });
    });
    return source;
}

void naming_source(const Link& link, hsize_t block, adio::FunctionRef<void()> step) {
    try {
        step();
    } catch (const std::runtime_error& error) {
        throw Error{"source '" + link.dataset_name(block) + "' in '" + link.file_name(block) + "': " + error.what()};
    }
}

}  // namespace spanio::driver
