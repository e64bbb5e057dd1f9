/* thread.h: a group of background threads that grows and shrinks. An idle thread is worth ending,
 * because it holds memory outside the budget: its stack, malloc's cache and the codecs' states.
 * Threads: the owner's lock guards a group, and is held for each call. */
#pragma once
#include <stddef.h>

#include "core/base/lock.h"

typedef struct {
    size_t count;
    bool has_ended;
    pthread_t last_ended; /* not joined yet */
    pthread_cond_t emptied;
} sv_thread_group;

#define SV_THREAD_GROUP                                                                            \
    {                                                                                              \
        .emptied = PTHREAD_COND_INITIALIZER                                                        \
    }

/* Returns 0 or an errno. The thread takes no signals: those are for threads that serve requests. */
int sv_thread_group_add(sv_thread_group *group, void *(*run)(void *));

/* Each thread calls this last, and then only unlocks. */
void sv_thread_group_leave(sv_thread_group *group);

/* Waits until every thread has ended, and releases the lock meanwhile. */
void sv_thread_group_join(sv_thread_group *group, sv_mutex *lock);
