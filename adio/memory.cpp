#include "adio/memory.hpp"

#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include <chrono>
#include <cstring>
#include <new>

namespace spanio::adio {
namespace {

constexpr Bytes huge_page = 2 * mib;

}  // namespace

void Memory::Unmap::operator()(std::byte* pages) const noexcept { munmap(pages, size); }

Memory::Memory(Bytes size) {
    // One fault on a huge page costs as much as eighty on small ones.
    const bool huge = size >= huge_page / 2;
    const auto length = static_cast<std::size_t>(huge ? round_up(size, huge_page) : size);
    void* pages = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc{};
    if (huge) madvise(pages, length, MADV_HUGEPAGE);
    pages_ = {static_cast<std::byte*>(pages), Unmap{length}};
}

Memory Memory::shared(const Comm& node, Bytes size) {
    // Containers on one host number their segments separately, so a mark proves that all ranks have the same one.
    struct {
        int id = -1;
        std::int64_t mark = std::chrono::steady_clock::now().time_since_epoch().count();
    } segment;
    const std::size_t length = size + sizeof segment.mark;
    Memory memory;
    const auto attach = [&] {
        shmid_ds status{};
        if (shmctl(segment.id, IPC_STAT, &status) != 0 || status.shm_segsz != length) return;
        void* pages = shmat(segment.id, nullptr, 0);
        if (pages != MAP_FAILED) memory.pages_ = {static_cast<std::byte*>(pages), Unmap{length}};
    };
    if (node.rank() == 0) {
        segment.id = shmget(IPC_PRIVATE, length, S_IRUSR | S_IWUSR);
        attach();
        shmctl(segment.id, IPC_RMID, nullptr);  // Linux lets the others attach all the same
        if (memory) std::memcpy(memory.data() + size, &segment.mark, sizeof segment.mark);
    }
    node.broadcast(segment);
    if (node.rank() != 0) attach();
    const bool same = memory && std::memcmp(memory.data() + size, &segment.mark, sizeof segment.mark) == 0;
    return node.reduce(same ? 1 : 0, MPI_MIN) == 1 ? std::move(memory) : Memory{};
}

}  // namespace spanio::adio
