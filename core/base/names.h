/* names.h: a borrowed list of texts. */
#pragma once
#include <stddef.h>
#include <string.h>

typedef struct {
    const char *const *items;
    size_t count;
} sv_names;

/* For qsort of an array of texts. */
static inline int sv_compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
