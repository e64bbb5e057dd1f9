#include "core/io/library.h"

#include <dlfcn.h>
#include <string.h>

#include "core/base/lock.h"

static sv_status fail_missing(const sv_library *library, sv_error *err)
{
    sv_status status = sv_fail(err, SV_UNSUPPORTED, "%s", dlerror());
    if (library->package)
        sv_error_prefix(err, "on Debian or Ubuntu, install %s", library->package);
    sv_error_prefix(err, "this needs the library %s", library->file_name);
    return status;
}

static sv_status load(sv_library *library, sv_error *err)
{
    void *handle = dlopen(library->file_name, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return fail_missing(library, err);
    char *pointer = library->functions;
    for (const char *name = library->function_names; *name; name += strlen(name) + 1) {
        void *function = dlsym(handle, name);
        if (!function)
            return sv_fail(err, SV_UNSUPPORTED, "the library %s is too old: it has no %s",
                           library->file_name, name);
        memcpy(pointer, (const void *)&function, sizeof function);
        pointer += sizeof function;
    }
    if (library->initialize && !library->initialize())
        return sv_fail(err, SV_IO, "the library %s failed to start", library->file_name);
    library->is_loaded = true;
    return SV_OK;
}

sv_status sv_library_load(sv_library *library, sv_error *err)
{
    static sv_mutex lock = SV_MUTEX(SV_LOCK_STORE);
    if (library->is_loaded)
        return SV_OK;
    sv_lock(&lock);
    sv_status status = library->is_loaded ? SV_OK : load(library, err);
    sv_unlock(&lock);
    return status;
}
