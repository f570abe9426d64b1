// Ranks write the columns of a matrix in turn, and read back its rows. No HDF5: only MPI and adio.

#include <adio/file.hpp>
#include <iostream>
#include <vector>

using namespace spanio::adio;

namespace {

constexpr Count rows = 1000;
constexpr Count columns_per_rank = 50;
constexpr Bytes element = sizeof(double);

bool write_columns_and_read_rows() {
    File file{MPI_COMM_WORLD, "matrix.bin", Mode::create};
    const int rank = file.comm().rank();
    const int ranks = file.comm().size();

    // With layouts: this rank has every `ranks`-th element, and each holds its own index.
    std::vector<double> mine(rows * columns_per_rank);
    for (Count k = 0; k < std::ssize(mine); ++k) mine[k] = static_cast<double>(k * ranks + rank);
    const Layout in_file =
        Layout::contiguous(element).repeated(std::ssize(mine), ranks * element).shifted({.offset = rank * element});
    file.transfer(Direction::write, Scope::collective, in_file, mine.data(), Layout::contiguous(in_file.size()));
    file.sync();

    // With MPI datatypes: each rank reads one row by itself.
    std::vector<double> row(columns_per_rank * ranks);
    const Count first = rank * std::ssize(row);
    file.transfer(Direction::read, Scope::independent, first * element, MPI_DOUBLE, row.data(), std::ssize(row),
                  MPI_DOUBLE);
    file.close();
    File::remove(file.comm(), "matrix.bin");

    for (Count k = 0; k < std::ssize(row); ++k)
        if (row[k] != static_cast<double>(first + k)) return false;
    return true;
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    bool right = false;
    try {
        right = write_columns_and_read_rows();
        std::cout << (right ? "the row is right\n" : "the row is wrong\n");
    } catch (const Error& error) {
        std::cerr << error.what() << '\n';
    }
    MPI_Finalize();
    return right ? 0 : 1;
}
