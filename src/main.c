/* The steady command: picks a subcommand, reads its flags and runs it. */
#include "command.h"
#include "help.h"
#include "say.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* clang-format off */
const struct command *const commands[] = {
    &call_command, /* first, since it is the default */
    &batch_command,
    &completion_command,
    &journal_command,
    &manual_command,
    &simulate_command,
    &status_command,
    &worker_command,
    NULL,
};
/* clang-format on */

/* A closed descriptor would be handed to the next socket or journal, which would then receive our
 * output. Its stand-in is open the wrong way round, so using it still fails. */
static bool occupy_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd == 0 ? O_WRONLY : O_RDONLY) != fd)
            return false;
    return true;
}

static const struct command *find_command(const char *name)
{
    for (size_t i = 1; name && commands[i]; i++)
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
    return commands[0];
}

/* The operands are not shown: a stray one is often half of an unquoted secret. */
static bool check_operands(const struct command *command, const struct arguments *arguments)
{
    const size_t count = arguments->operand_count;
    if (count >= command->min_operands && count <= command->max_operands)
        return true;
    if (count > 0 && !command->name && find_command(arguments->operands[0]) != command)
        return complain("%s must come first, before any flag", arguments->operands[0]);
    const char *name = command->name ? command->name : "";
    const char *space = command->name ? " " : "";
    return complain("too %s arguments; usage: steady %s%s[flags] %s (see steady %s%s--help)",
                    count < command->min_operands ? "few" : "many", name, space, command->operands,
                    name, space);
}

static int run(const struct command *command, struct arguments *arguments)
{
    if (flag_is_on(arguments, "help"))
        return print_help(command);
    if (flag_is_on(arguments, "version"))
        return print_version();
    return check_operands(command, arguments) ? command->run(arguments) : EXIT_USAGE;
}

int main(int argc, char **argv)
{
    /* A reader that has left, or a file size limit, must not kill us between a write and its
     * report. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    if (argc < 1 || !occupy_standard_descriptors())
        return EXIT_USAGE;

    const struct command *command = find_command(argv[1]);
    const int skipped = command->name ? 1 : 0;
    struct arguments arguments;
    const int status = arguments_parse(&arguments, command, argc - skipped, argv + skipped)
                           ? run(command, &arguments)
                           : EXIT_USAGE;
    arguments_free(&arguments);
    return status;
}
