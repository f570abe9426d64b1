#include "adio/file_system.hpp"

#include <mpi.h>
#include <sys/vfs.h>

#include <strings.h>
#include <algorithm>
#include <array>
#include <cstdint>

namespace spanio::adio {
namespace {

using enum FileSystem;

struct Magic {
    std::uint32_t number;
    FileSystem kind;
};
constexpr auto magics = std::to_array<Magic>({
    {0x0000EF53, local},     // ext2 to ext4
    {0x58465342, local},     // XFS
    {0x9123683E, local},     // Btrfs
    {0x2FC12FC1, local},     // ZFS
    {0xF2F52010, local},     // F2FS
    {0x01021994, local},     // tmpfs
    {0x858458F6, local},     // ramfs
    {0x794C7630, local},     // overlayfs
    {0x00C36400, coherent},  // CephFS
    {0xAAD7AAEA, coherent},  // PanFS
    {0x0BD00BD0, lustre},
    {0x47504653, gpfs},
    {0x00006969, cached},  // NFS
    {0x65735546, cached},  // FUSE
});

struct Prefix {
    std::string_view text;
    std::optional<FileSystem> kind;
};
constexpr auto prefixes = std::to_array<Prefix>({
    {"ufs:", std::nullopt},
    {"xfs:", std::nullopt},
    {"panfs:", coherent},
    {"lustre:", lustre},
    {"gpfs:", gpfs},
    {"nfs:", cached},
    {"pvfs2:", mpi_only},
    {"daos:", mpi_only},
    {"ime:", mpi_only},
    {"quobyte:", mpi_only},
    {"testfs:", mpi_only},
});

#ifdef OPEN_MPI
constexpr bool mpi_knows_prefixes = false;
#else
constexpr bool mpi_knows_prefixes = true;
#endif

}  // namespace

std::string_view describe(FileSystem kind) {
    constexpr auto names =
        std::to_array<std::string_view>({"local", "coherent network", "Lustre", "GPFS",
                                         "network with client caches (NFS or FUSE)", "unknown", "MPI-IO only"});
    return names.at(static_cast<std::size_t>(kind));
}

FileSystem detect_file_system(const std::string& path) {
    struct statfs status {};
    if (statfs(path.c_str(), &status) != 0) return unknown;
    const auto* found = std::ranges::find(magics, static_cast<std::uint32_t>(status.f_type), &Magic::number);
    return found != magics.end() ? found->kind : unknown;
}

FileName::FileName(const std::string& name) : path{name} {
    const auto* prefix = std::ranges::find_if(prefixes, [&](const Prefix& candidate) {
        return strncasecmp(name.c_str(), candidate.text.data(), candidate.text.size()) == 0;
    });
    if (prefix != prefixes.end()) {
        path = name.substr(prefix->text.size());
        kind = prefix->kind;
        if (mpi_knows_prefixes || kind == mpi_only) for_mpi = prefix->text;  // ROMIO knows only lower case
    }
    // It also takes the start of a prefix, as in "test:1", for the whole.
    if (for_mpi.empty() && path.find(':') < path.find('/')) for_mpi = "./";
    for_mpi += path;
}

}  // namespace spanio::adio
