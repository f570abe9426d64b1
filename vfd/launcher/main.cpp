#include <getopt.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

int main(int argc, char** argv) {
    constexpr std::array options{option{"report", optional_argument, nullptr, 'r'}, option{}};
    const bool run = argc > 1 && std::string{argv[1]} == "run";
    optind = 2;
    int found = 0;
    while (run && (found = getopt_long(argc, argv, "+", options.data(), nullptr)) == 'r')
        setenv("SPANIO_REPORT", optarg != nullptr ? optarg : "table", 1);
    if (found != -1 || optind >= argc) {
        std::fputs("Usage: spanio run [--report[=json]] PROGRAM [ARGUMENT...]\n", stderr);
        return 2;
    }

    std::string plugins = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "lib/hdf5/plugin";
    if (const char* others = std::getenv("HDF5_PLUGIN_PATH")) plugins += std::string{":"} + others;
    setenv("HDF5_PLUGIN_PATH", plugins.c_str(), 1);
    setenv("HDF5_VOL_CONNECTOR", "spanio", 1);
    execvp(argv[optind], argv + optind);
    std::perror(argv[optind]);
    return 127;
}
