# A thin front to CMake.
#
#   make demo                  run one HDF5 program with and without spanio
#   make test                  build and run the tests
#   make bench                 build and run the benchmarks
#   make install PREFIX=DIR    install the launcher, the libraries, the headers and the plugins
#   make package               put the same in an archive in build/
#
# DEPS=PREFIX names an existing parallel HDF5 and MPI. Without it, .deps/ is made from environment.yml.

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=
CTEST_FLAGS ?=

DEPS_PATH := $(abspath $(or $(DEPS),.deps))
OWN_DEPS := .deps/conda-meta/history
CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))

# Tests and benchmarks need more packages, so they are configured only for the goals that use them.
DEVELOP := $(if $(filter test bench,$(MAKECMDGOALS)),ON,OFF)
MAKEFLAGS += --no-print-directory

.PHONY: all configure demo test bench install package clean

all: configure
	cmake --build "$(BUILD)" --parallel $(JOBS)

demo bench: configure
	cmake --build "$(BUILD)" --parallel $(JOBS) --target $@

test: all
	ctest --test-dir "$(BUILD)" --output-on-failure --no-tests=error --parallel $(JOBS) $(CTEST_FLAGS)

install: all
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"

package: all
	cmake --build "$(BUILD)" --target package

clean:
	rm -rf "$(BUILD)"

# CMake remembers what it found, so it starts afresh when DEPS changes.
configure: $(if $(DEPS),,$(OWN_DEPS))
	@grep -sqx "CMAKE_PREFIX_PATH:[A-Z]*=$(DEPS_PATH)" "$(BUILD)/CMakeCache.txt" || rm -f "$(BUILD)/CMakeCache.txt"
	cmake -S . -B "$(BUILD)" -DCMAKE_PREFIX_PATH="$(DEPS_PATH)" \
	    -DSPANIO_BUILD_TESTS=$(DEVELOP) -DSPANIO_BUILD_BENCHMARKS=$(DEVELOP) $(CMAKE_FLAGS)

$(OWN_DEPS): environment.yml
	$(if $(CONDA),,$(error Set DEPS to the prefix of a parallel HDF5, or put micromamba, mamba or conda on PATH))
	rm -rf .deps
	"$(CONDA)" env create --yes --quiet --prefix "$(CURDIR)/.deps" --file $<
	touch $@
