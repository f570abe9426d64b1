#include <climits>
#include <map>

#include "adio/datatype.hpp"

namespace spanio::adio {
namespace {

/// What a count above INT_MAX is divided into.
constexpr Count chunk = Count{1} << 30;

/// Fewer evenly spaced blocks cost less as entries of a list than as a type of their own.
constexpr std::size_t shortest_stretch = 16;

/// Any number of bytes, or one item of a derived type. Items are never adjacent by their extent, so none matters.
struct Block {
    Bytes at = 0;
    Count length = 0;
    MPI_Datatype type = MPI_BYTE;

    bool is_bytes() const { return type == MPI_BYTE; }
    bool is_like(const Block& other) const { return type == other.type && length == other.length; }
    Block moved(Bytes by) const { return {at + by, length, type}; }
};

void append(std::vector<Block>& blocks, Block next) {
    if (next.is_bytes() && !blocks.empty() && blocks.back().is_bytes() &&
        blocks.back().at + blocks.back().length == next.at)
        blocks.back().length += next.length;
    else
        blocks.push_back(next);
}

/// The number of blocks, from the first on, that are alike and evenly spaced.
std::size_t stretch_length(std::span<const Block> blocks) {
    std::size_t count = 1;
    while (count < blocks.size() && blocks[count].is_like(blocks[0]) &&
           blocks[count].at - blocks[count - 1].at == blocks[1].at - blocks[0].at)
        ++count;
    return count;
}

/// The arguments of one constructor call. A list of one length or one type stands for all blocks.
struct Recipe {
    int count = 0;
    MPI_Aint stride = 0;
    std::vector<int> lengths;
    std::vector<MPI_Datatype> types;
    std::vector<MPI_Aint> displacements{};  // empty for a vector

    auto operator<=>(const Recipe&) const = default;

    int make(MPI_Datatype* made) const {
        if (displacements.empty() && count == 1) return MPI_Type_contiguous(lengths[0], types[0], made);
        if (displacements.empty()) return MPI_Type_create_hvector(count, lengths[0], stride, types[0], made);
        if (types.size() > 1)
            return MPI_Type_create_struct(count, lengths.data(), displacements.data(), types.data(), made);
        if (lengths.size() > 1)
            return MPI_Type_create_hindexed(count, lengths.data(), displacements.data(), types[0], made);
        return MPI_Type_create_hindexed_block(count, lengths[0], displacements.data(), types[0], made);
    }
};

template <class T>
bool all_equal(const std::vector<T>& values) {
    return std::ranges::adjacent_find(values, std::not_equal_to{}) == values.end();
}

/// Every type that it makes starts at its first byte, so equal patterns at different places are one type.
class Encoder {
public:
    Datatype encode_root(const Layout& layout) {
        Block root = layout.empty() ? Block{} : fitted(encode(layout));
        if (root.is_bytes() || root.at != 0) {
            Recipe recipe{.count = 1, .lengths = {static_cast<int>(root.length)}, .types = {root.type}};
            if (root.at != 0) recipe.displacements = {root.at};
            root = make(std::move(recipe), 0);
        }
        return std::move(
            std::ranges::find(types_, root.type, [](const auto& entry) { return entry.second.get(); })->second);
    }

private:
    Block encode(const Layout& layout) {
        auto known = subtrees_.find(layout.identity());
        if (known == subtrees_.end()) {
            const Block block = std::visit([&](const auto& shape) { return encode_shape(shape); }, layout.shape());
            known = subtrees_.emplace(layout.identity(), block).first;
        }
        return known->second.moved(layout.shift().offset);
    }

    Block encode_shape(const Layout::Runs& runs) {
        std::vector<Block> blocks;
        blocks.reserve(runs.size());
        for (const Run& run : runs) append(blocks, {run.offset, run.length});
        return joined(blocks);
    }

    Block encode_shape(const Layout::Repeat& repeat) {
        const Block item = encode(repeat.item);
        if (item.is_bytes() && item.length == repeat.stride.offset) return {item.at, item.length * repeat.count};
        return strided(item, repeat.count, repeat.stride.offset);
    }

    Block encode_shape(const Layout::List& items) {
        std::vector<Block> blocks;
        for (const Layout& item : items) append(blocks, encode(item));
        return joined(blocks);
    }

    /// Strided stretches become vectors, and what lies between them becomes lists.
    Block joined(std::span<const Block> blocks) {
        std::vector<Block> pieces;
        for (std::size_t loose = 0; loose < blocks.size();) {
            const std::size_t count = stretch_length(blocks.subspan(loose));
            if (count < std::min(shortest_stretch, std::max<std::size_t>(blocks.size(), 2))) {
                ++loose;
                continue;
            }
            if (loose > 0) pieces.push_back(listed(blocks.first(loose)));
            const Bytes stride = blocks[loose + 1].at - blocks[loose].at;
            pieces.push_back(strided(blocks[loose], static_cast<Count>(count), stride));
            blocks = blocks.subspan(std::exchange(loose, 0) + count);
        }
        if (!blocks.empty()) pieces.push_back(listed(blocks));
        return listed(pieces);
    }

    Block listed(std::span<const Block> blocks) {
        if (blocks.size() == 1) return blocks.front();
        if (blocks.size() > INT_MAX) throw Error{"a layout lists more than 2^31 irregular runs"};
        Recipe recipe{.count = static_cast<int>(blocks.size()), .lengths = {}, .types = {}};
        for (const Block& given : blocks) {
            const Block block = fitted(given);
            recipe.lengths.push_back(static_cast<int>(block.length));
            recipe.types.push_back(block.type);
            recipe.displacements.push_back(block.at - blocks.front().at);
        }
        if (all_equal(recipe.types)) {
            recipe.types.resize(1);
            if (all_equal(recipe.lengths)) recipe.lengths.resize(1);
        }
        return make(std::move(recipe), blocks.front().at);
    }

    Block strided(Block block, Count count, Bytes stride) {
        if (count == 1) return block;
        block = fitted(block);
        // Open MPI takes a stride of -1 to mean the item's extent, so such a vector is made of pairs.
        if (stride == -1 && count == 2) return listed({{block, block.moved(stride)}});
        const Count group = stride == -1 ? 2 : chunk;
        if (count <= INT_MAX && stride != -1)
            return make({static_cast<int>(count), stride, {static_cast<int>(block.length)}, {block.type}}, block.at);
        const Block whole = strided(strided(block, group, stride), count / group, stride * group);
        if (count % group == 0) return whole;
        return listed({{whole, strided(block, count % group, stride).moved(round_down(count, group) * stride)}});
    }

    /// The same bytes, with a length that fits an int.
    Block fitted(Block block) {
        if (block.length <= INT_MAX) return block;
        // A type of its own, as Open MPI multiplies a dense vector's count and length in an int.
        const Block one = make({.count = 1, .lengths = {int{chunk}}, .types = {MPI_BYTE}}, block.at);
        const Block whole = strided(one, block.length / chunk, chunk);
        const Block rest{block.at + round_down(block.length, chunk), block.length % chunk};
        return rest.length == 0 ? whole : listed({{whole, rest}});
    }

    Block make(Recipe recipe, Bytes at) {
        const auto [entry, is_new] = types_.try_emplace(std::move(recipe));
        if (is_new) check_mpi(entry->first.make(entry->second.out()), "making an MPI datatype");
        return {at, 1, entry->second.get()};
    }

    std::map<Recipe, Datatype> types_;
    std::map<std::uint64_t, Block> subtrees_;  // by identity
};

}  // namespace

Datatype to_datatype(const Layout& layout) {
    Datatype type = Encoder{}.encode_root(layout);
    check_mpi(MPI_Type_commit(type.out()), "MPI_Type_commit");
    return type;
}

}  // namespace spanio::adio
