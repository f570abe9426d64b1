#include "driver/element_type.hpp"

#include <memory>

namespace spanio::driver {
namespace {

using adio::Layout;

H5T_class_t class_of(hid_t type) { return checked(H5Tget_class(type), "H5Tget_class"); }
Id base_of(hid_t type) { return {H5Tget_super(type), "H5Tget_super"}; }
unsigned members_of(hid_t type) { return checked(H5Tget_nmembers(type), "H5Tget_nmembers"); }
Id member_of(hid_t type, unsigned index) { return {H5Tget_member_type(type, index), "H5Tget_member_type"}; }

/// HDF5 pairs members by name. Negative if `other` has no such member.
int counterpart(hid_t type, unsigned index, hid_t other) {
    const std::unique_ptr<char, decltype(&H5free_memory)> name{H5Tget_member_name(type, index), H5free_memory};
    if (!name) throw_hdf5_error("H5Tget_member_name");
    return H5Tget_member_index(other, name.get());
}

}  // namespace

Bytes size_of(hid_t type) {
    const std::size_t size = H5Tget_size(type);
    if (size == 0) throw_hdf5_error("H5Tget_size");
    return adio::checked_size(size);
}

bool is_self_contained(hid_t type) {
    switch (class_of(type)) {
        case H5T_VLEN:
        case H5T_REFERENCE: return false;
        case H5T_STRING: return checked(H5Tis_variable_str(type), "H5Tis_variable_str") == 0;
        case H5T_ARRAY: return is_self_contained(base_of(type).get());
        case H5T_COMPOUND:
            for (unsigned index = members_of(type); index-- > 0;)
                if (!is_self_contained(member_of(type, index).get())) return false;
            return true;
        default: return true;
    }
}

std::optional<Layout> written_members(hid_t memory_type, hid_t file_type) {
    const H5T_class_t kind = class_of(file_type);
    if ((kind != H5T_ARRAY && kind != H5T_COMPOUND) || class_of(memory_type) != kind) return std::nullopt;
    if (kind == H5T_ARRAY) {
        const Id item = base_of(file_type);
        const auto members = written_members(base_of(memory_type).get(), item.get());
        if (!members) return std::nullopt;
        return narrowed(Layout::contiguous(size_of(file_type)), size_of(item.get()), *members);
    }
    Layout::List written;
    bool leaves_some = false;
    for (unsigned index = 0; index < members_of(file_type); ++index) {
        const Id member = member_of(file_type, index);
        const int source = counterpart(file_type, index, memory_type);
        const auto part = source < 0 ? Layout{} : written_members(member_of(memory_type, source).get(), member.get());
        const Bytes offset = adio::checked_size(H5Tget_member_offset(file_type, index));
        written.push_back(part.value_or(Layout::contiguous(size_of(member.get()))).shifted({offset, offset}));
        leaves_some = leaves_some || part.has_value();
    }
    if (!leaves_some) return std::nullopt;
    std::ranges::sort(written, {}, [](const Layout& member) { return member.offsets().begin; });
    adio::LayoutBuilder builder;
    for (Layout& member : written) builder.add(std::move(member));
    return builder.finish();
}

Layout narrowed(const Layout& elements, Bytes element_size, const Layout& members) {
    if (elements.empty()) return {};
    const auto narrow = [&](const Layout& child) { return narrowed(child, element_size, members); };
    adio::LayoutBuilder builder;
    if (const auto* repeat = std::get_if<Layout::Repeat>(&elements.shape())) {
        builder.add(narrow(repeat->item).repeated(repeat->count, repeat->stride));
    } else if (const auto* items = std::get_if<Layout::List>(&elements.shape())) {
        for (const Layout& item : *items) builder.add(narrow(item));
    } else {
        for (const adio::Run& run : std::get<Layout::Runs>(elements.shape()))
            builder.add(members.repeated(run.length / element_size, adio::Step{element_size, element_size})
                            .shifted({run.offset, run.position}));
    }
    return builder.finish().shifted(elements.shift());
}

}  // namespace spanio::driver
