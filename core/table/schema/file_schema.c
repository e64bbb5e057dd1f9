/* file_schema.c: the distinct schemas among a table's files. */
#include "core/table/schema/file_schema.h"

#include <xxhash.h>

typedef struct {
    sv_file_schema *file_schema;
    uint32_t older; /* the number plus one of the next member in its bucket, or 0 */
} member;

static const member *member_at(const sv_file_schema_set *set, size_t number)
{
    return (const member *)set->members.data + number;
}

size_t sv_file_schema_set_count(const sv_file_schema_set *set)
{
    return set->members.size / sizeof(member);
}

sv_file_schema *sv_file_schema_set_get(const sv_file_schema_set *set, size_t number)
{
    return member_at(set, number)->file_schema;
}

const sv_schema *sv_file_schema_retain(const sv_schema *copy)
{
    ((sv_file_schema *)copy)->references++;
    return copy;
}

void sv_file_schema_release(const sv_schema *copy)
{
    sv_file_schema *file_schema = (sv_file_schema *)copy;
    if (--file_schema->references > 0)
        return;
    sv_schema_free(&file_schema->schema);
    sv_free(file_schema);
}

static sv_status add(sv_file_schema_set *set, sv_file_schema *file_schema, sv_error *err)
{
    uint32_t *bucket = &set->buckets[file_schema->hash % SV_FILE_SCHEMA_BUCKETS];
    SV_TRY(sv_buffer_append(&set->members, &(member){file_schema, *bucket}, sizeof(member), err));
    file_schema->references++;
    *bucket = (uint32_t)sv_file_schema_set_count(set);
    return SV_OK;
}

static uint64_t hash_schema(const sv_schema *schema)
{
    uint64_t hash = 0;
    for (size_t id = 1; id < schema->field_count; id++) {
        const sv_field *field = schema->fields[id];
        hash = XXH3_64bits_withSeed(field->name, strlen(field->name), hash + field->type.kind);
    }
    return hash;
}

/* Gives the count if the set has no such schema. */
static uint32_t find(const sv_file_schema_set *set, const sv_schema *schema, uint64_t hash)
{
    for (uint32_t at = set->buckets[hash % SV_FILE_SCHEMA_BUCKETS]; at;
         at = member_at(set, at - 1)->older) {
        const sv_file_schema *known = sv_file_schema_set_get(set, at - 1);
        if (&known->schema == schema ||
            (known->hash == hash && sv_field_equal(&known->schema.root, &schema->root)))
            return at - 1;
    }
    return (uint32_t)sv_file_schema_set_count(set);
}

static sv_status add_copy(sv_file_schema_set *set, const sv_schema *schema, uint64_t hash,
                          sv_error *err)
{
    sv_file_schema *copy = sv_alloc(sizeof *copy);
    if (!copy)
        return sv_fail_memory(err);
    *copy = (sv_file_schema){.hash = hash, .references = 1};
    sv_status status = sv_field_copy(&schema->root, &copy->schema.arena, &copy->schema.root, err);
    if (status == SV_OK)
        status = sv_schema_finish(&copy->schema, err);
    if (status == SV_OK)
        status = add(set, copy, err);
    sv_file_schema_release(&copy->schema);
    return status;
}

sv_status sv_file_schema_set_intern(sv_file_schema_set *set, const sv_schema *schema,
                                    const sv_schema **out, sv_error *err)
{
    uint64_t hash = hash_schema(schema);
    sv_lock(&set->lock);
    uint32_t number = find(set, schema, hash);
    sv_status status =
        number < sv_file_schema_set_count(set) ? SV_OK : add_copy(set, schema, hash, err);
    if (status == SV_OK)
        *out = &sv_file_schema_set_get(set, number)->schema;
    sv_unlock(&set->lock);
    return status;
}

sv_status sv_file_schema_set_share(sv_file_schema_set *set, const sv_schema *copy, uint32_t *number,
                                   sv_error *err)
{
    sv_file_schema *shared = (sv_file_schema *)copy;
    *number = find(set, copy, shared->hash);
    return *number < sv_file_schema_set_count(set) ? SV_OK : add(set, shared, err);
}

void sv_file_schema_set_free(sv_file_schema_set *set)
{
    for (size_t i = 0; i < sv_file_schema_set_count(set); i++)
        sv_file_schema_release(&sv_file_schema_set_get(set, i)->schema);
    sv_buffer_free(&set->members);
}
