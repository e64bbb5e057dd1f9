/* faulty_calls.h: puts functions that fail on request in place of the C library's calls on files.
 * They reach what no store does: cache_dir, temporary files, and listing and describing sources. */
#pragma once
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

static atomic_uint_fast64_t call_countdown;
static atomic_bool call_fault_is_lasting, call_fault_struck;

/* The nth call from now (1 is the next, 0 none) fails, and if is_lasting all later ones too.
 * Returns whether the previous fault struck. */
static inline bool inject_call_fault(uint64_t nth, bool is_lasting)
{
    call_countdown = 0;
    bool struck = atomic_exchange(&call_fault_struck, false);
    call_fault_is_lasting = is_lasting;
    call_countdown = nth;
    return struck;
}

static bool is_call_due_to_fail(void)
{
    bool is_due = call_countdown && atomic_fetch_sub(&call_countdown, 1) == 1;
    if (is_due)
        call_fault_struck = true;
    return is_due || (call_fault_struck && call_fault_is_lasting);
}

/* The label gives the function the library's name, whatever the headers declare under that name. */
#define FAULTY_CALL(type, name, errnum, parameters, arguments)                                     \
    type faulty_##name parameters __asm__(#name);                                                  \
    type faulty_##name parameters                                                                  \
    {                                                                                              \
        static __typeof__(faulty_##name) *_Atomic real;                                            \
        if (!real)                                                                                 \
            real = dlsym(RTLD_NEXT, #name);                                                        \
        if (!is_call_due_to_fail())                                                                \
            return real arguments;                                                                 \
        errno = errnum;                                                                            \
        return -1;                                                                                 \
    }

FAULTY_CALL(int, open64, EIO, (const char *path, int flags, mode_t mode), (path, flags, mode))
FAULTY_CALL(int, openat64, EIO, (int at, const char *path, int flags, mode_t mode),
            (at, path, flags, mode))
FAULTY_CALL(int, stat64, EIO, (const char *path, void *out), (path, out))
FAULTY_CALL(int, lstat64, EIO, (const char *path, void *out), (path, out))
FAULTY_CALL(int, fstat64, EIO, (int file, void *out), (file, out))
FAULTY_CALL(int, fstatat64, EIO, (int at, const char *path, void *out, int flags),
            (at, path, out, flags))
FAULTY_CALL(int, mkdir, ENOSPC, (const char *path, mode_t mode), (path, mode))
FAULTY_CALL(ssize_t, getdents64, EIO, (int file, void *to, size_t size), (file, to, size))
FAULTY_CALL(ssize_t, pread64, EIO, (int file, void *to, size_t size, off_t offset),
            (file, to, size, offset))
FAULTY_CALL(ssize_t, pwrite64, ENOSPC, (int file, const void *from, size_t size, off_t offset),
            (file, from, size, offset))
FAULTY_CALL(ssize_t, writev, ENOSPC, (int file, const void *parts, int count), (file, parts, count))
