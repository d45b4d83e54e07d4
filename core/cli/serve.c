#include "floor/serve.h"
#include "cli/cli.h"

static int serve_main(const Subcommand *self, char ***arguments)
{
    static FloorOptions options;
    g_autofree char *account = NULL;
    const GOptionEntry entries[] = {
        {"listen", 0, 0, G_OPTION_ARG_STRING, &options.listen, N_("Where to listen (default: 127.0.0.1:8640)"),
         "[ADDRESS:]PORT"},
        {"certificate", 0, 0, G_OPTION_ARG_FILENAME, &options.certificate, N_("Serve TLS with this certificate chain"),
         "FILE"},
        {"key", 0, 0, G_OPTION_ARG_FILENAME, &options.key, N_("The certificate's private key"), "FILE"},
        {"database", 0, 0, G_OPTION_ARG_FILENAME, &options.database,
         N_("Share this PostgreSQL database with other stations"), "URL"},
        {"station", 0, 0, G_OPTION_ARG_FILENAME, &options.station,
         N_("This station's name there (default: the host's)"), "NAME"},
        {"reset-password", 0, 0, G_OPTION_ARG_FILENAME, &account,
         N_("Give an account a new password, print it, and end"), "ACCOUNT"},
        {0},
    };
    if (!cli_parse(self, entries, arguments))
        return EXIT_REFUSED;
    if (options.station && (!options.database || !*options.station || !g_utf8_validate(options.station, -1, NULL)))
        return print_error(EXIT_REFUSED, "--station wants a name, and --database");
    return account ? serve_reset_password((*arguments)[1], &options, account) : serve((*arguments)[1], &options);
}

const Subcommand serve_subcommand = {
    .name = "serve",
    .operands = "FOLDER",
    .summary = N_("Serve a test floor: start, watch and sign the folder's runs from a browser"),
    .examples = "  satrun serve .\n"
                "  satrun serve . --listen 0.0.0.0:8640 --certificate /etc/ssl/floor.pem --key /etc/ssl/floor.key\n"
                "  satrun serve . --database postgresql://satrun@db.example/floor --station bay-1\n",
    .least_operands = 1,
    .most_operands = 1,
    .main = serve_main,
};
