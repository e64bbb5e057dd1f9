/* The worker threads: loops, their failures, and the second try after running out of memory. */
#include <sys/stat.h>

#include "core/base/memory.h"
#include "core/base/numbers.h"
#include "core/base/pool.h"
#include "tests/unit/threads.h"

enum { THREADS = 4, WIDTH = 6 };

#define LIMIT_BYTES (8 * SV_MIB)

static sv_status count_run(void *runs, size_t index, sv_error *err)
{
    (void)err;
    ((atomic_int *)runs)[index]++;
    return SV_OK;
}

static sv_status run_inner(void *runs, size_t index, sv_error *err)
{
    return sv_parallel_for(WIDTH, count_run, (atomic_int *)runs + index * WIDTH, NULL, err);
}

static sv_status run_middle(void *runs, size_t index, sv_error *err)
{
    return sv_parallel_for(WIDTH, run_inner, (atomic_int *)runs + index * WIDTH * WIDTH, NULL, err);
}

static void test_nested_loops_run_each_task_once(void **state)
{
    (void)state;
    sv_error err;
    for (size_t threads = 1; threads <= THREADS; threads++) {
        sv_pool_stop();
        sv_pool_set_threads(threads);
        atomic_int runs[WIDTH * WIDTH * WIDTH] = {0};
        assert_ok(sv_parallel_for(WIDTH, run_middle, runs, NULL, &err));
        for (size_t i = 0; i < SV_COUNT_OF(runs); i++)
            assert_int_equal(runs[i], 1);
    }
}

/* Task 5 fails only after a later one has. */
static sv_status fail_from_five(void *failures, size_t index, sv_error *err)
{
    if (index < 5)
        return SV_OK;
    if (index == 5)
        await_count(failures, 1);
    ++*(atomic_int *)failures;
    return sv_fail(err, index == 5 ? SV_CORRUPT : SV_IO, "task %zu", index);
}

static void test_the_lowest_failure_counts_and_ends_the_loop(void **state)
{
    (void)state;
    sv_error err;
    atomic_int failures = 0;
    assert_status(sv_parallel_for(1000, fail_from_five, &failures, NULL, &err), SV_CORRUPT);
    assert_string_equal(err.message, "task 5");
    assert_in_range(failures, 2, THREADS);
}

static bool gives_up(void *unused)
{
    (void)unused;
    return true;
}

static sv_status dawdle(void *unused, size_t index, sv_error *err)
{
    (void)unused, (void)index, (void)err;
    linger();
    return SV_OK;
}

static void test_a_waiter_ends_an_endless_loop(void **state)
{
    (void)state;
    sv_error err;
    const sv_waiter waiter = {gives_up, NULL};
    assert_status(sv_parallel_for(SIZE_MAX, dawdle, NULL, &waiter, &err), SV_CANCELLED);
}

typedef struct {
    size_t size_bytes;
    useconds_t hold_us;
    atomic_int tries;
} appetite;

static sv_status hold_memory(void *context, size_t index, sv_error *err)
{
    (void)index;
    appetite *self = context;
    self->tries++;
    void *block = sv_alloc(self->size_bytes);
    if (!block)
        return sv_fail_memory(err);
    usleep(self->hold_us);
    sv_free(block);
    return SV_OK;
}

static void test_tasks_that_fit_only_alone_take_turns(void **state)
{
    (void)state;
    sv_error err;
    appetite most = {.size_bytes = LIMIT_BYTES * 2 / 3, .hold_us = 2000};
    assert_ok(sv_parallel_for(40, hold_memory, &most, NULL, &err));

    /* These need the reserve too. The line is longer than any one wait may be. */
    appetite all = {.size_bytes = LIMIT_BYTES - 64 * SV_KIB, .hold_us = 750000};
    assert_ok(sv_parallel_for(THREADS, hold_memory, &all, NULL, &err));
    assert_int_equal(all.tries, 2 * THREADS);

    appetite too_much = {.size_bytes = LIMIT_BYTES};
    assert_status(sv_parallel_for(40, hold_memory, &too_much, NULL, &err), SV_NO_MEMORY);
}

static atomic_int jobs_run;

static void run_again(sv_job *job)
{
    if (++jobs_run < 100 && sv_pool_submit(job, &(sv_error){0}) != SV_OK)
        abort();
}

static void test_stopping_runs_what_is_queued(void **state)
{
    (void)state;
    sv_error err;
    sv_job job = {.run = run_again};
    assert_ok(sv_pool_submit(&job, &err));
    sv_pool_stop();
    assert_int_equal(jobs_run, 100);
}

static atomic_int waiting, waits_may_end;

static void wait_for_a_server(sv_job *job)
{
    (void)job;
    sv_long_wait wait = sv_long_wait_begin(NULL);
    waiting++;
    while (!waits_may_end && sv_long_wait_poll(&wait, &(sv_error){0}) == SV_OK)
        linger();
    sv_long_wait_end(&wait);
}

static size_t process_threads(void)
{
    struct stat tasks;
    assert_int_equal(stat("/proc/self/task", &tasks), 0);
    return tasks.st_nlink - 2;
}

static void test_spare_workers_end_with_the_waits(void **state)
{
    (void)state;
    sv_error err;
    sv_job jobs[3 * THREADS];
    size_t others = process_threads();
    for (size_t i = 0; i < SV_COUNT_OF(jobs); i++) {
        jobs[i] = (sv_job){.run = wait_for_a_server};
        assert_ok(sv_pool_submit(&jobs[i], &err));
    }
    await_count(&waiting, SV_COUNT_OF(jobs));
    waits_may_end = 1;
    for (int turn = 0; turn < 3000 && process_threads() > others + THREADS; turn++)
        linger();
    assert_in_range(process_threads(), THREADS, others + THREADS);
    sv_pool_stop();
}

static int restart(void **state)
{
    (void)state;
    sv_pool_stop();
    sv_pool_set_threads(THREADS);
    return 0;
}

int main(void)
{
    sv_memory_set_limit(LIMIT_BYTES);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_nested_loops_run_each_task_once, restart),
        cmocka_unit_test_setup(test_the_lowest_failure_counts_and_ends_the_loop, restart),
        cmocka_unit_test_setup(test_a_waiter_ends_an_endless_loop, restart),
        cmocka_unit_test_setup(test_tasks_that_fit_only_alone_take_turns, restart),
        cmocka_unit_test_setup(test_stopping_runs_what_is_queued, restart),
        cmocka_unit_test_setup(test_spare_workers_end_with_the_waits, restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
