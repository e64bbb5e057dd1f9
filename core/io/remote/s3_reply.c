#include "core/io/remote/s3_reply.h"

#include <ctype.h>
#include <expat.h>

#include "core/base/percent.h"
#include "core/io/library.h"

#define EXPAT_FUNCTIONS(each)                                                                      \
    each(XML_ParserCreate) each(XML_ParserFree) each(XML_SetUserData) each(XML_SetElementHandler)  \
        each(XML_SetCharacterDataHandler) each(XML_SetStartDoctypeDeclHandler) each(XML_Parse)     \
            each(XML_StopParser)

SV_LAZY_LIBRARY(expat, "libexpat.so.1", EXPAT_FUNCTIONS, .package = "libexpat1");

/* Called at the end of each element, with its path from the root, such as "/Error/Code". */
typedef sv_status (*element_visitor)(void *context, const char *path, const char *text,
                                     sv_error *err);

typedef struct {
    XML_Parser parser;
    element_visitor visit;
    void *context;
    char path[256];
    sv_buffer text;
    sv_status status;
    sv_error *err;
} xml_walk;

static sv_status fail_reply(sv_error *err, const char *what)
{
    return sv_fail(err, SV_IO, "the server's reply is no S3 listing: %s", what);
}

/* Expat may call a few more handlers after it is stopped. */
static void stop_on_failure(xml_walk *walk, sv_status status)
{
    walk->status = status;
    if (status != SV_OK)
        expat.XML_StopParser(walk->parser, XML_FALSE);
}

static void start_element(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    xml_walk *walk = context;
    size_t used = strlen(walk->path);
    walk->text.size = 0;
    if (walk->status != SV_OK)
        return;
    if (used + strlen(name) + 2 > sizeof walk->path)
        stop_on_failure(walk, fail_reply(walk->err, "it is nested too deeply"));
    else
        stpcpy(stpcpy(walk->path + used, "/"), name);
}

static void add_text(void *context, const char *text, int size)
{
    xml_walk *walk = context;
    if (walk->status == SV_OK)
        stop_on_failure(walk, sv_buffer_append(&walk->text, text, (size_t)size, walk->err));
}

static void end_element(void *context, const char *name)
{
    (void)name;
    xml_walk *walk = context;
    add_text(walk, "", 1);
    if (walk->status != SV_OK)
        return;
    stop_on_failure(
        walk, walk->visit(walk->context, walk->path, (const char *)walk->text.data, walk->err));
    *strrchr(walk->path, '/') = '\0';
    walk->text.size = 0;
}

/* S3 sends none, and its entities could make a small reply expand without end. */
static void refuse_doctype(void *context, const char *name, const char *system_id,
                           const char *public_id, int has_subset)
{
    (void)name, (void)system_id, (void)public_id, (void)has_subset;
    xml_walk *walk = context;
    stop_on_failure(walk, fail_reply(walk->err, "it has a DOCTYPE, as a web page does"));
}

static sv_status walk_xml(sv_bytes xml, element_visitor visit, void *context, sv_error *err)
{
    SV_TRY(sv_library_load(&expat_library, err));
    xml_walk walk = {
        .parser = expat.XML_ParserCreate(NULL), .visit = visit, .context = context, .err = err};
    if (!walk.parser)
        return sv_fail_memory(err);
    expat.XML_SetUserData(walk.parser, &walk);
    expat.XML_SetElementHandler(walk.parser, start_element, end_element);
    expat.XML_SetCharacterDataHandler(walk.parser, add_text);
    expat.XML_SetStartDoctypeDeclHandler(walk.parser, refuse_doctype);
    enum XML_Status parsed =
        expat.XML_Parse(walk.parser, (const char *)xml.data, (int)xml.size, XML_TRUE);
    expat.XML_ParserFree(walk.parser);
    sv_buffer_free(&walk.text);
    SV_TRY(walk.status);
    return parsed == XML_STATUS_OK ? SV_OK : fail_reply(err, "it is not XML, or is cut short");
}

typedef struct {
    sv_arena *arena;
    sv_buffer *entries;
    sv_s3_entry entry; /* the one being read */
    sv_version_tag etag;
    bool has_size;
    bool is_url_encoded, has_truncation_flag, is_truncated;
    const char *next_token;
} page;

static sv_status keep_text(page *self, const char *text, const char **out, sv_error *err)
{
    *out = sv_arena_copy(self->arena, text, strlen(text));
    return *out ? SV_OK : sv_fail_memory(err);
}

static sv_status add_entry(page *self, bool is_object, sv_error *err)
{
    sv_s3_entry entry = self->entry;
    if (!entry.key || (is_object && !self->has_size))
        return fail_reply(err, "an entry lacks its key or its size");
    sv_version_tag version =
        self->etag.text[0] ? self->etag : sv_version_tag_of_time(entry.modified_at);
    SV_TRY(keep_text(self, version.text, &entry.version, err));
    self->entry = (sv_s3_entry){0};
    self->etag.text[0] = '\0';
    self->has_size = false;
    return sv_buffer_append(self->entries, &entry, sizeof entry, err);
}

static sv_status read_page_element(void *context, const char *path, const char *text, sv_error *err)
{
    static const char root[] = "/ListBucketResult/";
    page *self = context;
    if (strncmp(path, root, strlen(root)) != 0)
        return SV_OK;
    path += strlen(root);
    if (!strcmp(path, "Contents/Key") || !strcmp(path, "CommonPrefixes/Prefix"))
        return keep_text(self, text, &self->entry.key, err);
    if (!strcmp(path, "Contents") || !strcmp(path, "CommonPrefixes"))
        return add_entry(self, !strcmp(path, "Contents"), err);
    if (!strcmp(path, "NextContinuationToken") && *text)
        return keep_text(self, text, &self->next_token, err);
    if (!strcmp(path, "Contents/LastModified") &&
        !sv_parse_iso_time(text, &self->entry.modified_at))
        return fail_reply(err, "a time is malformed");
    if (!strcmp(path, "Contents/ETag")) {
        self->etag = sv_version_tag_of_etag(sv_bytes_of(text));
    } else if (!strcmp(path, "Contents/Size")) {
        self->has_size = sv_parse_size(text, &self->entry.size_bytes);
    } else if (!strcmp(path, "EncodingType")) {
        self->is_url_encoded = !strcmp(text, "url");
    } else if (!strcmp(path, "IsTruncated")) {
        self->is_truncated = !strcmp(text, "true");
        self->has_truncation_flag = self->is_truncated || !strcmp(text, "false");
    }
    return SV_OK;
}

/* In place, as a form's field: S3 writes a space as "+". Returns false if that gives a NUL. */
static bool decode_key(char *key)
{
    sv_bytes text = sv_bytes_of(key);
    for (size_t at = 0; at < text.size; at++) {
        int escaped = text.data[at] == '%' ? sv_hex_byte_at(text, at + 1) : -1;
        if (escaped == 0)
            return false;
        *key++ = (char)(escaped > 0 ? escaped : text.data[at] == '+' ? ' ' : text.data[at]);
        at += escaped > 0 ? 2 : 0;
    }
    *key = '\0';
    return true;
}

sv_status sv_s3_read_page(sv_bytes xml, const char *prefix, sv_arena *arena, sv_buffer *entries,
                          const char **next_token, sv_error *err)
{
    page self = {.arena = arena, .entries = entries};
    size_t first = entries->size / sizeof(sv_s3_entry);
    SV_TRY(walk_xml(xml, read_page_element, &self, err));
    if (!self.has_truncation_flag)
        return fail_reply(err, "it does not say whether it is complete");
    if (self.is_truncated && !self.next_token)
        return fail_reply(err, "it is incomplete, but has no continuation token");
    /* Only now, since EncodingType may follow the entries. */
    for (size_t i = first; i < entries->size / sizeof(sv_s3_entry); i++) {
        sv_s3_entry *entry = (sv_s3_entry *)entries->data + i;
        if (self.is_url_encoded && !decode_key((char *)entry->key))
            return fail_reply(err, "a key holds a NUL");
        if (strlen(entry->key) > SV_MAX_KEY_BYTES ||
            strncmp(entry->key, prefix, strlen(prefix)) != 0)
            return fail_reply(err, "a key is too long, or lies outside the prefix");
        entry->key += strlen(prefix);
    }
    *next_token = self.is_truncated ? self.next_token : NULL;
    return SV_OK;
}

static sv_status read_error_element(void *context, const char *path, const char *text,
                                    sv_error *err)
{
    (void)err;
    sv_s3_error *out = context;
    size_t letters = 0;
    while (isalnum((uint8_t)text[letters]))
        letters++;
    if (!strcmp(path, "/Error/Code") && !text[letters] && letters < sizeof out->code)
        memcpy(out->code, text, letters + 1);
    else if (!strcmp(path, "/Error/Region") && sv_is_region_name(text))
        memcpy(out->region, text, strlen(text) + 1);
    return SV_OK;
}

sv_s3_error sv_s3_read_error(sv_bytes xml)
{
    sv_s3_error error = {"", ""};
    if (xml.size == 0 || walk_xml(xml, read_error_element, &error, &(sv_error){0}) != SV_OK)
        return (sv_s3_error){"", ""};
    return error;
}
