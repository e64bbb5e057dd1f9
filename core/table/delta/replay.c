/* replay.c: log files are read in parallel, each into a digest of its keys. Those are then taken
 * newest first, and an add is live unless a newer action had its key. */
#include "core/table/delta/replay.h"

#include "core/base/pool.h"
#include "core/table/delta/checkpoint.h"

typedef struct {
    const sv_log_file *log_file;
    const sv_sidecar *sidecar; /* if set, this is to be read, and log_file is its checkpoint */
    sv_file *file;
    bool is_one_part; /* of a file that an earlier digest stands for */
    uint64_t position;
    sv_buffer positions; /* of the parts that are left to digests of their own */
    sv_arena arena;
    sv_buffer parts;    /* of sv_live_part, with all of their adds */
    sv_buffer removals; /* of sv_file_key */
    const sv_sidecar *sidecars;
    sv_json protocol, metadata;
    size_t key_count;
} digest;

typedef struct {
    sv_delta_snapshot *delta;
    const sv_waiter *waiter;
    sv_buffer digests;
    size_t first_unread;
    sv_file_key *seen; /* a hash table */
    size_t slot_count;
} replay;

static digest *digest_at(const replay *self, size_t index)
{
    return (digest *)self->digests.data + index;
}

static size_t digest_count(const replay *self)
{
    return self->digests.size / sizeof(digest);
}

static void clear_digest(digest *one)
{
    sv_arena_free(&one->arena);
    sv_buffer_free(&one->parts);
    sv_buffer_free(&one->removals);
    sv_buffer_free(&one->positions);
    one->sidecars = NULL;
    one->protocol = one->metadata = (sv_json){0};
    one->key_count = 0;
}

static sv_status digest_adds(digest *one, const sv_part *part, uint64_t position, sv_error *err)
{
    size_t count = sv_part_entry_count(part);
    sv_live_file *adds = sv_arena_alloc(&one->arena, count, sizeof *adds);
    if (!adds)
        return sv_fail_memory(err);
    for (uint32_t i = 0; i < count; i++) {
        const sv_lake_entry *entry = sv_part_entry(part, i);
        int64_t deleted = entry->deletes ? (int64_t)entry->deletes->cardinality : 0;
        adds[i] = (sv_live_file){sv_file_key_of(entry), entry->size_bytes,
                                 entry->row_count < 0 ? -1 : entry->row_count - deleted, i};
    }
    one->key_count += count;
    sv_live_part kept = {
        one->file, position, adds, count, one->log_file->version, one->log_file->listed.name};
    return sv_buffer_append(&one->parts, &kept, sizeof kept, err);
}

static sv_status keep_action(sv_json action, sv_arena *arena, sv_json *to, sv_error *err)
{
    if (action.size == 0)
        return SV_OK;
    *to = action;
    return sv_bytes_keep(to, arena, err);
}

static sv_status digest_part(digest *one, const sv_actions *actions, uint64_t position,
                             sv_error *err)
{
    SV_TRY(digest_adds(one, &actions->part, position, err));
    SV_TRY(keep_action(actions->protocol, &one->arena, &one->protocol, err));
    SV_TRY(keep_action(actions->metadata, &one->arena, &one->metadata, err));
    if (one->log_file->kind != SV_LOG_CHECKPOINT) {
        for (const sv_removal *gone = actions->removals; gone; gone = gone->next, one->key_count++)
            SV_TRY(sv_buffer_append(&one->removals, &gone->key, sizeof gone->key, err));
        return SV_OK;
    }
    for (const sv_sidecar *sidecar = actions->sidecars; sidecar; sidecar = sidecar->next) {
        sv_sidecar copy = {sv_arena_printf(&one->arena, "%s", sidecar->location), one->sidecars};
        if (!copy.location || !(one->sidecars = sv_arena_copy(&one->arena, &copy, sizeof copy)))
            return sv_fail_memory(err);
    }
    return SV_OK;
}

static sv_status open_digest(const replay *self, digest *one, sv_error *err)
{
    const sv_listed_file *listed = one->sidecar ? NULL : &one->log_file->listed;
    return sv_lake_open_file(&self->delta->lake, listed ? listed->location : one->sidecar->location,
                             (sv_file_hint){.listed = listed}, self->waiter, &one->file, err);
}

static sv_status read_digest(void *context, size_t index, sv_error *err)
{
    const replay *self = context;
    const sv_lake *lake = &self->delta->lake;
    size_t count = digest_count(self) - self->first_unread;
    for (size_t ahead = index; ahead < sv_lake_prefetch_end(lake, index, count); ahead++) {
        const sv_listed_file *listed =
            &digest_at(self, self->first_unread + ahead)->log_file->listed;
        if (self->first_unread == 0) /* else these are parts, or sidecars, which were not listed */
            sv_lake_prefetch(lake, listed->location, (sv_file_hint){.listed = listed},
                             self->waiter);
    }
    digest *one = digest_at(self, self->first_unread + index);
    clear_digest(one); /* a task that ran out of memory is run again */
    if (!one->file)
        SV_TRY(open_digest(self, one, err));
    sv_part_source source = {lake, one->file, one->position, self->waiter};
    if (one->log_file->kind == SV_LOG_CHECKPOINT && !one->is_one_part)
        SV_TRY(sv_checkpoint_list_parts(&source, &one->positions, err));
    if (one->positions.size)
        return SV_OK;
    do {
        sv_cached *pin = NULL;
        SV_TRY(sv_actions_pin(&source, &pin, err));
        const sv_actions *actions = sv_cached_value(pin);
        sv_status status = digest_part(one, actions, source.position, err);
        source.position = actions->part.next_position;
        sv_cached_release(pin);
        SV_TRY(status);
    } while (source.position && !one->is_one_part);
    return SV_OK;
}

/* Queues a digest for each part and each sidecar that a checkpoint has turned out to have. `one` is
 * a copy, since appending moves the digests. */
static sv_status queue_parts_and_sidecars(replay *self, digest one, sv_error *err)
{
    for (size_t i = 0; i < one.positions.size / sizeof(uint64_t); i++) {
        digest part = {.log_file = one.log_file,
                       .sidecar = one.sidecar,
                       .file = one.file,
                       .is_one_part = true,
                       .position = ((const uint64_t *)one.positions.data)[i]};
        SV_TRY(sv_buffer_append(&self->digests, &part, sizeof part, err));
        sv_file_retain(one.file);
    }
    for (const sv_sidecar *next = one.sidecar ? NULL : one.sidecars; next; next = next->next)
        SV_TRY(sv_buffer_append(&self->digests,
                                &(digest){.log_file = one.log_file, .sidecar = next},
                                sizeof(digest), err));
    return SV_OK;
}

/* Leaves the digests of the given files first, in their order, and then those of the checkpoint's
 * parts and sidecars. */
static sv_status read_digests(replay *self, const sv_log_file *const *files, size_t count,
                              sv_error *err)
{
    for (size_t i = 0; i < count; i++)
        SV_TRY(
            sv_buffer_append(&self->digests, &(digest){.log_file = files[i]}, sizeof(digest), err));
    for (size_t end; (end = digest_count(self)) > self->first_unread;) {
        SV_TRY(sv_parallel_for(end - self->first_unread, read_digest, self, self->waiter, err));
        while (self->first_unread < end)
            SV_TRY(queue_parts_and_sidecars(self, *digest_at(self, self->first_unread++), err));
    }
    return SV_OK;
}

static sv_status make_key_table(replay *self, sv_error *err)
{
    size_t key_count = 0;
    for (size_t i = 0; i < digest_count(self); i++)
        key_count += digest_at(self, i)->key_count;
    self->slot_count = key_count + key_count / 2 + 1;
    self->seen = sv_alloc_zeroed(self->slot_count, sizeof *self->seen);
    return self->seen ? SV_OK : sv_fail_memory(err);
}

/* The slot that holds the key, or else a free one. */
static sv_file_key *find_slot(const replay *self, sv_file_key key)
{
    for (size_t at = key.high % self->slot_count;; at = at + 1 < self->slot_count ? at + 1 : 0) {
        sv_file_key *slot = &self->seen[at];
        if (slot->low == 0 || (slot->low == key.low && slot->high == key.high))
            return slot;
    }
}

static void count_file(sv_snapshot *totals, const sv_live_file *file)
{
    totals->file_count++;
    totals->size_bytes += file->size_bytes;
    if (file->live_rows < 0 ||
        __builtin_add_overflow(totals->row_count, (uint64_t)file->live_rows, &totals->row_count))
        totals->has_totals = false;
}

/* Adds the part to the snapshot, with those of its files that no newer action has named. The keys
 * of an earlier snapshot are distinct already, and have no room in the table. */
static sv_status keep_live(replay *self, sv_live_part part, bool is_new, sv_error *err)
{
    sv_snapshot *snapshot = &self->delta->lake.public;
    sv_live_file *live = NULL;
    size_t count = 0;
    for (size_t i = part.live_count; i-- > 0;) {
        sv_file_key *slot = find_slot(self, part.live[i].key);
        if (slot->low != 0)
            continue;
        if (is_new)
            *slot = part.live[i].key;
        if (!live && !(live = sv_arena_alloc(&snapshot->arena, i + 1, sizeof *live)))
            return sv_fail_memory(err);
        count_file(snapshot, &part.live[i]);
        live[count++] = part.live[i];
    }
    if (count == 0)
        return SV_OK;
    part.live = live;
    part.live_count = count;
    if (!(part.log_name = sv_arena_copy(&snapshot->arena, part.log_name, strlen(part.log_name))))
        return sv_fail_memory(err);
    SV_TRY(sv_buffer_append(&self->delta->parts, &part, sizeof part, err));
    sv_file_retain(part.file);
    self->delta->lake.list_count++;
    return SV_OK;
}

static sv_status keep_newest_actions(sv_delta_snapshot *delta, sv_json protocol, sv_json metadata,
                                     sv_error *err)
{
    sv_arena *arena = &delta->lake.public.arena;
    if (delta->protocol.size == 0)
        SV_TRY(keep_action(protocol, arena, &delta->protocol, err));
    return delta->metadata.size ? SV_OK : keep_action(metadata, arena, &delta->metadata, err);
}

static void apply_removals(replay *self, const digest *one)
{
    for (size_t i = 0; i < one->removals.size / sizeof(sv_file_key); i++) {
        sv_file_key key = ((const sv_file_key *)one->removals.data)[i];
        *find_slot(self, key) = key;
    }
}

static size_t count_live(const replay *self, const digest *one)
{
    const sv_live_part *parts = (const sv_live_part *)one->parts.data;
    size_t count = 0;
    for (size_t part = 0; part < one->parts.size / sizeof *parts; part++)
        for (size_t i = 0; i < parts[part].live_count; i++)
            count += find_slot(self, parts[part].live[i].key)->low == 0;
    return count;
}

/* Nothing tells which of two actions in a compacted file is the newer, so it must have only one. */
static sv_status check_compacted(replay *self, const digest *one, sv_error *err)
{
    size_t count = count_live(self, one);
    apply_removals(self, one);
    if (count_live(self, one) == count)
        return SV_OK;
    return sv_fail(err, SV_CORRUPT, "%s both adds and removes a file",
                   one->log_file->listed.location);
}

/* Adds come before removals, so that a commit which has both for one key leaves the file live. */
static sv_status apply_digest(replay *self, const digest *one, sv_error *err)
{
    if (one->log_file->kind == SV_LOG_COMPACTED)
        SV_TRY(check_compacted(self, one, err));
    for (size_t i = one->parts.size / sizeof(sv_live_part); i-- > 0;)
        SV_TRY(keep_live(self, ((const sv_live_part *)one->parts.data)[i], true, err));
    apply_removals(self, one);
    return keep_newest_actions(self->delta, one->protocol, one->metadata, err);
}

static sv_status apply_all(replay *self, const sv_delta_snapshot *previous, size_t log_file_count,
                           sv_error *err)
{
    sv_delta_snapshot *delta = self->delta;
    const digest *newest = digest_at(self, log_file_count - 1);
    delta->newest = sv_file_retain(newest->file);
    if (!(delta->newest_name =
              sv_arena_printf(&delta->lake.public.arena, "%s", newest->log_file->listed.name)))
        return sv_fail_memory(err);
    delta->lake.public.has_totals = true;
    SV_TRY(make_key_table(self, err));
    for (size_t i = log_file_count; i-- > 0;)
        SV_TRY(apply_digest(self, digest_at(self, i), err));
    for (size_t i = log_file_count; i < digest_count(self); i++)
        SV_TRY(apply_digest(self, digest_at(self, i), err));
    if (!previous)
        return SV_OK;
    for (size_t i = 0; i < previous->lake.list_count; i++)
        SV_TRY(keep_live(self, *sv_delta_part(previous, i), false, err));
    return keep_newest_actions(delta, previous->protocol, previous->metadata, err);
}

sv_status sv_delta_replay(sv_delta_snapshot *delta, const sv_delta_snapshot *previous,
                          const sv_log_file *const *files, size_t count, const sv_waiter *waiter,
                          sv_error *err)
{
    replay self = {.delta = delta, .waiter = waiter};
    sv_status status = read_digests(&self, files, count, err);
    if (status == SV_OK)
        status = apply_all(&self, previous, count, err);
    for (size_t i = 0; i < digest_count(&self); i++) {
        clear_digest(digest_at(&self, i));
        sv_file_release(digest_at(&self, i)->file);
    }
    sv_buffer_free(&self.digests);
    sv_free(self.seen);
    return status;
}
