/* library.h: loads a shared library when it is first needed, so that people who never use a
 * feature neither wait for its library at start-up nor have to install it.
 *
 *     #define EXPAT_FUNCTIONS(each) each(XML_Parse) each(XML_ParserFree)
 *     SV_LAZY_LIBRARY(expat, "libexpat.so.1", EXPAT_FUNCTIONS, .package = "libexpat1");
 *     ...
 *     SV_TRY(sv_library_load(&expat_library, err));
 *     expat.XML_ParserFree(parser);
 *
 * Further arguments of SV_LAZY_LIBRARY set other members of sv_library.
 * Threads: any. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

#include "core/base/error.h"

typedef struct {
    const char *file_name;
    const char *package;        /* Debian's name for it, or NULL if every Debian system has it */
    const char *function_names; /* each ends with a NUL, and an empty name ends the list */
    void *functions;            /* a struct of pointers to them, in the same order */
    /* If set, runs once after loading, before any other thread can use the library. */
    bool (*initialize)(void);
    atomic_bool is_loaded;
} sv_library;

/* `name` is a declarator and a member here, so it cannot stand in parentheses. */
#define SV_LIBRARY_POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define SV_LIBRARY_NAME(name) #name "\0"

/* Defines the struct `name`, with a pointer for each function, and `name_library`. */
#define SV_LAZY_LIBRARY(name, file, for_each, ...)                                                 \
    static struct {                                                                                \
        for_each(SV_LIBRARY_POINTER)                                                               \
    }(name);                                                                                       \
    static sv_library name##_library = {.file_name = (file),                                       \
                                        .function_names = for_each(SV_LIBRARY_NAME),               \
                                        .functions = &(name),                                      \
                                        __VA_ARGS__}

/* SV_UNSUPPORTED if the library or one of its functions is missing; a later call tries again. */
SV_MUST_USE sv_status sv_library_load(sv_library *library, sv_error *err);
