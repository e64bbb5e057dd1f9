/* The parts of the remote store that need no server. Nothing here makes a request. */
#include <stdio.h>
#include <unistd.h>

#include "core/io/path.h"
#include "core/io/remote/listing.h"
#include "core/io/remote/s3_url.h"
#include "core/io/remote/web_url.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

static sv_error err;
static sv_aws_settings settings;
static char text[PATH_MAX];

static void secrets_are_not_shown(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"/data/a@b?c", "/data/a@b?c"},
        {"s3://lake/a@b?c#d", "s3://lake/a@b?c#d"},
        {"s3://key:se/cr+et@lake/t", "s3://lake/t"},
        {"https://me:p@ss@host:8443/a@b.parquet?signature=1#x", "https://host:8443/a@b.parquet"},
        {"https://[::1]:9000/a@b", "https://[::1]:9000/a@b"},
        {"https://host?token=1", "https://host"},
        {"https://host:8443?mail=a@b&token=1", "https://host:8443"},
        {"https://me:pa?ss@host/a", "https://host/a"},
    };
    for (size_t i = 0; i < SV_COUNT_OF(cases); i++)
        assert_string_equal(sv_path_shown(cases[i][0], text), cases[i][1]);
}

static void each_web_url_has_one_name(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"https://host/f?id=1", "https://1@host/f"},
        {"https://me:secret@host/f", "https://2@host/f"},
        {"https://host/f?id=1", "https://1@host/f"},
        {"https://host/f/", "https://3@host/f"},
        {"https://host/f", "https://host/f"},
    };
    for (size_t i = 0; i < SV_COUNT_OF(cases); i++) {
        assert_ok(sv_web_url_conceal(cases[i][0], text, &err));
        assert_string_equal(text, cases[i][1]);
        assert_string_equal(sv_web_url_reveal(text), cases[i][0]);
        assert_ok(sv_web_url_conceal(cases[i][1], text, &err));
        assert_string_equal(text, cases[i][1]);
    }
}

static void paths_stay_in_their_bucket(void **state)
{
    (void)state;
    assert_ok(sv_s3_normalize("s3a://lake//a/./b/../c.../", text, &err));
    assert_string_equal(text, "s3://lake/a/c...");
    static const char *const refused[] = {"s3://lake/a/../../other", "s3://", "s3://../a",
                                          "s3://a?b/c", "s3://a:9000/b"};
    for (size_t i = 0; i < SV_COUNT_OF(refused); i++)
        assert_status(sv_s3_normalize(refused[i], text, &err), SV_INVALID);
}

/* The forms are those of "Virtual hosting of buckets" in Amazon's user guide. */
static void urls_follow_the_addressing_style(void **state)
{
    (void)state;
    static const struct {
        const char *region, *endpoint;
        sv_addressing addressing;
        const char *bucket, *key, *url;
    } cases[] = {
        {"eu-west-1", "", SV_ADDRESS_AUTO, "lake", "a b+/é=~",
         "https://lake.s3.eu-west-1.amazonaws.com/a%20b%2B/%C3%A9%3D~"},
        {"us-east-1", "", SV_ADDRESS_AUTO, "my.lake", "a",
         "https://s3.us-east-1.amazonaws.com/my.lake/a"},
        {"us-east-1", "", SV_ADDRESS_BY_PATH, "lake", "",
         "https://s3.us-east-1.amazonaws.com/lake"},
        {"cn-north-1", "", SV_ADDRESS_AUTO, "lake", "",
         "https://lake.s3.cn-north-1.amazonaws.com.cn/"},
        {"auto", "http://minio:9000/s3", SV_ADDRESS_AUTO, "lake", "a",
         "http://minio:9000/s3/lake/a"},
        {"auto", "https://r2.example", SV_ADDRESS_BY_HOST, "lake", "a",
         "https://lake.r2.example/a"},
    };
    for (size_t i = 0; i < SV_COUNT_OF(cases); i++) {
        snprintf(settings.region, sizeof settings.region, "%s", cases[i].region);
        snprintf(settings.endpoint, sizeof settings.endpoint, "%s", cases[i].endpoint);
        settings.addressing = cases[i].addressing;
        sv_buffer url = {0};
        assert_ok(sv_s3_url(&settings, cases[i].bucket, cases[i].key, &url, &err));
        assert_string_equal((char *)url.data, cases[i].url);
        sv_buffer_free(&url);
    }
}

/* With no variables but AWS_PROFILE, and no credentials file. */
static sv_status read_settings(const char *profile, const char *config)
{
    FILE *file = tmpfile();
    assert_true(file && fputs(config, file) >= 0 && fflush(file) == 0);
    snprintf(text, sizeof text, "/proc/self/fd/%d", fileno(file));
    clearenv();
    setenv("AWS_CONFIG_FILE", text, 1);
    setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1);
    setenv("AWS_PROFILE", profile, 1);
    sv_status status = sv_aws_settings_read("/start", &settings, &err);
    fclose(file);
    return status;
}

static void the_config_file_is_read_as_people_save_it(void **state)
{
    (void)state;
    static const char config[] =
        "\xEF\xBB\xBF[default]\r\nendpoint_url=https://usual/\r\n; region = no\r\n"
        "[ profile \"my lake\" ] # comment\n  Region : eu-north-1\n  services = mine\n"
        "  aws_access_key_id = KEY\n  aws_secret_access_key = a=b;c#d\n  ca_bundle = ca.pem\n"
        "[services mine]\nsqs =\n  endpoint_url = https://queue\ns3 =\n  endpoint_url = "
        "https://store\n"
        "[profile role]\nrole_arn = arn\n[profile odd]\nregion = evil.example/\n";
    assert_ok(read_settings("", config));
    assert_string_equal(settings.endpoint, "https://usual");
    assert_string_equal(settings.region, "us-east-1");
    assert_string_equal(settings.credentials.access_key, "");
    assert_ok(read_settings("my lake", config));
    assert_string_equal(settings.endpoint, "https://store");
    assert_string_equal(settings.region, "eu-north-1");
    assert_string_equal(settings.credentials.secret_key, "a=b;c#d");
    assert_string_equal(settings.ca_bundle, "/start/ca.pem");
    assert_status(read_settings("role", config), SV_UNSUPPORTED);
    assert_status(read_settings("odd", config), SV_INVALID);
    assert_status(read_settings("mine", config), SV_INVALID);
}

enum { KEY_COUNT = 12 };
static char keys[KEY_COUNT][8];

/* What the keys imply, found by looking at each. */
static sv_entry_kind kind_of(const char *path)
{
    sv_entry_kind kind = SV_ENTRY_BROKEN;
    for (size_t i = 0; i < KEY_COUNT; i++) {
        if (strncmp(keys[i], path, strlen(path)) == 0 && keys[i][strlen(path)] == '/')
            return SV_ENTRY_DIRECTORY;
        kind = strcmp(keys[i], path) == 0 ? SV_ENTRY_FILE : kind;
    }
    return kind;
}

static sv_status note_entry(void *context, const sv_directory_entry *entry, sv_error *failure)
{
    snprintf(text, sizeof text, "a/%s", entry->name);
    assert_int_equal(entry->kind, kind_of(text));
    return sv_buffer_printf(context, failure, "<%s>", entry->name);
}

static void listings_agree_with_their_keys(void **state)
{
    (void)state;
    for (int round = 0; round < 2000; round++) {
        sv_key_listing listing = {.depth = SV_LISTS_TREE};
        memset(keys, 0, sizeof keys);
        for (size_t i = 0; i < KEY_COUNT; i++) {
            for (size_t at = 0, size = 1 + random_below(6); at < size; at++)
                keys[i][at] = "aa//-0"[random_below(6)]; /* "-" and "0" sort around the slash */
            assert_ok(
                sv_key_listing_add(&listing, (sv_s3_entry){.key = keys[i], .version = ""}, &err));
        }
        sv_key_listing_sort(&listing);
        sv_buffer seen = {0};
        assert_ok(sv_buffer_printf(&seen, &err, " "));
        assert_ok(sv_key_listing_visit(&listing, "a", note_entry, &seen, &err));
        static const char *const names[] = {"a", "-", "0", "aa", "a-", "a0"};
        for (size_t i = 0; i < SV_COUNT_OF(names); i++) {
            sv_object object;
            snprintf(text, sizeof text, "a/%s", names[i]);
            sv_entry_kind kind = kind_of(text);
            bool is_found = sv_key_listing_find(&listing, text, &object) == SV_IS_PRESENT;
            assert_int_equal(is_found ? object.kind : SV_ENTRY_BROKEN, kind);
            snprintf(text, sizeof text, "<%s>", names[i]);
            const char *listed = strstr((char *)seen.data, text);
            assert_true(listed ? is_found && !strstr(listed + 1, text) : !is_found);
        }
        sv_buffer_free(&seen);
        sv_key_listing_free(&listing);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_not_shown),
        cmocka_unit_test(each_web_url_has_one_name),
        cmocka_unit_test(paths_stay_in_their_bucket),
        cmocka_unit_test(urls_follow_the_addressing_style),
        cmocka_unit_test(the_config_file_is_read_as_people_save_it),
        cmocka_unit_test(listings_agree_with_their_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
