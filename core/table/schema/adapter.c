/* adapter.c: the adapting reader, and its evidence. */
#include "core/table/schema/adapter.h"

#include "core/table/schema/adapted_decoder.h"
#include "core/table/schema/cast.h"

static const char NOT_STORED[] = "not stored in the file";
static const char NOT_CONVERTED[] = "stored as another type";

typedef struct {
    sv_reader reader;
    sv_cached *pin;
    const sv_reader *stored;
    sv_match match;
    sv_constants constants;
} adapter;

/* The same chunk in the file's own terms. Its field is NULL if the file lacks it. */
static sv_chunk stored_chunk(const sv_chunk *chunk)
{
    const adapter *self = (const adapter *)chunk->reader;
    return (sv_chunk){self->stored, chunk->region, sv_match_field(self->match, chunk->field),
                      chunk->io};
}

static sv_field_source source_of(const sv_chunk *chunk)
{
    const adapter *self = (const adapter *)chunk->reader;
    return sv_field_source_of(self->match, self->constants, chunk->field);
}

static sv_cast cast_between(const sv_chunk *stored, const sv_chunk *chunk)
{
    return (sv_cast){&stored->field->type, &chunk->field->type};
}

static sv_status no_summaries(const char *why_not, sv_range_summaries *out)
{
    *out = (sv_range_summaries){.why_not = why_not};
    return SV_OK;
}

sv_status sv_summary_without_values(const sv_chunk *chunk, sv_arena *arena, sv_range_summaries *out,
                                    sv_error *err)
{
    sv_range_summary *range = sv_arena_alloc(arena, 1, sizeof *range);
    if (!range)
        return sv_fail_memory(err);
    *range =
        (sv_range_summary){chunk->reader->regions[chunk->region].row_count, {.may_be_null = true}};
    *out = (sv_range_summaries){.items = range, .count = 1};
    return SV_OK;
}

static sv_status convert_summaries(sv_cast cast, sv_range_summaries *ranges, sv_arena *arena,
                                   sv_error *err)
{
    if (sv_type_equal(cast.from, cast.to))
        return SV_OK;
    for (size_t i = 0; i < ranges->count; i++)
        SV_TRY(sv_cast_summary(cast, &ranges->items[i].summary, arena, err));
    return SV_OK;
}

static sv_status get_statistics(const sv_chunk *chunk, sv_arena *arena, sv_range_summaries *out,
                                sv_error *err)
{
    sv_chunk stored = stored_chunk(chunk);
    if (!stored.field) {
        /* Under a list that the file has, a missing field is not constant, but has no value. */
        sv_field_source source = source_of(chunk);
        return source.kind == SV_FROM_NOTHING && source.stored
                   ? sv_summary_without_values(chunk, arena, out, err)
                   : no_summaries(NOT_STORED, out);
    }
    SV_TRY(stored.reader->ops->statistics(&stored, arena, out, err));
    return convert_summaries(cast_between(&stored, chunk), out, arena, err);
}

static sv_status get_pages(const sv_chunk *chunk, sv_arena *arena, sv_range_summaries *out,
                           sv_error *err)
{
    sv_chunk stored = stored_chunk(chunk);
    if (!stored.field)
        return no_summaries(NOT_STORED, out);
    SV_TRY(stored.reader->ops->pages(&stored, arena, out, err));
    return convert_summaries(cast_between(&stored, chunk), out, arena, err);
}

/* A bloom filter hashes the stored form, so each value goes back to the file's own type. One that
 * has no such form cannot be in the file. */
static sv_status probe_bloom(const sv_chunk *chunk, const sv_value *values, size_t value_count,
                             sv_arena *arena, sv_range_summaries *out, sv_error *err)
{
    sv_chunk stored = stored_chunk(chunk);
    if (!stored.field)
        return no_summaries(NOT_STORED, out);
    sv_cast cast = cast_between(&stored, chunk);
    if (sv_type_equal(cast.from, cast.to))
        return stored.reader->ops->bloom(&stored, values, value_count, arena, out, err);
    if (!sv_cast_is_reversible(cast))
        return no_summaries(NOT_CONVERTED, out);
    sv_value *probes = sv_alloc_array(value_count, sizeof *probes);
    if (!probes)
        return sv_fail_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < value_count; i++)
        count += sv_cast_reverse(cast, &values[i], &probes[count]);
    sv_status status = count ? stored.reader->ops->bloom(&stored, probes, count, arena, out, err)
                             : sv_summary_without_values(chunk, arena, out, err);
    sv_free(probes);
    return status;
}

/* A converted dictionary has an id of its own even if no value changes: what is remembered about an
 * id, such as its entries as text, depends on the type. */
typedef struct {
    sv_dictionary dictionary;
    sv_buffer values;
    sv_cached *stored_pin; /* if the values are the stored ones, or point to their bytes */
} converted_dictionary;

typedef struct {
    sv_cast cast;
    sv_full_dictionary stored;
} dictionary_request;

static void destroy_dictionary(void *value)
{
    converted_dictionary *converted = value;
    sv_buffer_free(&converted->values);
    sv_cached_release(converted->stored_pin);
    sv_free(converted);
}

static sv_status convert_dictionary(void *context, void **value, sv_error *err)
{
    const dictionary_request *request = context;
    const sv_dictionary *stored = request->stored.dictionary;
    converted_dictionary *converted = sv_alloc_zeroed(1, sizeof *converted);
    if (!converted)
        return sv_fail_memory(err);
    converted->dictionary = (sv_dictionary){sv_unique_id(), stored->length, stored->values};
    sv_status status = SV_OK;
    bool is_free = sv_cast_is_free(request->cast);
    if (request->stored.pin && (is_free || sv_type_storage(request->cast.from) == SV_STORAGE_BYTES))
        converted->stored_pin = sv_cached_retain(request->stored.pin);
    if (!is_free) {
        status = sv_cast_values(request->cast, stored->values, NULL, stored->length,
                                &converted->values, err);
        converted->dictionary.values = converted->values.data;
    }
    if (status == SV_OK)
        *value = converted;
    else
        destroy_dictionary(converted);
    return status;
}

static sv_status get_dictionary(const sv_chunk *chunk, sv_full_dictionary *out, sv_error *err)
{
    static const sv_cache_kind kind = {.destroy = destroy_dictionary};
    sv_chunk stored = stored_chunk(chunk);
    *out = (sv_full_dictionary){.why_not = NOT_STORED};
    if (!stored.field)
        return SV_OK;
    SV_TRY(stored.reader->ops->dictionary(&stored, out, err));
    dictionary_request request = {cast_between(&stored, chunk), *out};
    const sv_type *to = request.cast.to;
    if (!out->dictionary || sv_type_equal(request.cast.from, to))
        return SV_OK;
    sv_cache_key key = {.kind = &kind, .owner = out->dictionary->id, .part = {sv_type_hash(to, 0)}};
    sv_cached *pin = NULL;
    sv_status status = sv_cache_get(&key, convert_dictionary, &request, &pin, err);
    sv_cached_release(request.stored.pin);
    *out = (sv_full_dictionary){.why_not = NOT_CONVERTED};
    if (status == SV_OK)
        *out = (sv_full_dictionary){.dictionary = sv_cached_value(pin), .pin = pin};
    return status == SV_CORRUPT ? SV_OK : status; /* the entry that would change may be unused */
}

static sv_status describe_chunk(const sv_chunk *chunk, sv_chunk_info *out, sv_error *err)
{
    sv_chunk stored = stored_chunk(chunk);
    if (stored.field)
        return stored.reader->ops->describe(&stored, out, err);
    *out = (sv_chunk_info){.codec = ""};
    return SV_OK;
}

static sv_status locate(const sv_chunk *chunk, const sv_row_hint *hint, sv_buffer *extents,
                        sv_error *err)
{
    sv_chunk stored = stored_chunk(chunk);
    if (!stored.field)
        stored.field = source_of(chunk).stored;
    return stored.field ? stored.reader->ops->locate(&stored, hint, extents, err) : SV_OK;
}

static sv_status open_decoder(const sv_chunk *chunk, const sv_row_hint *hint, sv_decoder **out,
                              sv_error *err)
{
    const adapter *self = (const adapter *)chunk->reader;
    SV_TRY(sv_field_check_readable(chunk->field, err));
    sv_chunk in_file = {self->stored, chunk->region, chunk->field, chunk->io};
    return sv_adapted_decoder_open(self->match, self->constants, &in_file, hint, out, err);
}

static void close_adapter(sv_reader *reader)
{
    adapter *self = (adapter *)reader;
    sv_cached_release(self->pin);
    sv_free(self);
}

sv_status sv_adapter_open(const sv_reader *stored, sv_cached *pin, const sv_schema *schema,
                          sv_constants constants, sv_reader **out, sv_error *err)
{
    static const sv_reader_ops ops = {.statistics = get_statistics,
                                      .pages = get_pages,
                                      .bloom = probe_bloom,
                                      .dictionary = get_dictionary,
                                      .describe = describe_chunk,
                                      .locate = locate,
                                      .open_decoder = open_decoder,
                                      .close = close_adapter};
    adapter *self = sv_alloc(sizeof *self);
    if (!self) {
        sv_cached_release(pin);
        return sv_fail_memory(err);
    }
    *self = (adapter){*stored, pin, stored, {schema, stored->schema}, constants};
    self->reader.ops = &ops;
    self->reader.schema = schema;
    *out = &self->reader;
    return SV_OK;
}
