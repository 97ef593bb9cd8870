package dev.belay.cli;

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
        sortOptions = false,
        subcommands = {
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
            Rehearsal.class
        })
public final class Belay {
    private Belay() {}

    public static void main(String[] arguments) throws IOException {
        System.exit(commandLine().execute(Names.arguments(arguments)));
    }

    static CommandLine commandLine() {
        var command = new CommandLine(new Belay())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExpandAtFiles(false)
                .registerConverter(Duration.class, Units::parseTime)
                .registerConverter(Path.class, Names::absolute)
                .setParameterExceptionHandler((mistake, _) -> explain(mistake))
                .setExecutionExceptionHandler(Belay::report);
        command.getSubcommands().values().stream().filter(sub -> sub.getCommand() instanceof RunCommand).forEach(run -> run.setStopAtPositional(true));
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
