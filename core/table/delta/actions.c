#include "core/table/delta/actions.h"

#include <inttypes.h>
#include <xxhash.h>

#include "core/base/percent.h"
#include "core/column/value_text.h"
#include "core/io/read.h"
#include "core/table/delta/log_files.h"

enum { UUID_Z85_CHARACTERS = 20 };

sv_file_key sv_file_key_of(const sv_lake_entry *entry)
{
    const sv_delete_details *vector = entry->deletes;
    uint64_t seed = 0;
    if (vector) {
        sv_bytes place = vector->path ? sv_bytes_of(vector->path) : vector->content;
        seed = XXH3_64bits_withSeed(place.data, place.size, vector->offset);
    }
    XXH128_hash_t hash = XXH3_128bits_withSeed(entry->path, strlen(entry->path), seed);
    return (sv_file_key){hash.low64 | 1, hash.high64}; /* never zero, which marks a free slot */
}

/* Gives a file one location, whether the log names it by a relative or an absolute URI. */
static sv_status locate(const sv_lake *lake, sv_bytes uri, sv_arena *scratch, const char **out,
                        sv_error *err)
{
    sv_bytes decoded = uri;
    SV_TRY(uri.size && memchr(uri.data, '%', uri.size)
               ? sv_percent_decode(uri, scratch, &decoded, err)
               : sv_bytes_keep(&decoded, scratch, err));
    if (decoded.size == 0 || memchr(decoded.data, 0, decoded.size))
        return sv_fail(err, SV_CORRUPT, "an action has no valid path");
    const char *path = sv_location_normalise((const char *)decoded.data, scratch);
    if (!path)
        return sv_fail_memory(err);
    const char *below = sv_path_below(path, lake->directory);
    *out = below && !sv_location_is_absolute(below) ? below : path;
    return SV_OK;
}

/* Five characters stand for four bytes. Spark pads the last four with zeros; delta-rs instead
 * starts the last five with a "#" for each missing byte, which no full group can start with. */
static sv_status decode_z85(sv_bytes text, sv_arena *scratch, sv_bytes *out, sv_error *err)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                 ".-:+=^!/*?&<>()[]{}@%$#";
    uint8_t *bytes = sv_arena_alloc(scratch, text.size / 5, 4);
    if (!bytes)
        return sv_fail_memory(err);
    *out = (sv_bytes){bytes, 0};
    bool is_valid = text.size % 5 == 0;
    for (size_t start = 0; is_valid && start < text.size; start += 5) {
        size_t missing = 0;
        while (start + 5 == text.size && missing < 3 && text.data[start + missing] == '#')
            missing++;
        uint64_t number = 0;
        for (size_t i = missing; is_valid && i < 5; i++) {
            const char *digit = memchr(digits, text.data[start + i], sizeof digits - 1);
            is_valid = digit != NULL;
            number = number * 85 + (digit ? (uint64_t)(digit - digits) : 0);
        }
        is_valid &= number <= UINT32_MAX >> 8 * missing;
        sv_store_u32(bytes + out->size, __builtin_bswap32((uint32_t)(number << 8 * missing)));
        out->size += 4 - missing;
    }
    return is_valid ? SV_OK : sv_fail(err, SV_CORRUPT, "a deletion vector is not valid Z85");
}

/* The text is a directory, which may be empty, and then the UUID in the file's name. */
static sv_status locate_by_uuid(sv_bytes text, sv_arena *scratch, const char **out, sv_error *err)
{
    if (text.size < UUID_Z85_CHARACTERS || text.size > PATH_MAX || memchr(text.data, 0, text.size))
        return sv_fail(err, SV_CORRUPT, "a deletion vector has no valid UUID");
    size_t prefix = text.size - UUID_Z85_CHARACTERS;
    sv_value uuid;
    SV_TRY(
        decode_z85((sv_bytes){text.data + prefix, UUID_Z85_CHARACTERS}, scratch, &uuid.bytes, err));
    if (uuid.bytes.size != SV_UUID_BYTES)
        return sv_fail(err, SV_CORRUPT, "a deletion vector has no valid UUID");
    uint8_t name[SV_SCALAR_TEXT_BYTES];
    *sv_put_scalar(name, &(sv_type){.kind = SV_KIND_UUID}, &uuid, &(sv_value_style){0}) = '\0';
    *out = sv_arena_printf(scratch, "%.*s%sdeletion_vector_%s.bin", (int)prefix,
                           (const char *)text.data, prefix ? "/" : "", (const char *)name);
    return *out ? SV_OK : sv_fail_memory(err);
}

static sv_status read_vector(const sv_lake *lake, sv_json vector, sv_arena *scratch,
                             sv_delete_details *out, sv_error *err)
{
    enum { TYPE, PLACE, OFFSET, SIZE, CARDINALITY, COUNT };
    static const char *const names[] = {"storageType", "pathOrInlineDv", "offset", "sizeInBytes",
                                        "cardinality"};
    sv_json members[COUNT];
    sv_json_get_all(vector, names, COUNT, members);
    int64_t offset = sv_json_integer_or(members[OFFSET], 0);
    int64_t size = sv_json_integer_or(members[SIZE], -1);
    int64_t cardinality = sv_json_integer_or(members[CARDINALITY], -1);
    if (offset < 0 || size < 0 || cardinality < 0 || !sv_json_is_string(members[PLACE]))
        return sv_fail(err, SV_CORRUPT, "a deletion vector's description is incomplete");
    *out = (sv_delete_details){.kind = SV_DELETES_VECTOR,
                               .offset = (uint64_t)offset,
                               .size_bytes = (uint64_t)size,
                               .cardinality = (uint64_t)cardinality};
    sv_bytes place;
    SV_TRY(sv_json_text(members[PLACE], scratch, &place, err));
    if (sv_json_equals(members[TYPE], "u"))
        return locate_by_uuid(place, scratch, &out->path, err);
    if (sv_json_equals(members[TYPE], "p"))
        return locate(lake, place, scratch, &out->path, err);
    if (!sv_json_equals(members[TYPE], "i"))
        return sv_fail(err, SV_UNSUPPORTED, "a deletion vector has an unknown storage type");
    SV_TRY(decode_z85(place, scratch, &out->content, err));
    out->content.size = SV_MIN(out->content.size, out->size_bytes); /* Z85 pads it */
    return SV_OK;
}

/* Fills in what the key is made of. */
static sv_status identify(const sv_lake *lake, const sv_add_action *action, sv_arena *scratch,
                          sv_lake_entry *out, sv_error *err)
{
    SV_TRY(locate(lake, action->path, scratch, &out->path, err));
    if (!sv_json_is_set(action->vector))
        return SV_OK;
    sv_delete_details *vector = sv_arena_alloc(scratch, 1, sizeof *vector);
    out->deletes = vector;
    return vector ? read_vector(lake, action->vector, scratch, vector, err) : sv_fail_memory(err);
}

sv_status sv_actions_add(sv_actions *actions, const sv_lake *lake, const sv_add_action *add,
                         sv_arena *scratch, sv_error *err)
{
    sv_lake_entry entry = {.partition = add->partition_values,
                           .size_bytes = (uint64_t)SV_MAX(add->size_bytes, 0)};
    SV_TRY(identify(lake, add, scratch, &entry, err));
    /* Statistics are optional, so broken ones, such as with a bare NaN, only count as missing. */
    if (add->statistics.size && sv_json_parse(add->statistics, &entry.statistics, err) != SV_OK)
        entry.statistics = (sv_json){0};
    entry.row_count = sv_json_integer_or(sv_json_get(entry.statistics, "numRecords"), -1);
    SV_TRY(sv_lake_entry_keep(&entry, &actions->part.arena, err));
    return sv_buffer_append(&actions->part.entries, &entry, sizeof entry, err);
}

static sv_status read_file_action(sv_json action, sv_arena *scratch, sv_add_action *out,
                                  sv_error *err)
{
    enum { PATH, SIZE, PARTITION, VECTOR, STATISTICS, COUNT };
    static const char *const names[] = {"path", "size", "partitionValues", "deletionVector",
                                        "stats"};
    sv_json members[COUNT];
    sv_json_get_all(action, names, COUNT, members);
    *out = (sv_add_action){.size_bytes = sv_json_integer_or(members[SIZE], 0),
                           .partition_values = members[PARTITION],
                           .vector = members[VECTOR]};
    if (!sv_json_is_string(members[PATH]))
        return sv_fail(err, SV_CORRUPT, "an action has no valid path");
    SV_TRY(sv_json_text(members[PATH], scratch, &out->path, err));
    return sv_json_text(members[STATISTICS], scratch, &out->statistics, err);
}

static sv_status add_removal(sv_actions *actions, const sv_lake *lake, const sv_add_action *action,
                             sv_arena *scratch, sv_error *err)
{
    sv_lake_entry entry = {0};
    SV_TRY(identify(lake, action, scratch, &entry, err));
    sv_removal removal = {sv_file_key_of(&entry), actions->removals};
    actions->removals = sv_arena_copy(&actions->part.arena, &removal, sizeof removal);
    return actions->removals ? SV_OK : sv_fail_memory(err);
}

static sv_status add_sidecar(sv_actions *actions, const sv_lake *lake, const sv_add_action *action,
                             sv_arena *scratch, sv_error *err)
{
    const char *path = NULL;
    SV_TRY(locate(lake, action->path, scratch, &path, err));
    /* The protocol puts every sidecar in this one directory, whatever else its path says. */
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    sv_arena *arena = &actions->part.arena;
    sv_sidecar sidecar = {sv_arena_printf(arena, SV_DELTA_LOG "/_sidecars/%s", name),
                          actions->sidecars};
    actions->sidecars = sv_arena_copy(arena, &sidecar, sizeof sidecar);
    return sidecar.location && actions->sidecars ? SV_OK : sv_fail_memory(err);
}

static sv_status take_commit_info(sv_actions *actions, sv_json info, sv_error *err)
{
    sv_json operation = sv_json_get(info, "operation");
    actions->has_commit_info = true;
    actions->in_commit_time_ms = sv_json_integer_or(sv_json_get(info, "inCommitTimestamp"), 0);
    return sv_json_is_string(operation)
               ? sv_json_text(operation, &actions->part.arena, &actions->operation, err)
               : SV_OK;
}

sv_status sv_actions_take(sv_actions *actions, const sv_lake *lake, sv_json name, sv_json action,
                          sv_error *err)
{
    if (!sv_json_is_set(action))
        return SV_OK;
    if (sv_json_equals(name, "commitInfo"))
        return take_commit_info(actions, action, err);
    sv_json *whole = sv_json_equals(name, "protocol")   ? &actions->protocol
                     : sv_json_equals(name, "metaData") ? &actions->metadata
                                                        : NULL;
    if (whole) {
        *whole = action;
        return sv_bytes_keep(whole, &actions->part.arena, err);
    }
    sv_status (*take)(sv_actions *, const sv_lake *, const sv_add_action *, sv_arena *,
                      sv_error *) = sv_json_equals(name, "add")       ? sv_actions_add
                                    : sv_json_equals(name, "remove")  ? add_removal
                                    : sv_json_equals(name, "sidecar") ? add_sidecar
                                                                      : NULL;
    if (!take)
        return SV_OK;
    sv_arena scratch = {0};
    sv_add_action members;
    sv_status status = read_file_action(action, &scratch, &members, err);
    if (status == SV_OK)
        status = take(actions, lake, &members, &scratch, err);
    sv_arena_free(&scratch);
    return status;
}

static sv_status parse_line(sv_actions *actions, const sv_lake *lake, sv_bytes line, sv_error *err)
{
    if (line.size == 0 || (line.size == 1 && *line.data == '\r'))
        return SV_OK;
    sv_json members;
    SV_TRY(sv_json_parse(line, &members, err));
    if (!sv_json_is_object(members))
        return sv_fail(err, SV_CORRUPT, "it is not an action");
    for (sv_json name, action; sv_json_next_member(&members, &name, &action);)
        SV_TRY(sv_actions_take(actions, lake, name, action, err));
    return SV_OK;
}

/* Reads about SV_PART_BYTES, but at least one line, and only whole ones. */
static sv_status read_lines(const sv_part_source *source, sv_buffer *to, sv_error *err)
{
    uint64_t left_bytes = source->file->size_bytes - source->position;
    sv_io io = {.waiter = source->waiter};
    for (size_t have = 0; have < SV_MAX_ACTION_BYTES; have = to->size) {
        size_t more = SV_MIN(SV_MAX(have, SV_PART_BYTES), left_bytes - have);
        SV_TRY(sv_buffer_resize(to, have + more, 1, err));
        SV_TRY(
            sv_file_read(source->file, source->position + have, more, to->data + have, &io, err));
        if (to->size == left_bytes)
            return SV_OK;
        const uint8_t *line_end = memrchr(to->data + have, '\n', more);
        if (line_end) {
            to->size = (size_t)(line_end + 1 - to->data);
            return SV_OK;
        }
    }
    return sv_fail(err, SV_TOO_BIG, "an action is longer than the limit of %zu MiB",
                   SV_MAX_ACTION_BYTES / SV_MIB);
}

sv_status sv_actions_parse_json(const sv_part_source *source, sv_part *out, sv_error *err)
{
    if (source->file->size_bytes == 0)
        return sv_fail(err, SV_CORRUPT, "the file is empty");
    sv_buffer text = {0};
    sv_status status = read_lines(source, &text, err);
    for (size_t at = 0; status == SV_OK && at < text.size;) {
        const uint8_t *start = text.data + at, *end = memchr(start, '\n', text.size - at);
        sv_bytes line = {start, end ? (size_t)(end - start) : text.size - at};
        if ((status = parse_line((sv_actions *)out, source->lake, line, err)) != SV_OK)
            sv_error_prefix(err, "the line at byte %" PRIu64, source->position + at);
        at += line.size + 1;
    }
    if (source->position + text.size < source->file->size_bytes)
        out->next_position = source->position + text.size;
    sv_buffer_free(&text);
    return status;
}
