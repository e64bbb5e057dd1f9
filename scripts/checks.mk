# Tests, linters and the benchmark. The Makefile includes this. Each target installs what it needs.

VENV ?= .venv
PYTEST = $(VENV)/bin/pytest -q -n $(shell nproc)
C_FILES = $(shell find core conf fs scripts tests -name '*.[ch]')
THREADED_UNIT_TESTS := $(addprefix build/tsan/tests/unit/test_,memory pool vfile)
# The load tests that are quick enough under ThreadSanitizer; test-all runs all, in full.
RACY := one_whole_version or sigterm or forced_unmount
# These test the manual and other programs, to which a second run under ASan adds nothing.
ABOUT_OTHERS := project/test_docs.py project/test_bench.py text/test_recipes.py text/test_receivers.py
# How far the analyser follows each function. Its own default, 225000, takes a quarter of an hour.
TIDY_STEPS ?= 12000

.PHONY: venv test-tools test test-all lint bench coverage bench-programs

venv: $(VENV)/requirements.txt
$(VENV)/requirements.txt: tests/requirements.txt
	@scripts/install_packages.sh python
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install -q --disable-pip-version-check --no-compile -r $<
	@cp $< $@

test-tools: venv
	@scripts/install_packages.sh build test
	@scripts/require_fuse.sh

test: test-tools
	@set -e; for variant in "" asan; do $(QUICKLY) VARIANT=$$variant programs; done
	@$(QUICKLY) VARIANT=tsan all $(THREADED_UNIT_TESTS)
	@set -e; for variant in "" asan; do $(QUICKLY) --output-sync VARIANT=$$variant unit; done
	$(PYTEST) tests/mount -m "not spark and not heavy"
	SIEVEFS=build/asan/sievefs $(PYTEST) tests/mount -m "not spark and not heavy and not packaging" \
		$(addprefix --ignore=tests/mount/,$(ABOUT_OTHERS))
	@set -e; for test in $(THREADED_UNIT_TESTS); do $$test; done
	SIEVEFS=build/tsan/sievefs LOAD_READS=60 $(PYTEST) tests/mount/files/test_load.py -k "$(RACY)"

test-all: test
	@scripts/install_packages.sh spark clean-root
	$(VENV)/bin/pip install -q --disable-pip-version-check pyspark
	$(PYTEST) tests/mount -m "spark or heavy"
	SIEVEFS=build/asan/sievefs $(PYTEST) tests/mount/project/test_source_faults.py -m heavy
	SIEVEFS=build/tsan/sievefs $(PYTEST) tests/mount/files/test_load.py
	SOAK_SECONDS=120 SOAK_PAUSE=1 $(PYTEST) tests/mount/files/test_soak.py
	SIEVEFS=build/tsan/sievefs SOAK_SECONDS=180 SOAK_PAUSE=2 $(PYTEST) tests/mount/files/test_soak.py

coverage: test-tools
	@$(QUICKLY) VARIANT=coverage programs
	@find build/coverage -name '*.gcda' -delete
	@$(MAKE) -s VARIANT=coverage unit
	SIEVEFS=build/coverage/sievefs $(PYTEST) tests/mount -m "not spark and not heavy and not packaging"
	@scripts/coverage.sh

lint: venv
	@scripts/install_packages.sh build test lint
	@clang-format --dry-run --Werror $(C_FILES)
	$(VENV)/bin/ruff format -q --check .
	$(VENV)/bin/ruff check -q .
	$(VENV)/bin/mypy --strict --ignore-missing-imports --allow-untyped-calls --implicit-reexport scripts
	@$(QUICKLY) -k $(addprefix build/tidy/,$(filter %.c,$(C_FILES)))

build/tidy/%: % .clang-tidy $(filter %.h,$(C_FILES))
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LANGUAGE) -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STEPS) \
		>$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

bench: venv
	@scripts/install_packages.sh build
	@scripts/require_fuse.sh
	$(VENV)/bin/pip install -q --disable-pip-version-check -r scripts/bench/requirements.txt
	@$(QUICKLY) bench-programs
	$(VENV)/bin/python -m scripts.bench $(BENCH)

bench-programs: build/sievefs build/bench/slow_source.so build/bench/decompress_clock

build/bench/slow_source.so: scripts/bench/slow_source.c
	@mkdir -p $(@D)
	$(COMPILE) -shared -fPIC $(LDFLAGS) $< -o $@

build/bench/decompress_clock: scripts/bench/decompress_clock.c $(PROGRAM_SOURCES:%.c=build/%.o) build/libsievefs.a
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -Wl,--wrap=sv_decompress $^ $(LIBS) -o $@
