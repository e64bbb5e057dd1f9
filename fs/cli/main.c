/* main.c: picks the command, reads its arguments and runs it. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "core/base/cache.h"
#include "core/base/pool.h"
#include "core/io/prefetch.h"
#include "core/mysql/connections.h"
#include "fs/cli/command.h"
#include "fs/log.h"

/* The first is the one that runs when no other is named. */
static const sv_command *const commands[] = {
    &sv_mount_command,   &sv_cat_command,   &sv_ls_command,
    &sv_explain_command, &sv_index_command, &sv_check_command,
};

static const char options_help[] =
    "SOURCE is a directory, a data file, or a URL: s3://, https:// or mysql://.\n"
    "\n"
    "Options:\n"
    "  -c FILE      read the configuration from FILE\n"
    "  -o OPT,...   [mount] keys such as memory_limit=1G, config=FILE and,\n"
    "               when mounting, FUSE's options such as allow_other\n"
    "  -f           stay in the foreground and log to stderr\n"
    "  -h, --help   print this help\n"
    "  --version    print the version\n"
    "\n"
    "A path is a query, and the file at its end is the answer:\n"
    "  sievefs data/ /view\n"
    "  cat /view/customer/README.txt\n"
    "  head /view/customer/nationkey=10/acctbal.gt.9000/@cols.name,phone/data.csv\n"
    "  fusermount3 -u /view\n"
    "\n"
    "See sievefs(1) for more.\n";

static void print_synopsis(FILE *to, const char *lead, const sv_command *command)
{
    fprintf(to, "%ssievefs %s%s%s\n", lead, command->name ? command->name : "",
            command->name ? " " : "", command->synopsis);
}

static void print_help(void)
{
    puts("sievefs mounts a data lake and turns paths into queries.\n\nUsage:");
    for (size_t i = 0; i < SV_COUNT_OF(commands); i++) {
        print_synopsis(stdout, "  ", commands[i]);
        printf("      %s\n", commands[i]->summary);
    }
    printf("\n%s", options_help);
}

static const sv_command *find_command(const char *word)
{
    for (size_t i = 1; word && i < SV_COUNT_OF(commands); i++)
        if (strcmp(word, commands[i]->name) == 0)
            return commands[i];
    return commands[0];
}

static bool is_among_options(char **arguments, const char *brief, const char *full)
{
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (strcmp(*arguments, brief) == 0 || strcmp(*arguments, full) == 0)
            return true;
    return false;
}

/* Reads the option at **next, and its value if it has one, and moves past them. */
static sv_status read_option(const sv_command *command, char ***next, sv_invocation *invocation,
                             sv_error *err)
{
    const char *option = *(*next)++;
    for (size_t i = 0; i < SV_MAX_SWITCHES && command->switches[i]; i++) {
        if (strcmp(option, command->switches[i]) == 0) {
            invocation->has_switch[i] = true;
            return SV_OK;
        }
    }
    if (option[1] != 'c' && option[1] != 'o')
        return sv_fail(err, SV_INVALID, "unknown option %s", option);
    if (!option[2] && !**next)
        return sv_fail(err, SV_INVALID, "%s needs a value", option);
    const char *value = option[2] ? option + 2 : *(*next)++;
    if (option[1] == 'c')
        return sv_options_set_config(&invocation->options, value, err);
    return sv_options_add(&invocation->options, value, command->takes_fuse_options, err);
}

/* Options may follow operands, as mount(8) passes them. Operands move to the front. */
static sv_status read_arguments(const sv_command *command, char **arguments,
                                sv_invocation *invocation, sv_error *err)
{
    size_t count = 0;
    bool are_options_over = false;
    for (char **next = arguments; *next;) {
        if (are_options_over || (*next)[0] != '-' || !(*next)[1]) {
            arguments[count++] = *next++;
        } else if (strcmp(*next, "--") == 0) {
            are_options_over = true;
            next++;
        } else {
            SV_TRY(read_option(command, &next, invocation, err));
        }
    }
    if (count < command->min_operands)
        return sv_fail(err, SV_INVALID, "too few arguments");
    if (count > command->max_operands)
        return sv_fail(err, SV_INVALID, "too many arguments");
    invocation->operands = (const char *const *)arguments;
    invocation->operand_count = count;
    return SV_OK;
}

static int run_command(const sv_command *command, char **arguments)
{
    sv_invocation invocation = {0};
    sv_error err;
    int exit_status = SV_EXIT_USAGE;
    if (read_arguments(command, arguments, &invocation, &err) == SV_OK)
        exit_status = command->run(&invocation);
    else
        sv_log_failure(NULL, &err);
    if (exit_status == SV_EXIT_USAGE) {
        print_synopsis(stderr, "usage: ", command);
        fputs("Try 'sievefs --help' for more.\n", stderr);
    }
    sv_pool_stop();
    sv_prefetch_stop();
    sv_mysql_connections_close_idle();
    sv_cache_clear();
    sv_options_free(&invocation.options);
    return exit_status;
}

int main(int argc, char **argv)
{
    char **arguments = argv + (argc > 0);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* a write past `ulimit -f` then fails like any other */
    if (is_among_options(arguments, "-h", "--help")) {
        print_help();
    } else if (is_among_options(arguments, "-V", "--version")) {
        puts("sievefs " SV_VERSION);
    } else {
        const sv_command *command = find_command(*arguments);
        return run_command(command, arguments + (command->name != NULL));
    }
    return fflush(stdout) == 0 ? SV_EXIT_OK : SV_EXIT_FAILURE;
}
