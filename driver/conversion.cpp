#include "driver/conversion.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include "driver/element_type.hpp"

namespace spanio::driver {
namespace {

using adio::Conversion;

class ByHdf5 final : public Conversion {
public:
    ByHdf5(Form form, hid_t from, hid_t to, hid_t transfer_list)
        : Conversion{form}, from_{from}, to_{to}, transfer_list_{transfer_list} {}

    std::byte* convert(Direction direction, Count count, std::byte* elements, std::byte* spare) override {
        // A compound's padding comes from the background, and must not carry old memory into the file.
        if (form().keeps_memory && direction == Direction::write) std::memset(spare, 0, count * form().file_size);
        checked(H5Tconvert(from_, to_, count, elements, spare, transfer_list_), "converting elements");
        return elements;
    }

private:
    hid_t from_;
    hid_t to_;
    hid_t transfer_list_;
};

/// Between the native floating-point types, with HDF5's bits and several times its speed.
template <class From, class To>
class BetweenFloats final : public Conversion {
public:
    using Conversion::Conversion;

    std::byte* convert(Direction /*direction*/, Count count, std::byte* elements, std::byte* spare) override {
        const auto* from = reinterpret_cast<const From*>(elements);
        std::transform(from, from + count, reinterpret_cast<To*>(spare), [](From value) {
            // HDF5 overflows even those values that would round to the largest one.
            if constexpr (sizeof(To) < sizeof(From))
                value *= std::abs(value) > std::numeric_limits<To>::max() ? std::numeric_limits<From>::infinity() : 1;
            return static_cast<To>(value);
        });
        return spare;
    }
};

bool has_exception_callback(hid_t transfer_list) {
    H5T_conv_except_func_t callback = nullptr;
    void* data = nullptr;
    checked(H5Pget_type_conv_cb(transfer_list, &callback, &data), "H5Pget_type_conv_cb");
    return callback != nullptr;
}

}  // namespace

std::unique_ptr<Conversion> make_conversion(Direction direction, hid_t memory_type, hid_t file_type,
                                            hid_t transfer_list) {
    const auto [from, to] =
        direction == Direction::write ? std::pair{memory_type, file_type} : std::pair{file_type, memory_type};
    const Conversion::Form form{.file_size = size_of(file_type),
                                .memory_size = size_of(memory_type),
                                .keeps_memory = H5Tdetect_class(memory_type, H5T_COMPOUND) > 0};
    const auto converts = [from = from, to = to](hid_t a, hid_t b) {
        return H5Tequal(from, a) > 0 && H5Tequal(to, b) > 0;
    };
    if (!has_exception_callback(transfer_list)) {
        if (converts(H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT)) return std::make_unique<BetweenFloats<double, float>>(form);
        if (converts(H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE)) return std::make_unique<BetweenFloats<float, double>>(form);
    }
    auto conversion = std::make_unique<ByHdf5>(form, from, to, transfer_list);
    std::byte none{};
    conversion->convert(direction, 0, &none, &none);
    return conversion;
}

}  // namespace spanio::driver
