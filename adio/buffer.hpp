#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "adio/layout.hpp"

namespace spanio::adio {

/// Changes elements between their form in memory and their form in the file.
class Conversion {
public:
    struct Form {
        Bytes file_size = 1;
        Bytes memory_size = 1;
        /// A read keeps some bytes of each element in memory.
        bool keeps_memory = false;
    };

    explicit Conversion(Form form) : form_{form} {}
    virtual ~Conversion() = default;
    Conversion(const Conversion&) = delete;
    Conversion& operator=(const Conversion&) = delete;

    const Form& form() const { return form_; }

    /// Converts `count` packed elements and returns `elements` or `spare`, whichever holds the result. Both have room
    /// for either form. For a read that keeps memory, `spare` arrives with the elements that are to be replaced.
    virtual std::byte* convert(Direction direction, Count count, std::byte* elements, std::byte* spare) = 0;

private:
    Form form_;
};

/// The memory side of a transfer: where the bytes of its stream come from, or go to. A write only reads it.
class Buffer {
public:
    /// The stream lies packed at `data`.
    explicit Buffer(const void* data);
    /// The stream lies at the offsets of `layout` from `data`. The layout must be in order. With a conversion it
    /// counts bytes in the memory form, while file layouts count bytes in the file form.
    Buffer(const void* data, Layout layout, std::unique_ptr<Conversion> conversion = nullptr);

    /// The stream can be addressed in place, so the kernel can move it without a copy of ours.
    bool packed() const { return layout_.empty() && conversion_ == nullptr; }
    std::byte* at(Bytes position) const;

    /// Moves the bytes that `file` places in `range` between this buffer and `image`, which stands for that range.
    void copy(Direction direction, const Layout& file, Extent range, std::byte* image);

private:
    friend class Stage;

    /// An element that the edge of a range cut in two. It is converted once a read has brought all of it.
    struct Fragment {
        std::vector<std::byte> bytes;
        Bytes present = 0;
    };

    std::byte* data_;
    Layout layout_;  // empty where the elements lie packed
    std::unique_ptr<Conversion> conversion_;
    std::map<Count, Fragment> fragments_;
};

}  // namespace spanio::adio
