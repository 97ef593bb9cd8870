package dev.belay.cli;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.ApiException;
import dev.belay.cli.bench.BenchCommand;
import dev.belay.cli.demo.DemoCommand;
import dev.belay.cli.files.FileFailure;
import dev.belay.cli.files.Names;
import dev.belay.cli.local.LocalFailure;
import dev.belay.cli.text.Units;
import dev.belay.client.BelayException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code belay} command. */
@Command(
        name = "belay",
        description = "Checkpoint and restart for parallel jobs.",
        mixinStandardHelpOptions = true,
        versionProvider = Belay.Version.class,
        scope = ScopeType.INHERIT,
        sortOptions = false)
public final class Belay {
    private static final List<Class<?>> SUBCOMMANDS = List.of(
            Belay.Server.class,
            StatusCommand.class,
            LsCommand.class,
            CheckpointCommand.class,
            RestartCommand.class,
            MigrateCommand.class,
            RunCommand.class,
            PutCommand.class,
            GetCommand.class,
            ExportCommand.class,
            VerifyCommand.class,
            SetCommand.class,
            PinCommand.class,
            PinCommand.Unpin.class,
            RmCommand.class,
            DrainCommand.class,
            TokenCommand.class,
            DoctorCommand.class,
            DemoCommand.class,
            BenchCommand.class,
            CompletionCommand.class,
            Rehearsal.class);

    private Belay() {}

    public static void main(String[] arguments) throws IOException {
        // Reading all the subcommands' options, and making an HTTP client, each take longer than most requests do.
        List<Class<?>> named = SUBCOMMANDS.stream()
                .filter(type -> arguments.length > 0
                        && type.getAnnotation(Command.class).name().equals(arguments[0]))
                .toList();
        boolean usesRest = named.stream().anyMatch(ApiCommand.class::isAssignableFrom);
        if (usesRest) {
            Thread.ofPlatform().daemon().start(Api::prepare);
        }
        int code = commandLine(named.isEmpty() ? SUBCOMMANDS : named).execute(Names.arguments(arguments));
        if (usesRest) {
            Api.shutDown();
        }
        System.exit(code);
    }

    static CommandLine commandLine() {
        return commandLine(SUBCOMMANDS);
    }

    private static CommandLine commandLine(List<Class<?>> subcommands) {
        var command = new CommandLine(new Belay());
        subcommands.forEach(command::addSubcommand);
        command.setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .registerConverter(Duration.class, Units::parseTime)
                .registerConverter(Path.class, Names::absolute)
                .setParameterExceptionHandler((mistake, _) -> explain(mistake))
                .setExecutionExceptionHandler(Belay::report);
        command.getSubcommands().values().stream()
                .filter(sub -> sub.getCommand() instanceof RunCommand)
                .forEach(run -> run.setStopAtPositional(true));
        var exits = new LinkedHashMap<String, String>();
        for (Exit exit : Exit.values()) {
            exits.put(Integer.toString(exit.code), exit.meaning);
        }
        command.getCommandSpec()
                .usageMessage()
                .exitCodeListHeading("Exit codes:%n")
                .exitCodeList(exits);
        return command;
    }

    private static int explain(ParameterException mistake) {
        CommandLine command = mistake.getCommandLine();
        // picocli wraps what a converter throws in words about Java types.
        command.getErr()
                .println("belay: "
                        + (mistake.getCause() instanceof IllegalArgumentException cause
                                ? cause.getMessage()
                                : mistake.getMessage()));
        if (!UnmatchedArgumentException.printSuggestions(mistake, command.getErr())) {
            command.usage(command.getErr());
        }
        return Exit.USAGE.code;
    }

    /** Operating errors get a sentence. Anything else is a bug, and keeps its stack trace. */
    private static int report(Exception error, CommandLine command, ParseResult parsed) throws Exception {
        Exit exit = switch (error) {
            case Failure failure -> failure.exit();
            case ApiException refusal -> Exit.of(refusal);
            case BelayException failure -> Exit.of(failure);
            case FileFailure _, LocalFailure _, IOException _, UncheckedIOException _ -> Exit.FAILED;
            default -> throw error;
        };
        command.getErr().println("belay: " + (error instanceof FileSystemException ? error : error.getMessage()));
        return exit.code;
    }

    /** Here for the help alone: the launcher sends {@code belay server} to the service. */
    @Command(name = "server", description = "Run a coordinator, an agent, or both.")
    static final class Server {}

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"belay " + Belay.class.getPackage().getImplementationVersion()};
        }
    }
}
