/* input.h: reads the rows to be ordered as records (core/sort/records.h), a slice at a time. A
 * row's position is its number among its slice's selected rows, plus the sizes of all earlier
 * slices. Threads: any. */
#pragma once
#include "core/order/request.h"
#include "core/scan/scan.h"
#include "core/sort/records.h"

/* The columns to decode, and how their values become records. */
typedef struct {
    sv_columns decoded;
    sv_sort_layout layout;
} sv_record_form;

typedef struct {
    const sv_order_request *request;
    const sv_waiter *waiter;
    sv_scan *scan;
    size_t slice_count;
    uint64_t *first_positions; /* by slice, and one more */
    sv_record_form keys_only, whole;
    sv_columns printed; /* see printed.h */
    sv_arena arena;
} sv_order_input;

/* Reads nothing. Close it after a failure too. */
SV_MUST_USE sv_status sv_order_input_open(sv_order_input *input, const sv_order_request *request,
                                          const sv_waiter *waiter, sv_error *err);
void sv_order_input_close(sv_order_input *input);

/* The slice of the row at this position. */
size_t sv_order_input_slice_at(const sv_order_input *input, uint64_t position);

/* Some of a slice's selected rows. */
typedef struct {
    size_t slice;
    const uint32_t *picks; /* their ascending numbers; or NULL for all */
    uint32_t pick_count;
    sv_bytes cutoff; /* if not empty, rows with greater keys may be left out */
} sv_slice_rows;

typedef struct {
    sv_records records;
    sv_records printed; /* the same rows as printed, if that differs for @distinct; else none */
    sv_bytes cutoff;    /* the taker may lower it */
    bool is_enough;     /* the taker may set this to end the reading */
} sv_record_batch;

typedef sv_status (*sv_records_taker)(void *context, sv_record_batch *batch, sv_error *err);

SV_MUST_USE sv_status sv_order_input_read(const sv_order_input *input, const sv_record_form *form,
                                          sv_slice_rows rows, sv_records_taker take, void *context,
                                          sv_error *err);
