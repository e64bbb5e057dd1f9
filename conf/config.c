/* config.c: sections, and which keys each may hold. */
#include "conf/config.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>

#include "conf/keys.h"
#include "conf/text_file.h"
#include "conf/values.h"
#include "core/filter/parse/name_hint.h"

static const char *const SECTION_WORDS[] = {"mount", "table", "view"};

typedef struct {
    const char *path; /* as given, for messages */
    sv_key_target target;
    sv_buffer tables, views;
    bool is_in_section, has_mount;
    sv_section_kind section;
    uint64_t seen_keys; /* in this section, by their numbers */
} loader;

static sv_ini_syntax syntax_of(void *context, const char *name)
{
    const loader *self = context;
    const sv_config_key *key =
        self->is_in_section ? sv_config_key_find(self->section, name, &(size_t){0}) : NULL;
    return key ? key->syntax : SV_INI_UNKNOWN;
}

static sv_status fail_unknown_key(const loader *self, const char *name, sv_error *err)
{
    for (sv_section_kind home = 0; home < SV_COUNT_OF(SECTION_WORDS); home++)
        if (sv_config_key_find(home, name, &(size_t){0}))
            return sv_fail(err, SV_INVALID, "\"%s\" belongs in a [%s%s] section", name,
                           SECTION_WORDS[home], home == SV_SECTION_MOUNT ? "" : " NAME");
    if (!self->is_in_section)
        return sv_fail(err, SV_INVALID,
                       "\"%s\" stands before any [mount], [table NAME] or [view NAME]", name);
    sv_column known[SV_MAX_SECTION_KEYS];
    size_t count = 0;
    for (const sv_config_key *key; (key = sv_config_key_at(self->section, count)); count++)
        known[count] = (sv_column){.name = key->name};
    char hint[SV_MESSAGE_BYTES / 2];
    sv_name_write_hint(&(sv_columns){known, count}, name, hint, sizeof hint);
    return sv_fail(err, SV_INVALID, "no key \"%s\" in [%s]; %s", name, SECTION_WORDS[self->section],
                   hint);
}

static sv_status note_origin(loader *self, size_t line, sv_error *err)
{
    self->target.origin =
        sv_arena_printf(&self->target.settings->arena, "%s:%zu", self->path, line);
    return self->target.origin ? SV_OK : sv_fail_memory(err);
}

static sv_status take_setting(void *context, const char *name, const char *value, size_t line,
                              sv_error *err)
{
    loader *self = context;
    size_t number = 0;
    const sv_config_key *key =
        self->is_in_section ? sv_config_key_find(self->section, name, &number) : NULL;
    if (!key)
        return fail_unknown_key(self, name, err);
    /* A key such as round.total may come once for each column, which add_option checks. */
    uint64_t bit = strchr(name, '.') ? 0 : UINT64_C(1) << number;
    if ((self->seen_keys & bit) && !key->may_repeat)
        return sv_fail(err, SV_INVALID, "\"%s\" is given twice in this section", name);
    self->seen_keys |= bit;
    SV_TRY(note_origin(self, line, err));
    return sv_config_key_set(key, self->target, name, value, err);
}

/* Until the end, the settings point into the loader's growing lists. */
static void point_to_lists(loader *self)
{
    sv_settings *settings = self->target.settings;
    settings->tables = (const sv_table_settings *)self->tables.data;
    settings->table_count = self->tables.size / sizeof *settings->tables;
    settings->views = (const sv_view_settings *)self->views.data;
    settings->view_count = self->views.size / sizeof *settings->views;
}

static sv_status start_named_section(loader *self, const char *name, size_t line, sv_error *err)
{
    sv_settings *settings = self->target.settings;
    const char *word = SECTION_WORDS[self->section];
    if (*name == '\0')
        return sv_fail(err, SV_INVALID, "[%s] needs a name, as in [%s orders]", word, word);
    if (name[0] == '.' || strchr(name, '/') || strlen(name) > NAME_MAX)
        return sv_fail(err, SV_INVALID,
                       "a %s's name is a directory's: no \"/\", no leading \".\" and at most %d "
                       "bytes",
                       word, NAME_MAX);
    SV_TRY(note_origin(self, line, err));
    if (self->section == SV_SECTION_TABLE) {
        sv_table_settings table = {.name = name, .origin = self->target.origin};
        SV_TRY(sv_buffer_append(&self->tables, &table, sizeof table, err));
        self->target.table = (sv_table_settings *)self->tables.data + settings->table_count;
    } else {
        sv_view_settings view = {.name = name, .origin = self->target.origin};
        SV_TRY(sv_buffer_append(&self->views, &view, sizeof view, err));
        self->target.view = (sv_view_settings *)self->views.data + settings->view_count;
    }
    point_to_lists(self);
    return SV_OK;
}

static sv_status start_section(void *context, const char *header, size_t line, sv_error *err)
{
    loader *self = context;
    size_t word_bytes = strcspn(header, " \t"), kind = 0;
    while (kind < SV_COUNT_OF(SECTION_WORDS) &&
           (strlen(SECTION_WORDS[kind]) != word_bytes ||
            strncasecmp(header, SECTION_WORDS[kind], word_bytes) != 0))
        kind++;
    if (kind == SV_COUNT_OF(SECTION_WORDS) || (kind == SV_SECTION_MOUNT && header[word_bytes]))
        return sv_fail(err, SV_INVALID,
                       "no section [%.100s]; there are [mount], [table NAME] and [view NAME]",
                       header);
    self->is_in_section = true;
    self->section = (sv_section_kind)kind;
    self->seen_keys = 0;
    self->target.table = NULL;
    self->target.view = NULL;
    if (kind == SV_SECTION_MOUNT) {
        if (self->has_mount)
            return sv_fail(err, SV_INVALID, "[mount] is given twice");
        self->has_mount = true;
        return SV_OK;
    }
    const char *name;
    SV_TRY(sv_config_text(sv_bytes_of(header + word_bytes), &self->target.settings->arena, &name,
                          err));
    return start_named_section(self, name, line, err);
}

typedef struct {
    const char *name, *origin;
    const sv_view_settings *view; /* NULL for a table */
    size_t number;                /* tables come first, and each kind in the file's order */
} named_section;

static int compare_sections(const void *left, const void *right)
{
    const named_section *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

/* A view may take the name of its own table, and so hide it, but not that of another table. */
static sv_status check_section(const named_section *one, const named_section *before, sv_error *err)
{
    bool is_namesake = before && !strcmp(before->name, one->name);
    if (is_namesake && !before->view == !one->view)
        return sv_fail(err, SV_INVALID, "%s: [%s %s] is already at %s", one->origin,
                       one->view ? "view" : "table", one->name, before->origin);
    if (one->view && !one->view->table)
        return sv_fail(err, SV_INVALID, "%s: [view %s] needs \"table = NAME\"", one->origin,
                       one->name);
    if (is_namesake && one->view && strcmp(one->view->table, one->name) != 0)
        return sv_fail(err, SV_INVALID, "%s: [view %s] has the name of the table at %s",
                       one->origin, one->name, before->origin);
    return SV_OK;
}

/* Sorts them by name, since a generated file may have very many. */
static sv_status check_sections(const sv_settings *settings, sv_error *err)
{
    size_t count = 0;
    named_section *all =
        sv_alloc_array(settings->table_count + settings->view_count + 1, sizeof *all);
    if (!all)
        return sv_fail_memory(err);
    for (size_t i = 0; i < settings->table_count; i++, count++)
        all[count] =
            (named_section){settings->tables[i].name, settings->tables[i].origin, NULL, count};
    for (size_t i = 0; i < settings->view_count; i++, count++)
        all[count] = (named_section){settings->views[i].name, settings->views[i].origin,
                                     &settings->views[i], count};
    qsort(all, count, sizeof *all, compare_sections);
    sv_status status = SV_OK;
    for (size_t i = 0; status == SV_OK && i < count; i++)
        status = check_section(&all[i], i ? &all[i - 1] : NULL, err);
    sv_free(all);
    return status;
}

static sv_status load_text(loader *self, const char *text, sv_error *err)
{
    sv_settings *settings = self->target.settings;
    char *directory = sv_arena_copy(&settings->arena, self->path, strlen(self->path));
    if (!directory)
        return sv_fail_memory(err);
    SV_TRY(
        sv_config_path(dirname(directory), NULL, &settings->arena, &self->target.directory, err));
    sv_settings_note_text(settings, text);
    sv_ini_handler handler = {self, syntax_of, start_section, take_setting};
    size_t line;
    sv_status status = sv_ini_parse(text, &handler, &line, err);
    if (status != SV_OK) {
        sv_error_prefix(err, "%s:%zu", self->path, line);
        return status;
    }
    settings->tables = sv_arena_copy(&settings->arena, self->tables.data, self->tables.size);
    settings->views = sv_arena_copy(&settings->arena, self->views.data, self->views.size);
    return settings->tables && settings->views ? check_sections(settings, err)
                                               : sv_fail_memory(err);
}

sv_status sv_config_load(const char *path, sv_settings *settings, sv_error *err)
{
    loader self = {.path = path, .target.settings = settings};
    sv_buffer text = {0};
    sv_status status = sv_text_file_load(path, &text, &settings->mtime, err);
    if (status == SV_OK)
        status = load_text(&self, (const char *)text.data, err);
    sv_buffer_free(&text);
    sv_buffer_free(&self.tables);
    sv_buffer_free(&self.views);
    return status;
}

sv_status sv_config_set_mount_key(sv_settings *settings, const char *key, const char *value,
                                  const char *directory, sv_error *err)
{
    const sv_config_key *found = sv_config_key_find(SV_SECTION_MOUNT, key, &(size_t){0});
    if (!found)
        return sv_fail(err, SV_NOT_FOUND, "no key \"%s\" in [mount]", key);
    sv_settings_note_text(settings, key);
    sv_settings_note_text(settings, value);
    return sv_config_key_set(found, (sv_key_target){.settings = settings, .directory = directory},
                             key, value, err);
}
