#include "vfd/virtual_files.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "vfd/file_driver.hpp"
#include "vfd/native.hpp"

namespace spanio::vfd {
namespace {

namespace fs = std::filesystem;
using driver::checked;
using driver::Id;

/// Each holds a few descriptors and communicators, and HDF5's cache of its metadata.
constexpr std::size_t most_open_files = 16;

/// Tells a file from others, and from itself before a change.
using Version = std::tuple<dev_t, ino_t, off_t, time_t, long>;

Version version_of(const fs::path& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) throw adio::Error{std::strerror(errno)};
    return {status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

File* file_holding(hid_t object) {
    void* native_object = H5VLobject(object);
    if (native_object == nullptr) driver::throw_hdf5_error("H5VLobject");
    return H5Iget_type(object) == H5I_FILE ? file_of(native_object) : file_of_dataset(native_object);
}

fs::path path_holding(hid_t object) {
    if (const File* file = file_holding(object)) return file->absolute_path();
    const auto get = [&](char* text, std::size_t room) { return H5Fget_name(object, text, room); };
    return fs::absolute(driver::text_from("H5Fget_name", get));
}

/// A file that the program is writing may hold more than a second handle would find.
Id being_written(const fs::path& path) {
    std::vector<hid_t> files(checked(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE), "H5Fget_obj_count"));
    if (!files.empty())
        checked(H5Fget_obj_ids(H5F_OBJ_ALL, H5F_OBJ_FILE, files.size(), files.data()), "H5Fget_obj_ids");
    for (const hid_t file : files) {
        unsigned intent = 0;
        bool is_native = false;
        std::error_code ignored;
        if (H5Fget_intent(file, &intent) >= 0 && (intent & H5F_ACC_RDWR) != 0 &&
            H5VLobject_is_native(file, &is_native) >= 0 && is_native &&
            fs::equivalent(path_holding(file), path, ignored))
            return Id::shared(file);
    }
    return {};
}

class OwnFiles final : public driver::SourceFiles {
public:
    Id open(const fs::path& path) override {
        if (Id file = being_written(path)) return file;
        // Sources that a source names are looked for beside it, so two names of one file are two entries.
        const fs::path name = fs::absolute(path);
        const Version version = version_of(name);
        std::erase_if(open_, [&](const Entry& entry) {
            return (entry.name == name && entry.version != version) || H5Iis_valid(entry.file.get()) <= 0;
        });
        if (const auto known = std::ranges::find(open_, name, &Entry::name); known != open_.end()) {
            std::rotate(known, known + 1, open_.end());
        } else {
            if (open_.size() == most_open_files) open_.erase(open_.begin());
            open_.push_back({name, version, {H5Fopen(name.c_str(), H5F_ACC_RDONLY, access_list()), "H5Fopen"}});
        }
        return Id::shared(open_.back().file.get());
    }

    hid_t access_list() override {
        if (access_list_) return access_list_.get();
        Id list{H5Pcreate(H5P_FILE_ACCESS), "H5Pcreate"};
        checked(H5Pset_vol(list.get(), H5VL_NATIVE, nullptr), "H5Pset_vol");
        checked(H5Pset_mpi_params(list.get(), MPI_COMM_SELF, MPI_INFO_NULL), "H5Pset_mpi_params");
        checked(H5Pset_driver(list.get(), driver_id(), nullptr), "H5Pset_driver");
        checked(H5Pset_fclose_degree(list.get(), H5F_CLOSE_WEAK), "H5Pset_fclose_degree");
        access_list_ = std::move(list);
        return access_list();
    }

    void alone(hid_t object, adio::FunctionRef<void()> step) override {
        File* file = file_holding(object);
        if (file == nullptr) return step();
        // For a file with this feature, HDF5 may broadcast the metadata that it reads, and it gives storage to a
        // dataset as it opens it. Both take all ranks.
        struct Features {
            unsigned long& flags;
            unsigned long saved = flags;
            ~Features() { flags = saved; }
        } const features{file->handle().common.feature_flags};
        features.flags &= ~static_cast<unsigned long>(H5FD_FEAT_HAS_MPI);
        step();
    }

    adio::File* engine_of(hid_t dataset) override {
        File* file = file_holding(dataset);
        return file != nullptr ? &file->io() : nullptr;
    }

    fs::path path_of(hid_t dataset) override { return path_holding(dataset); }

    void close() noexcept {
        open_.clear();
        access_list_ = {};
    }

private:
    struct Entry {
        fs::path name;
        Version version;
        Id file;
    };

    std::vector<Entry> open_;  // the latest last
    Id access_list_;
};

OwnFiles& own_files() {
    // Never destroyed: HDF5 closes the datasets that a program left open in an exit handler of its own.
    static auto* const files = new OwnFiles;
    return *files;
}

}  // namespace

driver::SourceFiles& source_files() { return own_files(); }

void close_source_files() noexcept { own_files().close(); }

}  // namespace spanio::vfd
