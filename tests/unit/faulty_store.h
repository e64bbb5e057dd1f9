/* faulty_store.h: wraps the local store in one whose reads fail on request. */
#pragma once
#include "core/io/local.h"
#include "core/io/objects.h"

typedef enum { FAULT_ONCE, FAULT_LASTING, FAULT_SHORT } read_fault;

static atomic_uint_fast64_t fault_countdown;
static _Atomic read_fault fault_kind;
static atomic_bool fault_struck;

/* The nth read from now (1 is the next, 0 none) fails or comes up short. Returns whether the
 * previous fault struck. */
static inline bool inject_read_fault(uint64_t nth, read_fault kind)
{
    fault_countdown = 0;
    bool struck = atomic_exchange(&fault_struck, false);
    fault_kind = kind;
    fault_countdown = nth;
    return struck;
}

static inline sv_status read_or_fail(sv_file *file, uint64_t offset, size_t *size_bytes, void *to,
                                     const sv_waiter *waiter, sv_error *err)
{
    bool is_due = fault_countdown && atomic_fetch_sub(&fault_countdown, 1) == 1;
    if (is_due)
        fault_struck = true;
    if (is_due && fault_kind == FAULT_SHORT)
        *size_bytes = (*size_bytes + 1) / 2;
    else if (is_due || (fault_struck && fault_kind == FAULT_LASTING))
        return sv_fail(err, SV_IO, "cannot read: an injected fault");
    return sv_local_store.read(file, offset, size_bytes, to, waiter, err);
}

static inline void install_faulty_store(void)
{
    static sv_store faulty;
    faulty = sv_local_store;
    faulty.read = read_or_fail;
    sv_store_replace_local(&faulty);
}
