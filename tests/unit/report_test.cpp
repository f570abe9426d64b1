// The report's ledger and its text, without MPI or a file.

#include <gmock/gmock.h>

#include "vfd/report_escape.hpp"
#include "vfd/report_notes.hpp"
#include "vfd/report_text.hpp"

namespace spanio::vfd {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Figures taking(double seconds, std::uint64_t notes = 0) {
    return {.calls = 1, .bytes = 1024, .runs = 2, .notes = notes, .seconds = {.all = seconds, .io = seconds}};
}

TEST(Report, StaysShortWithManyDatasetsAndKeepsTheSlowest) {
    const auto ledger = std::make_unique<Ledger>();
    for (int k = 0; k < 10000; ++k)
        ledger->add("/d" + std::to_string(k), Direction::write,
                    taking(k == 7000 ? 1 : 0.001, k >= 9000 ? note_of(Slowness::new_plans) : 0));
    EXPECT_EQ(ledger->rows().size(), Ledger::most_rows);

    const ReportedFile file{"many.h5", 1, "local", "posix", *ledger};
    const std::string table = report_as_table(file);
    EXPECT_EQ(std::ranges::count(table, '\n'), 17) << table;
    EXPECT_THAT(table, ContainsRegex("dataset\n[^\n]* 1000.0 +1.0 KiB/s +- +/d7000\n"));
    EXPECT_THAT(table, ContainsRegex("write +10000 +9.8 MiB +20000 [^\n]*total"));
    EXPECT_THAT(table, HasSubstr("12 slowest of more than 1024 rows"));
    EXPECT_THAT(table, HasSubstr("1. Slow (1000 calls, first /d9000): every transfer needs a new plan"));
    EXPECT_THAT(report_as_json(file), HasSubstr(R"("has_every_dataset":false)"));
}

TEST(Report, TakesTheTimesOfTheSlowestRank) {
    const auto first = std::make_unique<Ledger>();
    const auto second = std::make_unique<Ledger>();
    first->add("/a", Direction::read, taking(1));
    first->add("/a", Direction::read, taking(2));
    second->add("/a", Direction::read, taking(4));
    second->add("/b", Direction::read, taking(1));
    first->add_other_rank(*second);
    ASSERT_EQ(first->rows().size(), 2);
    EXPECT_EQ(first->rows()[0].figures.bytes, 3072);
    EXPECT_EQ(first->rows()[0].figures.seconds.io, 4);
    EXPECT_EQ(first->total(Direction::read).seconds.all, 5);
}

TEST(Report, KeepsLongNamesApartAndShowsTheirEnds) {
    const auto ledger = std::make_unique<Ledger>();
    const std::string tail = std::string(1000, 'x') + "/end";
    for (const char* head : {"/a", "/b"}) ledger->add(head + tail, Direction::read, taking(1));
    ASSERT_EQ(ledger->rows().size(), 2);
    EXPECT_THAT(std::string{ledger->rows()[0].dataset.text()}, ContainsRegex(R"(^\.\.\.x{241}/end$)"));
}

TEST(Report, EscapesAllThatIsNotPrintableUtf8) {
    const std::string valid = "a\xc3\xa9\xe6\xb8\xa9\xf0\x9f\x8c\x8a";
    EXPECT_EQ(printable(valid), valid);
    EXPECT_EQ(json_string(valid), '"' + valid + '"');
    // Too long a form, a surrogate, a code past the last, and a sequence that ends early.
    EXPECT_EQ(printable("\xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe6\xb8"),
              R"(\xc0\xaf \xed\xa0\x80 \xf4\x90\x80\x80 \xe6\xb8)");
    EXPECT_EQ(printable("\t\x7f\xc2\x9b"), R"(\x09\x7f\xc2\x9b)");
    EXPECT_EQ(json_string("\t\x7f\xc2\x9b\xe2\x80\xa8\"\\\x80"), R"("\u0009\u007f\u009b\u2028\"\\\\x80")");
}

}  // namespace
}  // namespace spanio::vfd
