#include "adio/buffer.hpp"

#include "adio/copy.hpp"

namespace spanio::adio {
namespace {

/// Small enough to stay in the nearest caches between gathering, converting and scattering.
constexpr Bytes stage_size = 32 * kib;

/// A run of this length is worth looking up in the memory layout by itself, to save the copy through the stage.
constexpr Bytes unstaged_length = 128;

constexpr Direction opposite(Direction direction) {
    return direction == Direction::read ? Direction::write : Direction::read;
}

/// Kept between transfers, so that a small one allocates nothing.
struct Workspace {
    std::vector<std::byte> elements;
    std::vector<std::byte> spare;
    std::vector<Run> runs;          // positions are in `elements`
    std::vector<Extent> stretches;  // the element numbers held, one stretch after another
};

}  // namespace

/// Moves runs between an image of the file and a buffer that is scattered or converted, through a small packed stage.
class Stage {
public:
    Stage(Direction direction, Buffer& buffer, Extent range, std::byte* image)
        : direction_{direction},
          buffer_{buffer},
          form_{buffer.conversion_ ? buffer.conversion_->form() : Conversion::Form{}},
          range_{range},
          image_{image, range.begin} {
        const Bytes widest = std::max(form_.file_size, form_.memory_size);
        const Count count = divide_up(stage_size, widest);
        capacity_ = count * form_.file_size;
        for (auto* bytes : {&space_.elements, &space_.spare})
            if (std::ssize(*bytes) < count * widest) bytes->resize(count * widest);
        space_.runs.clear();
        space_.stretches.clear();
    }
    ~Stage() { idle_space() = std::move(space_); }
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;

    void add(Run run) {
        if (run.length >= unstaged_length && !buffer_.conversion_) {
            const Extent bytes{run.position, run.position + run.length};
            return move_elements(direction_, {&bytes, 1}, image_.at(run.offset));
        }
        const bool at_edge = run.offset == range_.begin || run.offset + run.length == range_.end;
        if (at_edge && direction_ == Direction::read) run = without_fragments(run);
        while (run.length > 0) {
            // A step of less than one element skips none, as between the members of a compound.
            if (run.position < open_.end || run.position - open_.end >= form_.file_size) open_at(run.position);
            const Bytes place = closed_ + run.position - open_.begin;
            const Bytes length = std::min(run.length, capacity_ - place);
            if (length <= 0) {
                flush();
                open_at(run.position);
                continue;
            }
            space_.runs.push_back({run.offset, place, length});
            open_.end = run.position + length;
            run = {run.offset + length, run.position + length, run.length - length};
        }
    }

    void flush() {
        open_at(0);
        if (closed_ == 0) return;
        const Batch batch{space_.runs};
        if (direction_ == Direction::write) {
            move_elements(Direction::write, space_.stretches, space_.elements.data());
            copy_runs(direction_, batch, image_, {converted(closed_ / form_.file_size)});
        } else {
            copy_runs(direction_, batch, image_, {space_.elements.data()});
            deliver(space_.stretches, closed_ / form_.file_size);
        }
        space_.runs.clear();
        space_.stretches.clear();
        closed_ = 0;
    }

private:
    static Workspace& idle_space() {
        thread_local Workspace space;
        return space;
    }

    /// Closes the open stretch and starts one at the element that holds `position`.
    void open_at(Bytes position) {
        const Bytes size = form_.file_size;
        if (!open_.empty()) {
            const Extent elements = size == 1 ? open_ : Extent{open_.begin / size, divide_up(open_.end, size)};
            space_.stretches.push_back(elements);
            closed_ += elements.size() * size;
        }
        open_.begin = open_.end = size == 1 ? position : round_down(position, size);
    }

    std::byte* converted(Count count) {
        if (!buffer_.conversion_) return space_.elements.data();
        return buffer_.conversion_->convert(direction_, count, space_.elements.data(), space_.spare.data());
    }

    /// Takes staged elements in the file's form to the user's memory.
    void deliver(std::span<const Extent> stretches, Count count) {
        if (form_.keeps_memory) move_elements(Direction::write, stretches, space_.spare.data());
        move_elements(Direction::read, stretches, converted(count));
    }

    /// Gathers elements from the user's memory into `packed`, as a write does, or scatters them back.
    void move_elements(Direction direction, std::span<const Extent> stretches, std::byte* packed) const {
        for (const Extent& stretch : stretches) {
            const Extent bytes{stretch.begin * form_.memory_size, stretch.end * form_.memory_size};
            if (!buffer_.layout_.empty()) {
                buffer_.layout_.walk_positions(bytes, [&](const Batch& batch) {
                    copy_runs(opposite(direction), batch, {buffer_.data_}, {packed, bytes.begin});
                });
            } else if (direction == Direction::write) {
                copy_bytes(packed, buffer_.at(bytes.begin), bytes.size());
            } else {
                copy_bytes(buffer_.at(bytes.begin), packed, bytes.size());
            }
            packed += bytes.size();
        }
    }

    /// Sets aside the partial elements at either end of `run`, and returns the whole ones.
    Run without_fragments(Run run) {
        const Bytes size = form_.file_size;
        const Bytes head = std::min(round_up(run.position, size) - run.position, run.length);
        const Bytes whole = round_down(run.length - head, size);
        add_fragment({run.offset, run.position, head});
        add_fragment({run.offset + head + whole, run.position + head + whole, run.length - head - whole});
        return {run.offset + head, run.position + head, whole};
    }

    void add_fragment(Run run) {
        if (run.length == 0) return;
        const Count element = run.position / form_.file_size;
        Buffer::Fragment& fragment = buffer_.fragments_[element];
        fragment.bytes.resize(form_.file_size);
        std::memcpy(&fragment.bytes[run.position % form_.file_size], image_.at(run.offset), run.length);
        if ((fragment.present += run.length) < form_.file_size) return;
        std::ranges::copy(fragment.bytes, space_.elements.begin());  // free: a read fills it only in `flush`
        const Extent stretch{element, element + 1};
        deliver({&stretch, 1}, 1);
        buffer_.fragments_.erase(element);
    }

    Direction direction_;
    Buffer& buffer_;
    Conversion::Form form_;
    Extent range_;
    Image image_;
    Workspace space_ = std::move(idle_space());  // taken, as a conversion callback may start a transfer of its own
    Bytes capacity_ = 0;
    Bytes closed_ = 0;  // bytes of the stage that closed stretches fill
    Extent open_;       // stream positions of the stretch that is still growing
};

Buffer::Buffer(const void* data) : data_{static_cast<std::byte*>(const_cast<void*>(data))} {}

Buffer::Buffer(const void* data, Layout layout, std::unique_ptr<Conversion> conversion) : Buffer{data} {
    conversion_ = std::move(conversion);
    if (layout.run_count() == 1)
        data_ = at(layout.offsets().begin);
    else
        layout_ = std::move(layout);
}

std::byte* Buffer::at(Bytes position) const { return data_ + position; }

void Buffer::copy(Direction direction, const Layout& file, Extent range, std::byte* image) {
    if (packed()) {
        file.walk_offsets(range, [&](const Batch& batch) {
            copy_runs(direction, batch, {image, range.begin}, {data_});
        });
        return;
    }
    Stage stage{direction, *this, range, image};
    file.walk_offsets(range, [&](const Batch& batch) { batch.for_each([&](Run run) { stage.add(run); }); });
    stage.flush();
}

}  // namespace spanio::adio
