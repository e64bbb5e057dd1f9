/* fuzz.c: libFuzzer's entry point, which looks for leaks, and the targets' scratch files. */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/io/library.h"

#define MEMORY_LIMIT_BYTES (16 * SV_MIB)

static size_t kept_bytes;

void report_finding(const char *what, const char *detail)
{
    fprintf(stderr, "finding: %s: %s\n", what, detail);
    abort();
}

const char *scratch_directory(void)
{
    static char path[PATH_MAX / 2];
    if (!path[0]) {
        snprintf(path, sizeof path, "%s/fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        REQUIRE(mkdtemp(path));
    }
    return path;
}

void write_file(const char *path, sv_bytes bytes)
{
    unlink(path); /* some filesystems flush a file that is overwritten */
    FILE *file = fopen(path, "wb");
    REQUIRE(file);
    REQUIRE(fwrite(bytes.data, 1, bytes.size, file) == bytes.size);
    REQUIRE(fclose(file) == 0);
}

const char *write_scratch(const char *name, sv_bytes bytes)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", scratch_directory(), name);
    write_file(path, bytes);
    return path;
}

sv_catalog *open_catalog(const char *source, sv_settings settings)
{
    sv_error err;
    sv_catalog *catalog = NULL;
    settings.threads = 1;
    settings.memory_limit_bytes = kept_bytes + MEMORY_LIMIT_BYTES;
    settings.cache_directory = NULL;
    settings.index_directory = scratch_directory();
    REQUIRE_OK(sv_catalog_open(source, &settings, &catalog, &err));
    return catalog;
}

/* The linker sends every load of a library here. A made-up URL could name any host, so the two
 * libraries that make connections are never loaded. */
sv_status load_library(sv_library *library, sv_error *err) __asm__("__real_sv_library_load");
sv_status load_offline(sv_library *library, sv_error *err) __asm__("__wrap_sv_library_load");

sv_status load_offline(sv_library *library, sv_error *err)
{
    if (strstr(library->file_name, "curl") || strstr(library->file_name, "mariadb"))
        return sv_fail(err, SV_UNSUPPORTED, "a fuzzer uses no network");
    return load_library(library, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A time zone is kept from its first use on, so a leak is what grows a second time too. */
    for (int run = 0; run < 2; run++) {
        size_t before_bytes = kept_bytes;
        sv_memory_set_limit(kept_bytes + MEMORY_LIMIT_BYTES);
        fuzz((sv_bytes){data, size});
        kept_bytes = settled_memory(before_bytes);
        if (kept_bytes == before_bytes)
            return 0;
    }
    report_finding("a leak", "the memory in use grows with each run");
}
