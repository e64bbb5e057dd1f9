#include "core/base/thread.h"

#include <signal.h>

int sv_thread_group_add(sv_thread_group *group, void *(*run)(void *))
{
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int failure = pthread_create(&(pthread_t){0}, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    group->count += !failure;
    return failure;
}

static void join_last_ended(sv_thread_group *group)
{
    if (group->has_ended)
        pthread_join(group->last_ended, NULL);
    group->has_ended = false;
}

void sv_thread_group_leave(sv_thread_group *group)
{
    join_last_ended(group);
    group->last_ended = pthread_self();
    group->has_ended = true;
    if (--group->count == 0)
        pthread_cond_broadcast(&group->emptied);
}

void sv_thread_group_join(sv_thread_group *group, sv_mutex *lock)
{
    while (group->count > 0)
        sv_wait(&group->emptied, lock);
    join_last_ended(group);
}
