/* test_faults.c: fails each allocation, read and system call of the sample's views in turn.
 *
 * With arguments it does so for one path of any source, which is how test_source_faults.py tries
 * the sources that need a server or a writer. */
#include "tests/unit/fault_trials.h"

#include <limits.h>
#include <signal.h>

#include "core/index/on_disk.h"
#include "tests/unit/faulty_calls.h"
#include "tests/unit/faulty_store.h"

/* The sample's tables, "nested": some of its ORC events as Parquet, and "hot": its orders in one
 * row group. */
static const char *const paths[] = {
    "",
    "customer/custkey.between.498,503/data.csv",
    "customer/name ~ '012.$' and (city ilike 'z%' or phone is null)/@encoding.latin1/stream.tsv",
    "customer/custkey.gt.1500/@cols.custkey,city/data.parquet",
    "customer/custkey.in.7,1200/city=Lima/explain.json",
    "customer/nationkey=3/@limit.5/@cols.name/data.csv", /* through the index on disk */
    "customer/README.txt",
    "orders/year=1995/orderkey.lt.1010/@offset.2/data.jsonl",
    "orders/day.ge.1996-12-30/@by.status",
    "orders/orderkey.le.3/@parts.parquet.2/part-00000.parquet",
    "events/id.lt.20/tags.has.green/attrs.color=red/data.jsonl",
    "events/id.between.499,501/@codec.zstd/data.parquet",
    "events/at.lt.2024-01-01T00:10/@cols.at,device.os/@tz.Europe%2FBerlin/data.csv",
    "events/layout.txt",
    "nested/tags.has.blue/device.os=bsd/data.jsonl",
    "nested/id.gt.10/@codec.gzip/data.parquet",
    "nested/@sort.-device.os,at/data.parquet",
    "orders/day.ge.1996-12-20/@sort.-total/@limit.3/data.csv",
    "orders/@cols.status,total/@round.0/@distinct/@limit.4/data.csv",
    "stock/day=2024-01-02/@version.1/@widths.10,5,5/data.dat",
    "stock/count.is.max/@rename.item:X/@date.YYYYMMDD/data.csv",
    "stock/@sample.0.9/@each.csv.item",
    "stock/history.txt",
    "stock/schema.sql",
    "chosen/data.csv",
    "hot/orderkey.in.1003,1500/data.csv", /* after other lookups, so that it makes a value map */
};

static const char configuration[] = "[mount]\nthreads = 1\n"
                                    "[table customer]\nassert_sorted = custkey\n"
                                    "[view chosen]\ntable = customer\nwhere = acctbal > 0\n"
                                    "keys = custkey:_keys.txt\ncols = name,acctbal\n";

static char source[] = "/tmp/sievefs-faults-XXXXXX", configuration_path[PATH_MAX];
static const subject sample = {.source = source, .configuration = configuration_path};

static const char *in_source(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", source, name);
    return path;
}

static void write_file(const char *name, sv_bytes bytes)
{
    FILE *file = fopen(in_source(name), "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes.data, 1, bytes.size, file), bytes.size);
    assert_int_equal(fclose(file), 0);
}

static sv_status index_nationkey(void *context, const sv_query *query, sv_error *err)
{
    _Atomic uint64_t progress = 0;
    return sv_disk_index_update(query, &(sv_columns){&query->table->columns.items[2], 1}, NULL,
                                &progress, context, err);
}

static int make_source(void **state)
{
    (void)state;
    assert_non_null(mkdtemp(source));
    static const char *const tables[] = {"docs/sample/customer.parquet", "docs/sample/orders",
                                         "docs/sample/events.orc", "docs/sample/stock"};
    for (size_t i = 0; i < SV_COUNT_OF(tables); i++) {
        char real[PATH_MAX];
        assert_non_null(realpath(tables[i], real));
        assert_int_equal(symlink(real, in_source(strrchr(tables[i], '/') + 1)), 0);
    }
    snprintf(configuration_path, sizeof configuration_path, "%s", in_source("_sievefs.ini"));
    write_file("_sievefs.ini", sv_bytes_of(configuration));
    write_file("_keys.txt", sv_bytes_of("1\n2\n3\n1999\n"));

    sv_error err;
    sv_catalog *catalog = NULL;
    sv_buffer nested = {0};
    size_t built_count = 0;
    assert_ok(open_catalog(&sample, &catalog, &err));
    assert_ok(read_path(catalog, "events/@limit.40/data.parquet", &nested, &err));
    write_file("nested.parquet", (sv_bytes){nested.data, nested.size});
    assert_ok(
        read_path(catalog, "orders/@sort.total/@cols.orderkey,status/data.parquet", &nested, &err));
    write_file("hot.parquet", (sv_bytes){nested.data, nested.size});
    assert_ok(sv_catalog_with_table(catalog, "customer", index_nationkey, &built_count, &err));
    assert_int_equal(built_count, 1);
    sv_buffer_free(&nested);
    sv_catalog_close(catalog);
    return 0;
}

static int remove_source(void **state)
{
    (void)state;
    sv_pool_stop();
    return remove_tree(source);
}

static void warm_up(sv_catalog *catalog, sv_buffer *scratch)
{
    sv_error err;
    assert_ok(read_path(catalog, "hot/orderkey=1001/data.csv", scratch, &err));
    assert_ok(read_path(catalog, "hot/orderkey=1002/data.csv", scratch, &err));
}

static void try_the_sample(void **state)
{
    size_t fault_count = 0;
    for (size_t i = 0; i < SV_COUNT_OF(paths); i++) {
        subject tried = sample;
        tried.path = paths[i];
        tried.warm_up = strncmp(paths[i], "hot/", 4) == 0 ? warm_up : NULL;
        fault_count += fail_each_step(&tried, *state, 1, 1);
    }
    assert_true(fault_count > SV_COUNT_OF(paths));
    print_message("%zu faults injected\n", fault_count);
}

static bool fail_allocation(uint64_t nth, int is_lasting)
{
    return sv_memory_inject_fault(nth, is_lasting);
}

static bool fail_read(uint64_t nth, int variant)
{
    return inject_read_fault(nth, (read_fault)variant);
}

static bool fail_call(uint64_t nth, int is_lasting)
{
    return inject_call_fault(nth, is_lasting);
}

/* Standard input is a socket to whoever runs the server. It gets a line, and answers with a byte.
 */
static bool fail_at_server(uint64_t nth, int unused)
{
    (void)unused;
    char struck = 0;
    assert_true(dprintf(STDIN_FILENO, "%" PRIu64 "\n", nth) > 0);
    assert_int_equal(read(STDIN_FILENO, &struck, 1), 1);
    return struck;
}

enum { SERVER_FAULT_COUNT = 2 }; /* they come last */

static fault faults[] = {
    {"one allocation fails", fail_allocation, false, SV_NO_MEMORY},
    {"allocations keep failing", fail_allocation, true, SV_NO_MEMORY},
    {"one read fails", fail_read, FAULT_ONCE, SV_IO},
    {"reads keep failing", fail_read, FAULT_LASTING, SV_IO},
    {"one read is short", fail_read, FAULT_SHORT, SV_OK},
    {"one call fails", fail_call, false, SV_IO},
    {"calls keep failing", fail_call, true, SV_IO},
    {"the server fails", fail_at_server, 0, SV_IO},
    {"the server fails and a retry hides it", fail_at_server, 0, SV_OK},
};

enum { FAULT = 1, FIRST, STRIDE, SOURCE, CONFIGURATION, PATH, EMPTIED, ARGUMENT_COUNT };

/* Prints the number of faults. A data.* is sized first; stream.* covers reading without that. */
static void try_the_arguments(void **state)
{
    char **arguments = *state;
    subject tried = {.source = arguments[SOURCE],
                     .configuration = arguments[CONFIGURATION],
                     .path = arguments[PATH],
                     .is_sized = strstr(arguments[PATH], "/data.") != NULL,
                     .emptied = *arguments[EMPTIED] ? arguments[EMPTIED] : NULL};
    uint64_t first = strtoull(arguments[FIRST], NULL, 10);
    uint64_t stride = strtoull(arguments[STRIDE], NULL, 10);
    for (size_t i = 0; i < SV_COUNT_OF(faults); i++)
        if (strcmp(faults[i].name, arguments[FAULT]) == 0)
            print_message("%zu faults injected\n",
                          fail_each_step(&tried, &faults[i], first, stride));
    stop_all_work();
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    install_faulty_store();
    if (argc == ARGUMENT_COUNT) {
        const struct CMUnitTest given[] = {cmocka_unit_test_prestate(try_the_arguments, argv)};
        return cmocka_run_group_tests(given, NULL, NULL);
    }
    struct CMUnitTest tests[SV_COUNT_OF(faults) - SERVER_FAULT_COUNT];
    for (size_t i = 0; i < SV_COUNT_OF(tests); i++)
        tests[i] = (struct CMUnitTest){
            .name = faults[i].name, .test_func = try_the_sample, .initial_state = &faults[i]};
    return cmocka_run_group_tests(tests, make_source, remove_source);
}
