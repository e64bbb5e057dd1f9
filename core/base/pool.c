#include "core/base/pool.h"

#include <sched.h>

#include "core/base/assert.h"
#include "core/base/clock.h"
#include "core/base/lock.h"
#include "core/base/memory.h"
#include "core/base/numbers.h"
#include "core/base/thread.h"

enum { MOST_THREADS = 1024, MOST_SPARE_WORKERS = 64 };
enum { LONG_WAIT_US = 250000 };
/* A task that is retried for memory waits for the others to end, and new ones wait for it. Both
 * waits give up once no task has ended for this long, so that they can never deadlock. */
enum { LONGEST_HOLD_US = 2000000 };

static struct {
    sv_mutex lock;
    pthread_cond_t has_work, attempts_changed;
    sv_job *first, *last;
    size_t wanted;        /* workers that may run at once; 0 until decided */
    size_t spare_workers; /* more of them, for workers that are in a long wait or loop */
    sv_thread_group workers;
    size_t running;       /* jobs */
    size_t attempts;      /* tasks under way */
    size_t lone_attempts; /* second tries, under way or waiting for the others to end */
    bool is_stopping;
} pool = {.lock = SV_MUTEX(SV_LOCK_POOL),
          .workers = SV_THREAD_GROUP,
          .has_work = PTHREAD_COND_INITIALIZER,
          .attempts_changed = PTHREAD_COND_INITIALIZER};

typedef enum {
    OUTSIDE,    /* not a worker */
    WORKING,    /* a worker between tasks */
    ATTEMPTING, /* in a task's first try */
    ALONE,      /* in its second try, after a lack of memory, with the other workers held back */
} activity;

static _Thread_local activity thread_state;

static void become(activity state)
{
    thread_state = state;
    sv_memory_spare_reserve(state == ATTEMPTING);
}

static size_t wanted_threads(void)
{
    cpu_set_t cores;
    if (pool.wanted == 0)
        pool.wanted = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return pool.wanted;
}

void sv_pool_set_threads(size_t count)
{
    sv_lock(&pool.lock);
    pool.wanted = SV_MIN(count, MOST_THREADS);
    pthread_cond_broadcast(&pool.has_work);
    sv_unlock(&pool.lock);
}

size_t sv_pool_threads(void)
{
    sv_lock(&pool.lock);
    size_t count = wanted_threads();
    sv_unlock(&pool.lock);
    return count;
}

/* Call with the lock held. Returns whether the job was still queued. */
static bool withdraw(sv_job *job)
{
    sv_job *before = NULL, **link = &pool.first;
    while (*link && *link != job) {
        before = *link;
        link = &before->next;
    }
    if (!*link)
        return false;
    *link = job->next;
    if (pool.last == job)
        pool.last = before;
    return true;
}

/* Call on an idle worker, with the lock held. */
static bool is_worker_needed(void)
{
    bool is_all_done = pool.is_stopping && !pool.first && !pool.running;
    return !is_all_done && pool.workers.count <= wanted_threads() + pool.spare_workers;
}

static void *work(void *unused)
{
    (void)unused;
    become(WORKING);
    sv_lock(&pool.lock);
    while (is_worker_needed()) {
        sv_job *job = pool.first;
        if (!job) {
            sv_wait(&pool.has_work, &pool.lock);
            continue;
        }
        withdraw(job);
        pool.running++;
        sv_unlock(&pool.lock);
        job->run(job);
        sv_lock(&pool.lock);
        pool.running--;
    }
    pthread_cond_broadcast(&pool.has_work); /* this worker may have been woken for a job */
    sv_thread_group_leave(&pool.workers);
    sv_unlock(&pool.lock);
    return NULL;
}

/* Call with the lock held. Fails only if there is no worker at all. */
static sv_status wake_worker(sv_error *err)
{
    int failure = 0;
    while (!failure && pool.workers.count < wanted_threads() + pool.spare_workers)
        failure = sv_thread_group_add(&pool.workers, work);
    pthread_cond_signal(&pool.has_work);
    return pool.workers.count ? SV_OK : sv_fail_errno(err, failure, "cannot start a thread");
}

/* Call with the lock held. Returns whether there was room for one. */
static bool add_spare_worker(void)
{
    if (pool.spare_workers == MOST_SPARE_WORKERS)
        return false;
    pool.spare_workers++;
    wake_worker(&(sv_error){0}); /* cannot fail, since the caller is a worker */
    return true;
}

sv_long_wait sv_long_wait_begin(const sv_waiter *waiter)
{
    return (sv_long_wait){.waiter = waiter, .started_us = sv_now_us()};
}

sv_status sv_long_wait_poll(sv_long_wait *wait, sv_error *err)
{
    if (thread_state != OUTSIDE && !wait->has_spare_worker &&
        sv_now_us() - wait->started_us >= LONG_WAIT_US) {
        sv_lock(&pool.lock);
        wait->has_spare_worker = add_spare_worker();
        sv_unlock(&pool.lock);
    }
    return sv_waiter_check(wait->waiter, err);
}

void sv_long_wait_end(sv_long_wait *wait)
{
    if (!wait->has_spare_worker)
        return;
    sv_lock(&pool.lock);
    pool.spare_workers--;
    sv_unlock(&pool.lock);
}

static sv_status enqueue(sv_job *job, sv_error *err)
{
    SV_TRY(wake_worker(err));
    job->next = NULL;
    *(pool.last ? &pool.last->next : &pool.first) = job;
    pool.last = job;
    return SV_OK;
}

sv_status sv_pool_submit(sv_job *job, sv_error *err)
{
    sv_lock(&pool.lock);
    sv_status status = enqueue(job, err);
    sv_unlock(&pool.lock);
    return status;
}

void sv_pool_stop(void)
{
    sv_lock(&pool.lock);
    pool.is_stopping = true;
    pthread_cond_broadcast(&pool.has_work);
    sv_thread_group_join(&pool.workers, &pool.lock);
    pool.is_stopping = false;
    sv_unlock(&pool.lock);
}

static bool is_stopping(void *unused)
{
    (void)unused;
    sv_lock(&pool.lock);
    bool is = pool.is_stopping;
    sv_unlock(&pool.lock);
    return is;
}

const sv_waiter sv_until_pool_stops = {is_stopping, NULL};

/* Waits until *count is 0, then joins the attempts under way. */
static void begin_attempt(const size_t *count)
{
    while (*count &&
           sv_wait_until(&pool.attempts_changed, &pool.lock, sv_now_us() + LONGEST_HOLD_US))
        continue;
    pool.attempts++;
}

static void end_attempt(void)
{
    pool.attempts--;
    pthread_cond_broadcast(&pool.attempts_changed);
}

static sv_status attempt(bool is_alone, sv_task task, void *context, size_t index, sv_error *err)
{
    sv_lock(&pool.lock);
    pool.lone_attempts += is_alone;
    begin_attempt(is_alone ? &pool.attempts : &pool.lone_attempts);
    sv_unlock(&pool.lock);

    become(is_alone ? ALONE : ATTEMPTING);
    sv_status status = task(context, index, err);
    become(WORKING);

    sv_lock(&pool.lock);
    pool.lone_attempts -= is_alone;
    end_attempt();
    sv_unlock(&pool.lock);
    return status;
}

sv_status sv_pool_attempt(sv_task task, void *context, size_t index, sv_error *err)
{
    if (thread_state != WORKING)
        return task(context, index, err);
    sv_status status = attempt(false, task, context, index, err);
    return status == SV_NO_MEMORY ? attempt(true, task, context, index, err) : status;
}

/* One sv_parallel_for. Its single job queues itself again before each turn, so that loops take
 * turns with each other. The pool's lock guards it. */
typedef struct {
    sv_job job;
    sv_task task;
    void *context;
    size_t next, count;
    size_t holders;    /* the job, queued or running, and the tasks under way */
    bool is_held_back; /* the job queues again only once a turn ends */
    size_t failed_at;
    sv_error *err;
    pthread_cond_t finished;
} loop;

static void record_failure(loop *self, size_t index, const sv_error *err)
{
    self->count = self->next;
    if (index < self->failed_at) {
        self->failed_at = index;
        *self->err = *err;
    }
}

/* Call with the lock held; it is released meanwhile. */
static void run_task(loop *self, size_t index)
{
    sv_error err;
    sv_unlock(&pool.lock);
    sv_status status = sv_pool_attempt(self->task, self->context, index, &err);
    sv_lock(&pool.lock);
    if (status != SV_OK) {
        err.status = status;
        record_failure(self, index, &err);
    }
}

/* Call on a worker, with the lock held. A loop never runs on more workers than `threads`, or its
 * tasks, all waiting for one dead server, would use up the spare ones. */
static void queue_loop_again(loop *self)
{
    self->is_held_back = self->holders >= wanted_threads();
    if (self->next < self->count && !self->is_held_back &&
        enqueue(&self->job, &(sv_error){0}) == SV_OK)
        self->holders++;
}

static void run_loop_job(sv_job *job)
{
    loop *self = (loop *)job;
    sv_lock(&pool.lock);
    if (self->next < self->count) {
        size_t index = self->next++;
        queue_loop_again(self);
        int64_t turn_ends_us = sv_now_us() + SV_TURN_US;
        run_task(self, index);
        while (self->next < self->count && sv_now_us() < turn_ends_us)
            run_task(self, self->next++);
    }
    self->holders--;
    if (self->is_held_back)
        queue_loop_again(self);
    if (self->holders == 0)
        pthread_cond_signal(&self->finished);
    sv_unlock(&pool.lock);
}

/* A worker takes part in its own loop, since no other may be free. If the loop turns out long,
 * it lets a spare worker serve the queue, and steps in only when the loop makes no progress. */
static void await_loop(loop *self, const sv_waiter *waiter)
{
    bool is_worker = thread_state != OUTSIDE, has_spare_worker = false, takes_part = is_worker;
    int64_t poll_at_us = sv_now_us() + SV_POLL_US;
    size_t next_at_poll = 0;
    for (;;) {
        if (self->next == self->count && withdraw(&self->job))
            self->holders--;
        if (self->holders == 0)
            break;
        if (takes_part && self->next < self->count) {
            run_task(self, self->next++);
            takes_part = !has_spare_worker;
        } else {
            sv_wait_until(&self->finished, &pool.lock, poll_at_us);
        }
        if (sv_now_us() < poll_at_us)
            continue;

        sv_error err;
        sv_unlock(&pool.lock);
        sv_status status = sv_waiter_check(waiter, &err);
        sv_lock(&pool.lock);
        if (status != SV_OK && self->next < self->count)
            record_failure(self, self->next, &err);
        if (is_worker && !has_spare_worker)
            has_spare_worker = add_spare_worker();
        takes_part = is_worker && (!has_spare_worker || self->next == next_at_poll);
        next_at_poll = self->next;
        poll_at_us = sv_now_us() + SV_POLL_US;
    }
    pool.spare_workers -= has_spare_worker;
}

sv_status sv_parallel_for(size_t count, sv_task task, void *context, const sv_waiter *waiter,
                          sv_error *err)
{
    SV_ASSERT(!sv_holds_lock_after(SV_LOCK_REFRESH));
    /* Any other thread hands over even a single task, so that `threads` bounds all decoding. */
    if (count == 0 || thread_state == ALONE || (count == 1 && thread_state != OUTSIDE)) {
        for (size_t index = 0; index < count; index++) {
            SV_TRY(index ? sv_waiter_check(waiter, err) : SV_OK);
            SV_TRY(task(context, index, err));
        }
        return SV_OK;
    }
    loop self = {.job.run = run_loop_job,
                 .task = task,
                 .context = context,
                 .count = count,
                 .holders = 1,
                 .failed_at = SIZE_MAX,
                 .err = err,
                 .finished = PTHREAD_COND_INITIALIZER};
    bool was_attempting = thread_state == ATTEMPTING;
    sv_lock(&pool.lock);
    if (was_attempting) { /* each task is an attempt of its own */
        end_attempt();
        become(WORKING);
    }
    sv_status status = enqueue(&self.job, err);
    if (status == SV_OK)
        await_loop(&self, waiter);
    if (was_attempting) {
        begin_attempt(&pool.lone_attempts);
        become(ATTEMPTING);
    }
    sv_unlock(&pool.lock);
    pthread_cond_destroy(&self.finished);
    return self.failed_at == SIZE_MAX ? status : err->status;
}
