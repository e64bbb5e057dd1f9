# The fuzzers, which docs/testing.md describes. The Makefile includes this.

FUZZ_TARGETS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(sort $(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_SECONDS ?= 600
FUZZ_SHORT_RUNS := 2000

FLAGS_fuzz := $(FLAGS_asan) -gline-tables-only -fsanitize=fuzzer-no-link \
	-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
FUZZ_SHARED := $(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c))

.PHONY: fuzz fuzz-short fuzzers

build/fuzz/fuzz_%: build/fuzz/tests/fuzz/fuzz_%.o $(FUZZ_SHARED:%.c=build/fuzz/%.o) build/fuzz/libsievefs.a
	$(COMPILE) -fsanitize=fuzzer -Wl,--wrap=sv_library_load $(LDFLAGS) $^ $(LIBS) -o $@

build/fuzz/seeds/.made: tests/fuzz/make_seeds.py $(wildcard tests/fuzz/seeds_*.py) $(wildcard scripts/*sample*.py) | venv
	rm -rf $(@D)
	PYTHONPATH=scripts:tests/support $(VENV)/bin/python $< $(@D)
	@touch $@

fuzzers: build/fuzz/seeds/.made
	@scripts/install_packages.sh build fuzz
	@$(QUICKLY) VARIANT=fuzz CC=clang $(FUZZ_TARGETS:%=build/fuzz/fuzz_%)

fuzz: fuzzers
	@tests/fuzz/run.sh long $(FUZZ_SECONDS) $(FUZZ_TARGETS)

fuzz-short: fuzzers
	@echo $(FUZZ_TARGETS) | xargs -n 1 -P $(shell nproc) tests/fuzz/run.sh short $(FUZZ_SHORT_RUNS)

-include $(wildcard build/fuzz/tests/*/*.d)
