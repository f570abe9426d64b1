#pragma once

#include "driver/virtual_link.hpp"

namespace spanio::driver {

class SourceFiles;

/// The links and the extent of a virtual dataset. As in HDF5, all handles of one dataset share them.
///
/// To size an unlimited dataset, HDF5 would open every source on all ranks together, for writing if the file is, and
/// keep them open. So it is never asked, and the extent is kept here.
class VirtualDataset {
public:
    /// Both read the object header. This one gives null unless the dataset is virtual and has another handle.
    static std::shared_ptr<VirtualDataset> find(hid_t id);
    static std::shared_ptr<VirtualDataset> add(hid_t id, hid_t creation_list);
    VirtualDataset(hid_t id, hid_t creation_list);

    /// Without those that select nothing. Where links overlap, the later one counts.
    const std::vector<Link>& links() const { return links_; }
    /// It holds the file's communicator, so copying it, or asking HDF5 for it again, takes all ranks.
    hid_t creation_list() const { return creation_list_.get(); }
    hid_t access_list() const { return access_list_.get(); }
    bool is_unlimited() const { return !max_dims_.empty(); }

    /// All of an unlimited dataset, as last set or measured.
    Id space() const;
    /// The blocks of a patterned link from this one on count as missing.
    hsize_t blocks_found(const Link& link) const { return blocks_found_[&link - links_.data()]; }

    /// For an unlimited dataset that the program has just made, or resized.
    void set_extent(hid_t space);
    void set_dims(const hsize_t* dims) { std::copy_n(dims, dims_.size(), dims_.begin()); }
    /// Sets the extent of an unlimited dataset from its sources, as H5Dget_space does.
    void measure(hid_t id, SourceFiles& files);

private:
    /// None without a source.
    std::optional<hsize_t> slices_available(hid_t id, SourceFiles& files, std::size_t link, hsize_t gap);

    Id creation_list_;
    Id access_list_;
    std::vector<Link> links_;
    std::vector<hsize_t> blocks_found_;
    Shape dims_;
    Shape max_dims_;
};

}  // namespace spanio::driver
