/* walk.c: directories are listed in parallel, a batch at a time; their entries are then taken in by
 * the calling thread alone. */
#include "core/table/directory/walk.h"

#include <stdlib.h>

#include "core/base/pool.h"
#include "core/io/objects.h"
#include "core/table/directory/names.h"

enum { BATCH_DIRECTORIES = 256 };
/* From so many subdirectories on, a remote store does better to list the whole tree at once. */
enum { LEAST_LISTED_AHEAD = 16 };

/* Notes the failure of the directory at this index, unless it concerns the whole table. */
static sv_status settle(sv_walk *walk, size_t index, sv_status status, sv_error *err)
{
    sv_found *found = &sv_walk_entries(walk)[index];
    if (status == SV_OK || status == SV_UNSUPPORTED || status == SV_TOO_BIG || !found->directory)
        return status;
    return sv_failure_keep(&found->failure, status, &walk->arena, err);
}

/* A directory sorts as the paths of its files do. */
static const char *sort_key(const sv_found *found, char to[PATH_MAX])
{
    if (!found->below)
        return found->name;
    memcpy(mempcpy(to, found->name, strnlen(found->name, PATH_MAX - 2)), "/", 2);
    return to;
}

static int compare_found(const void *a, const void *b)
{
    char left[PATH_MAX], right[PATH_MAX];
    return sv_path_compare(sort_key(a, left), sort_key(b, right));
}

static void sort_from(sv_walk *walk, size_t first)
{
    if (sv_walk_count(walk) > first)
        qsort(sv_walk_entries(walk) + first, sv_walk_count(walk) - first, sizeof(sv_found),
              compare_found);
}

sv_status sv_walk_start(sv_walk *walk, sv_error *err)
{
    const sv_tree *tree = walk->tree;
    sv_found top = {.name = tree->name,
                    .partition = sv_arena_alloc(&walk->arena, 1, sizeof(sv_partition))};
    sv_directory directory = {.real_path = tree->real_path,
                              .name = tree->name,
                              .partition = top.partition,
                              .pattern_state = sv_pattern_start(&tree->pattern)};
    if (tree->is_file)
        top.object = tree->object;
    else
        top.below = sv_arena_copy(&walk->arena, &directory, sizeof directory);
    if (!top.partition || (!top.object && !top.below))
        return sv_fail_memory(err);
    return sv_buffer_append(&walk->list, &top, sizeof top, err);
}

sv_status sv_walk_expand(sv_walk *walk, size_t index, sv_error *err)
{
    sv_directory *directory = sv_walk_entries(walk)[index].below;
    size_t first = sv_walk_count(walk);
    sv_listing listing;
    sv_status status = sv_listing_read(directory->real_path, walk->tree->listing_owner,
                                       walk->waiter, &listing, err);
    if (status == SV_OK)
        status = sv_walk_take_listing(walk, directory, &listing, err);
    sv_listing_free(&listing);
    sort_from(walk, first);
    return settle(walk, index, status, err);
}

typedef struct {
    sv_walk *walk;
    size_t count;
    size_t indexes[BATCH_DIRECTORIES];
    sv_listing listings[BATCH_DIRECTORIES];
} batch;

/* A directory that fails here is listed again by the caller, which deals with the failure. */
static sv_status list_directory(void *context, size_t number, sv_error *err)
{
    batch *self = context;
    const sv_walk *walk = self->walk;
    const sv_directory *directory = sv_walk_entries(walk)[self->indexes[number]].below;
    sv_status status = sv_listing_read(directory->real_path, walk->tree->listing_owner,
                                       walk->waiter, &self->listings[number], err);
    return status == SV_DENIED || status == SV_STALE || status == SV_IO ? SV_OK : status;
}

static void list_ahead(const sv_walk *walk, sv_directory *directory, size_t first,
                       size_t entry_count)
{
    size_t kept = 0;
    for (size_t i = first; i < sv_walk_count(walk); i++)
        kept += sv_walk_entries(walk)[i].below != NULL;
    if (directory->is_listed_ahead || kept < LEAST_LISTED_AHEAD || kept < entry_count / 2)
        return;
    sv_list_ahead(directory->real_path, SIZE_MAX, walk->waiter);
    for (size_t i = first; i < sv_walk_count(walk); i++)
        if (sv_walk_entries(walk)[i].below)
            sv_walk_entries(walk)[i].below->is_listed_ahead = true;
}

static sv_status expand_listed(sv_walk *walk, size_t index, const sv_listing *listing,
                               sv_error *err)
{
    if (!listing->entries)
        return sv_walk_expand(walk, index, err);
    sv_directory *directory = sv_walk_entries(walk)[index].below;
    size_t first = sv_walk_count(walk);
    SV_TRY(settle(walk, index, sv_walk_take_listing(walk, directory, listing, err), err));
    list_ahead(walk, directory, first, listing->count);
    return SV_OK;
}

static sv_status expand_all(batch *self, sv_error *err)
{
    sv_walk *walk = self->walk;
    sv_status status = SV_OK;
    for (size_t next = 0; status == SV_OK && next < sv_walk_count(walk);) {
        for (self->count = 0; self->count < BATCH_DIRECTORIES && next < sv_walk_count(walk); next++)
            if (sv_walk_entries(walk)[next].below &&
                sv_walk_entries(walk)[next].failure.status == SV_OK)
                self->indexes[self->count++] = next;
        status = sv_parallel_for(self->count, list_directory, self, walk->waiter, err);
        for (size_t i = 0; i < self->count; i++) {
            if (status == SV_OK)
                status = expand_listed(walk, self->indexes[i], &self->listings[i], err);
            sv_listing_free(&self->listings[i]);
        }
    }
    return status;
}

sv_status sv_walk_all(sv_walk *walk, sv_error *err)
{
    SV_TRY(sv_walk_start(walk, err));
    if (walk->tree->is_file)
        return SV_OK;
    batch *self = sv_alloc_zeroed(1, sizeof *self);
    if (!self)
        return sv_fail_memory(err);
    self->walk = walk;
    sv_status status = expand_all(self, err);
    sv_free(self);
    SV_TRY(status);
    sv_found *entries = sv_walk_entries(walk);
    size_t kept = 0;
    for (size_t i = 0; i < sv_walk_count(walk); i++)
        if (!entries[i].below || !entries[i].below->is_listed)
            entries[kept++] = entries[i];
    walk->list.size = kept * sizeof *entries;
    sort_from(walk, 0);
    return SV_OK;
}

void sv_walk_free(sv_walk *walk)
{
    for (size_t i = 0; i < walk->pins.size / sizeof(sv_cached *); i++)
        sv_cached_release(((sv_cached **)walk->pins.data)[i]);
    sv_buffer_free(&walk->pins);
    sv_buffer_free(&walk->list);
    sv_arena_free(&walk->arena);
}
