// The report that rank 0 prints as a file closes.

#include <gmock/gmock.h>

#include <algorithm>
#include <array>

#include "tests/hdf5/harness.hpp"

namespace spanio::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using Report = Hdf5Test;
using Work = std::function<void(hid_t file)>;

constexpr hsize_t size = 6000;

/// Collective. Gives all ranks what rank 0 printed, and expects nothing from the others.
std::string printed(hid_t access, const Work& work) {
    Id file = create_file(access);
    work(file);
    testing::internal::CaptureStderr();
    file = {};
    std::string text = testing::internal::GetCapturedStderr();
    EXPECT_TRUE(rank() == 0 || text.empty()) << text;
    text.resize(sum_over_ranks(rank() == 0 ? std::ssize(text) : 0));
    MPI_Bcast(text.data(), static_cast<int>(text.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
    return text;
}

Id reporting(const char* format, Settings settings = {}) {
    settings.emplace_back("spanio_report", format);
    return parallel_access(settings);
}

/// Every other element, dealt out to the ranks, so that runs are short on one rank too.
void write_scattered(hid_t file, const char* name, hid_t transfer = collective()) {
    const Id data = create_dataset(file, space_of({size}), H5P_DEFAULT, name);
    Share{data, 2 * rank(), 2 * ranks()}.write(0, transfer);
}

void write_one(hid_t file) { write_scattered(file, "data"); }

TEST_F(Report, IsSilentWhenOffOrWithoutTransfers) {
    EXPECT_EQ(printed(parallel_access(), write_one), "");
    EXPECT_EQ(printed(reporting("table"), [](hid_t) {}), "");
}

TEST_F(Report, SumsOverRanksAndHandles) {
    const Work work = [](hid_t file) {
        write_one(file);
        Share{open_dataset(file), 2 * rank(), 2 * ranks()}.write();
        read(open_dataset(file), slab({size}, {0}, {10}), independent());
    };
    const Settings two_phase{{"spanio_route", "two-phase"}};
    const std::string json = printed(reporting("json", two_phase), work);
    const std::string all = std::to_string(ranks());
    EXPECT_THAT(json, StartsWith(R"({"file":"test.h5","ranks":)" + all));
    EXPECT_THAT(json, HasSubstr(R"({"name":"/data","direction":"write","calls":2,"bytes":24000,"runs":6000,)"
                                R"("routes":["two-phase"],"plans":2,"plans_reused":1,"seconds":{"plan":0.)"));
    EXPECT_THAT(json, HasSubstr(R"({"name":"/data","direction":"read","calls":)" + all + R"(,"bytes":)" +
                                std::to_string(40 * ranks()) + R"(,"runs":)" + all + R"(,"routes":["direct"])"));
    EXPECT_EQ(std::ranges::count(json, '\n'), 1);

    const std::string table = printed(reporting("table", two_phase), work);
    EXPECT_THAT(table, StartsWith("spanio: test.h5 (" + all + " rank"));
    EXPECT_THAT(table, ContainsRegex("write +2 +23.4 KiB +6000 +two-phase +1/2 .*B/s .* /data\n"));
}

TEST_F(Report, SaysWhyATransferWasForwarded) {
    const std::string table = printed(reporting("table"), [](hid_t file) {
        const Id transfer = collective();
        ok(H5Pset_data_transform(transfer, "2*x"));
        write_scattered(file, "doubled", transfer);
    });
    EXPECT_THAT(table, ContainsRegex("write +1 +11.7 KiB +3000 +forwarded .* /doubled\n"));
    EXPECT_THAT(table,
                HasSubstr("1. Forwarded (1 call, first /doubled): the transfer list has a data transform; apply"));
    EXPECT_THAT(table, Not(HasSubstr("only spanio's file driver")));
}

TEST_F(Report, SaysWhyATransferWasSlow) {
    const auto expect = [](const char* reason, const Settings& settings, const Work& work, bool applies = true) {
        const std::string table = printed(reporting("table", settings), work);
        EXPECT_EQ(table.find(reason) != std::string::npos, applies) << reason << "\n" << table;
    };
    const Work alone = [](hid_t file) { write_scattered(file, "data", independent()); };
    const Settings two_phase{{"spanio_route", "two-phase"}, {"spanio_backend", "posix"}};
    expect("Slow", two_phase, write_one, false);
    expect("is independent and its runs are short", {}, alone, ranks() > 1);
    expect("cannot lock the gaps", {{"romio_ds_write", "disable"}}, alone);
    expect("kept on the direct route", {{"romio_cb_write", "disable"}}, write_one, ranks() > 1);
    expect("through MPI-IO's views", {{"spanio_route", "view"}}, write_one);
    expect("the back end is MPI-IO", {{"spanio_backend", "mpiio"}}, write_one);
    expect("share no memory", {{"spanio_route", "two-phase"}, {"spanio_shared_memory", "off"}}, write_one);
    for (const hsize_t change : {0, 1}) {
        const Work steps = [&](hid_t file) {
            const Id data = create_dataset(file, space_of({size}));
            for (hsize_t step = 0; step < 8; ++step)
                write(data, slab({size}, {hsize_t(rank())}, {300 + change * step}, {8}), counting(300 + change * step));
        };
        expect("needs a new plan", two_phase, steps, change != 0);
    }
    expect("under 4 KiB each", {}, [](hid_t file) {
        const Id data = create_dataset(file, space_of({size}));
        for (hsize_t k = 0; k < 256; ++k) write(data, points_of({size}, {k * ranks() + rank()}), {1}, independent());
    });
}

TEST_F(Report, WorksWithTheDriverAlone) {
    const std::string table = printed(driver_access({{"spanio_report", "table"}}), write_one);
    EXPECT_THAT(table, ContainsRegex("write +1 +11.7 KiB +3000 .* \\(raw data\\)\n"));
    EXPECT_THAT(table, HasSubstr("only spanio's file driver is in use"));
}

TEST_F(Report, EscapesNames) {
    const Work work = [](hid_t file) { write_scattered(file, "a\"\\\n\x1b\xff\xc3\xa9"); };
    EXPECT_THAT(printed(reporting("table"), work), HasSubstr(R"( /a"\\\x0a\x1b\xff)"
                                                             "\xc3\xa9\n"));
    EXPECT_THAT(printed(reporting("json"), work), HasSubstr(R"("name":"/a\"\\\u000a\u001b\\xff)"
                                                            "\xc3\xa9\""));
}

TEST_F(Report, OneRankNamesDatasetsThatHaveNoPathWhileMetadataIsCollective) {
    const Id access = reporting("table");
    ok(H5Pset_all_coll_metadata_ops(access, true));
    const std::string table = printed(access, [](hid_t file) {
        H5O_info2_t object{};
        ok(H5Oget_info3(create_dataset(file, space_of({4})), &object, H5O_INFO_BASIC));
        const Id by_token = H5Oopen_by_token(file, object.token);
        const Id anonymous = H5Dcreate_anon(file, H5T_NATIVE_INT, space_of({4}), H5P_DEFAULT, H5P_DEFAULT);
        for (const hid_t data : std::array<hid_t, 2>{by_token, anonymous})
            if (is_last_rank()) write(data, space_of({4}), counting(4), independent());
        barrier();
    });
    EXPECT_THAT(table, HasSubstr(" /data\n"));
    EXPECT_THAT(table, HasSubstr(" (anonymous)\n"));
}

}  // namespace
}  // namespace spanio::test
