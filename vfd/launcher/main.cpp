#include <getopt.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>

#include "vfd/launcher/doctor.hpp"
#include "vfd/launcher/environment.hpp"

namespace spanio::launcher {
namespace {

constexpr const char* help = R"help(Usage: spanio run [--report[=FORMAT]] [--] PROGRAM [ARGUMENT...]
       spanio env [--module]
       spanio doctor [PROGRAM]

Makes parallel HDF5 fast on irregular selections, without a change to the program.

Commands:
  run      Run PROGRAM with spanio. It goes after mpiexec or srun:
             mpiexec -n 4 spanio run ./program
  env      Print the variables that do the same, for a job script:
             eval "$(spanio env)"
  doctor   Show what spanio was built for, and whether PROGRAM will load it.

Options:
      --report[=FORMAT]  report on each file as it closes: table (default) or json
      --module           print a module file instead of shell commands
  -h, --help             print this help
  -V, --version          print the version
)help";

// `run` ends with the program's own status, so its failures have the ones that env(1) uses.
enum Status { success = 0, negative_verdict = 1, bad_usage = 2, failure = 125, cannot_run = 126, not_found = 127 };

class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct CommandLine {
    std::string command;
    std::span<char*> operands;
    const char* report = nullptr;
    bool module = false;
    bool help = false;
    bool version = false;
};

/// Reads options up to the first operand; the rest may belong to the user's program.
std::span<char*> take_options(std::span<char*> words, CommandLine& line) {
    static constexpr std::array options{
        option{"report", optional_argument, nullptr, 'r'}, option{"module", no_argument, nullptr, 'm'},
        option{"help", no_argument, nullptr, 'h'}, option{"version", no_argument, nullptr, 'V'}, option{}};
    optind = 0;
    opterr = 0;
    for (;;) {
        const int word = std::max(optind, 1);
        switch (getopt_long(static_cast<int>(words.size()), words.data(), "+hV", options.data(), nullptr)) {
            case 'r': line.report = optarg != nullptr ? optarg : "table"; break;
            case 'm': line.module = true; break;
            case 'h': line.help = true; break;
            case 'V': line.version = true; break;
            case -1: return words.subspan(optind);
            default: throw UsageError{"unknown option '" + std::string{words[word]} + "'"};
        }
    }
}

CommandLine parse(std::span<char*> words) {
    CommandLine line;
    words = take_options(words, line);
    if (!words.empty()) {
        line.command = words.front();
        line.operands = take_options(words, line);
    }
    return line;
}

void require(bool condition, const std::string& complaint) {
    if (!condition) throw UsageError{complaint};
}

Status run(const CommandLine& line) {
    require(!line.operands.empty(), "run needs a program");
    if (line.report != nullptr) {
        require(strcasecmp(line.report, "table") == 0 || strcasecmp(line.report, "json") == 0,
                "--report is table or json, not '" + std::string{line.report} + "'");
        setenv("SPANIO_REPORT", line.report, 1);
    }
    for (const auto& [name, value] : activating_variables()) setenv(name.c_str(), value.c_str(), 1);

    execvp(line.operands.front(), line.operands.data());
    const int error = errno;
    std::cerr << "spanio: cannot run '" << line.operands.front() << "': " << std::strerror(error) << "\n";
    return error == ENOENT ? not_found : cannot_run;
}

Status print(const std::string& text) {
    if (!(std::cout << text << std::flush)) throw std::runtime_error{"cannot write to standard output"};
    return success;
}

Status dispatch(const CommandLine& line) {
    if (line.help || line.command == "help") return print(help);
    if (line.version) return print("spanio " SPANIO_VERSION "\n");
    require(!line.command.empty(), "a command is needed: run, env or doctor");
    require(line.report == nullptr || line.command == "run", "--report is an option of run");
    require(!line.module || line.command == "env", "--module is an option of env");

    if (line.command == "run") return run(line);
    if (line.command == "env") {
        require(line.operands.empty(), "env takes no operand");
        return print(line.module ? module_file() : shell_script());
    }
    require(line.command == "doctor", "unknown command '" + line.command + "'; the commands are run, env and doctor");
    require(line.operands.size() <= 1, "doctor takes one program");
    return doctor(line.operands.empty() ? nullptr : line.operands.front()) ? success : negative_verdict;
}

}  // namespace
}  // namespace spanio::launcher

int main(int argc, char** argv) {
    using namespace spanio::launcher;
    try {
        return dispatch(parse({argv, argv + argc}));
    } catch (const UsageError& error) {
        std::cerr << "spanio: " << error.what() << "\nTry 'spanio --help'.\n";
        return bad_usage;
    } catch (const std::exception& error) {
        std::cerr << "spanio: " << error.what() << "\n";
        return failure;
    }
}
