#include "cli/cli.h"
#include "plugin/paths.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

extern const Subcommand demo_subcommand, init_subcommand, check_subcommand, run_subcommand, resume_subcommand,
    send_subcommand, monitor_subcommand, console_subcommand, report_subcommand, verify_subcommand, values_subcommand,
    compare_subcommand, rejudge_subcommand, learn_subcommand, generate_subcommand, decode_subcommand, import_subcommand,
    sim_subcommand, plugin_subcommand;

extern const Subcommand history_subcommand, serve_subcommand;

static const Subcommand *const SUBCOMMANDS[] = {
    &demo_subcommand,   &init_subcommand,     &check_subcommand,   &run_subcommand,    &resume_subcommand,
    &send_subcommand,   &monitor_subcommand,  &console_subcommand, &report_subcommand, &verify_subcommand,
    &values_subcommand, &compare_subcommand,  &history_subcommand, &serve_subcommand,  &rejudge_subcommand,
    &learn_subcommand,  &generate_subcommand, &decode_subcommand,  &import_subcommand, &sim_subcommand,
    &plugin_subcommand,
};

static void print_usage(FILE *stream)
{
    fputs(_("satrun sends a procedure's commands to satellites and judges each by its telemetry.\n\n"
            "Usage: satrun SUBCOMMAND [ARGUMENT]...\n\n"),
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(SUBCOMMANDS); i++)
        fprintf(stream, "  %-9s %s\n", SUBCOMMANDS[i]->name, _(SUBCOMMANDS[i]->summary));
    fputs(_("\nStart with 'satrun demo'. 'satrun SUBCOMMAND --help' gives options and examples.\n"
            "Exit status: 0 nothing failed; 1 something failed; 2 input refused, nothing sent.\n"),
          stream);
}

/* Otherwise a socket could become standard output, and log lines would go to a front end. */
static void fill_standard_descriptors(void)
{
    int descriptor;
    while ((descriptor = open("/dev/null", O_RDWR)) >= 0 && descriptor <= STDERR_FILENO) {
    }
    close(descriptor);
}

int main(int argc, char **argv)
{
    fill_standard_descriptors();
    g_autofree char *prefix = paths_prefix();
    g_autofree char *catalogues = g_canonicalize_filename(SATRUN_LOCALE_DIR, prefix);
    language_start(catalogues);
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_REFUSED;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(stdout);
        return EXIT_CLEAN;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("satrun " SATRUN_VERSION);
        return EXIT_CLEAN;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(SUBCOMMANDS); i++)
        if (g_str_equal(argv[1], SUBCOMMANDS[i]->name)) {
            g_auto(GStrv) arguments = g_strdupv(argv + 1);
            return SUBCOMMANDS[i]->main(SUBCOMMANDS[i], &arguments);
        }
    return print_error(EXIT_REFUSED, "no subcommand '%s'. See 'satrun --help'.", argv[1]);
}
