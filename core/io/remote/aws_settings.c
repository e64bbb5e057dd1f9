#include "core/io/remote/aws_settings.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/base/numbers.h"
#include "core/io/path.h"
#include "core/io/remote/aws_file.h"

#define MOST_FILE_BYTES (4 * SV_MIB)
enum { MOST_ATTEMPTS = 100 };

/* One profile, as each of the two files has it. */
typedef struct {
    sv_aws_section credentials, config;
} profile;

static sv_bytes variable(const char *name)
{
    const char *value = getenv(name);
    return sv_bytes_of(value ? value : "");
}

static sv_bytes either(sv_bytes first, sv_bytes second)
{
    return first.size ? first : second;
}

static sv_bytes setting(const profile *self, const char *key)
{
    return either(sv_aws_section_get(self->credentials, "", key),
                  sv_aws_section_get(self->config, "", key));
}

static sv_status copy_value(sv_bytes value, const char *what, char *to, size_t room_bytes,
                            sv_error *err)
{
    if (value.size >= room_bytes)
        return sv_fail(err, SV_INVALID, "the AWS %s is longer than %zu bytes", what,
                       room_bytes - 1);
    for (size_t i = 0; i < value.size; i++)
        if (value.data[i] < ' ' && value.data[i] != '\t')
            return sv_fail(err, SV_INVALID, "the AWS %s holds a line break or a control character",
                           what);
    memcpy(to, value.data, value.size);
    to[value.size] = '\0';
    return SV_OK;
}

#define COPY_VALUE(value, what, to) copy_value(value, what, to, sizeof(to), err)

sv_status sv_aws_credentials_set(sv_aws_credentials *out, sv_bytes access_key, sv_bytes secret_key,
                                 sv_bytes session_token, sv_error *err)
{
    if (!access_key.size || !secret_key.size)
        return sv_fail(err, SV_INVALID, "the AWS credentials lack their %s",
                       access_key.size ? "secret access key" : "access key id");
    SV_TRY(COPY_VALUE(access_key, "access key id", out->access_key));
    SV_TRY(COPY_VALUE(secret_key, "secret access key", out->secret_key));
    return COPY_VALUE(session_token, "session token", out->session_token);
}

static sv_status expand_path(sv_bytes path, const char *directory, char to[PATH_MAX], sv_error *err)
{
    char entry_text[4096];
    struct passwd entry, *user = NULL;
    if (sv_bytes_start_with(path, "~/")) {
        path = sv_bytes_skip(path, 2);
        directory = getenv("HOME"); /* which fstab and system services do not set */
        if (!directory)
            getpwuid_r(geteuid(), &entry, entry_text, sizeof entry_text, &user);
        directory = directory ? directory : user ? user->pw_dir : "";
    }
    bool is_relative = path.size && path.data[0] != '/';
    int size = snprintf(to, PATH_MAX, "%s%s%.*s", is_relative ? directory : "",
                        is_relative ? "/" : "", (int)path.size, path.data);
    return size < PATH_MAX ? SV_OK : sv_fail_errno(err, ENAMETOOLONG, "a path in the AWS settings");
}

/* A file that is missing counts as empty. */
static sv_status read_file(sv_bytes name, const char *directory, sv_buffer *to, sv_error *err)
{
    char path[PATH_MAX], block[4096];
    SV_TRY(expand_path(name, directory, path, err));
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT || errno == ENOTDIR ? SV_OK : sv_fail_errno(err, errno, path);
    sv_status status = SV_OK;
    while (status == SV_OK && !feof(file)) {
        size_t got = fread(block, 1, sizeof block, file);
        if (ferror(file))
            status = sv_fail_errno(err, errno, path);
        else if (to->size + got > MOST_FILE_BYTES)
            status = sv_fail(err, SV_TOO_BIG, "%s is larger than %zu MiB", path,
                             MOST_FILE_BYTES / SV_MIB);
        else
            status = sv_buffer_append(to, block, got, err);
    }
    fclose(file);
    return status;
}

static sv_status find_profile(sv_bytes credentials, sv_bytes config, profile *out, sv_error *err)
{
    sv_bytes chosen = either(variable("AWS_PROFILE"), variable("AWS_DEFAULT_PROFILE"));
    const char *name = chosen.size ? (const char *)chosen.data : "default";
    bool is_default = !strcmp(name, "default");
    *out = (profile){{credentials, "", name}, {config, "profile", name}};
    if (is_default && !sv_aws_section_exists(out->config))
        out->config.kind = "";
    if (is_default || sv_aws_section_exists(out->credentials) || sv_aws_section_exists(out->config))
        return SV_OK;
    return sv_fail(err, SV_INVALID,
                   "the AWS profile \"%s\" is in neither the credentials file nor the config file",
                   name);
}

static bool has_keys(sv_aws_section section)
{
    return sv_aws_section_get(section, "", "aws_access_key_id").size > 0;
}

static sv_status take_keys(sv_aws_section section, sv_aws_credentials *out, sv_error *err)
{
    return sv_aws_credentials_set(out, sv_aws_section_get(section, "", "aws_access_key_id"),
                                  sv_aws_section_get(section, "", "aws_secret_access_key"),
                                  sv_aws_section_get(section, "", "aws_session_token"), err);
}

/* Going on without the role would send requests as someone else, or as nobody. */
static sv_status refuse_roles(const profile *self, sv_error *err)
{
    static const char *const keys[] = {"role_arn", "sso_session", "sso_start_url", "login_session"};
    for (size_t i = 0; i < SV_COUNT_OF(keys); i++)
        if (setting(self, keys[i]).size)
            return sv_fail(err, SV_UNSUPPORTED,
                           "the AWS profile \"%s\" uses %s; choose another that has "
                           "credential_process = aws configure export-credentials --profile NAME",
                           self->config.name, keys[i]);
    return SV_OK;
}

/* In the order of AWS's own tools. */
static sv_status find_credentials(const profile *self, sv_aws_settings *out, sv_error *err)
{
    sv_bytes access_key = variable("AWS_ACCESS_KEY_ID"), secret = variable("AWS_SECRET_ACCESS_KEY");
    if (access_key.size || secret.size)
        return sv_aws_credentials_set(&out->credentials, access_key, secret,
                                      variable("AWS_SESSION_TOKEN"), err);
    SV_TRY(refuse_roles(self, err));
    if (has_keys(self->credentials))
        return take_keys(self->credentials, &out->credentials, err);
    SV_TRY(COPY_VALUE(setting(self, "credential_process"), "credential_process",
                      out->credential_process));
    if (!out->credential_process[0] && has_keys(self->config))
        return take_keys(self->config, &out->credentials, err);
    return SV_OK;
}

static sv_status find_endpoint(const profile *self, sv_aws_settings *out, sv_error *err)
{
    char services[256];
    SV_TRY(COPY_VALUE(setting(self, "services"), "services name", services));
    sv_aws_section section = {self->config.text, "services", services};
    sv_bytes url = either(variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"));
    url = either(url, sv_aws_section_get(section, "s3", "endpoint_url"));
    url = either(url, setting(self, "endpoint_url"));
    while (url.size > 1 && url.data[url.size - 1] == '/')
        url.size--;
    SV_TRY(COPY_VALUE(url, "endpoint URL", out->endpoint));
    if (url.size && (!sv_path_is_remote(out->endpoint) || sv_path_is_s3(out->endpoint) ||
                     strpbrk(out->endpoint, "@?# ")))
        return sv_fail(
            err, SV_INVALID,
            "the AWS endpoint URL must look like https://HOST[:PORT], with no user or query");
    return SV_OK;
}

static sv_status find_addressing(const profile *self, sv_addressing *out, sv_error *err)
{
    static const char *const styles[] = {[SV_ADDRESS_AUTO] = "auto",
                                         [SV_ADDRESS_BY_PATH] = "path",
                                         [SV_ADDRESS_BY_HOST] = "virtual"};
    sv_bytes style =
        either(sv_aws_section_get(self->config, "s3", "addressing_style"), sv_bytes_of("auto"));
    for (size_t i = 0; i < SV_COUNT_OF(styles); i++) {
        *out = (sv_addressing)i;
        if (sv_bytes_equal(style, sv_bytes_of(styles[i])))
            return SV_OK;
    }
    return sv_fail(err, SV_INVALID, "the AWS addressing_style must be auto, path or virtual");
}

static sv_status find_transport(const profile *self, const char *directory, sv_aws_settings *out,
                                sv_error *err)
{
    char text[32];
    uint64_t attempts = SV_DEFAULT_ATTEMPTS;
    SV_TRY(COPY_VALUE(either(variable("AWS_MAX_ATTEMPTS"), setting(self, "max_attempts")),
                      "max_attempts", text));
    if (text[0] && (!sv_parse_size(text, &attempts) || attempts < 1 || attempts > MOST_ATTEMPTS))
        return sv_fail(err, SV_INVALID, "the AWS max_attempts must be from 1 to %d", MOST_ATTEMPTS);
    out->max_attempts = (unsigned)attempts;
    sv_bytes bundle = either(variable("AWS_CA_BUNDLE"), setting(self, "ca_bundle"));
    return expand_path(either(bundle, variable("SSL_CERT_FILE")), directory, out->ca_bundle, err);
}

static sv_status settle(sv_bytes credentials, sv_bytes config, const char *directory,
                        sv_aws_settings *out, sv_error *err)
{
    profile self;
    SV_TRY(find_profile(credentials, config, &self, err));
    sv_bytes region = either(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"));
    region = either(region, either(setting(&self, "region"), sv_bytes_of("us-east-1")));
    SV_TRY(COPY_VALUE(region, "region", out->region));
    if (!sv_is_region_name(out->region))
        return sv_fail(err, SV_INVALID, "the AWS region \"%s\" is not a name like eu-west-1",
                       out->region);
    SV_TRY(find_endpoint(&self, out, err));
    SV_TRY(find_addressing(&self, &out->addressing, err));
    SV_TRY(find_transport(&self, directory, out, err));
    return find_credentials(&self, out, err);
}

sv_status sv_aws_settings_read(const char *directory, sv_aws_settings *out, sv_error *err)
{
    *out = (sv_aws_settings){0};
    sv_buffer credentials = {0}, config = {0};
    sv_status status = read_file(
        either(variable("AWS_SHARED_CREDENTIALS_FILE"), sv_bytes_of("~/.aws/credentials")),
        directory, &credentials, err);
    if (status == SV_OK)
        status = read_file(either(variable("AWS_CONFIG_FILE"), sv_bytes_of("~/.aws/config")),
                           directory, &config, err);
    if (status == SV_OK)
        status = settle((sv_bytes){credentials.data, credentials.size},
                        (sv_bytes){config.data, config.size}, directory, out, err);
    sv_buffer_free(&credentials);
    sv_buffer_free(&config);
    return status;
}

sv_status sv_web_settings_read(const char *directory, sv_aws_settings *out, sv_error *err)
{
    *out = (sv_aws_settings){0};
    return find_transport(&(profile){0}, directory, out, err);
}
