package dev.belay.cli;

import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Runs the usual subcommands in one JVM, since the distribution's start-up cache is recorded from a single run. */
@Command(name = "rehearse", hidden = true)
final class Rehearsal implements Callable<Integer> {
    @Parameters(index = "0")
    private String job = "";

    @Parameters(index = "1")
    private String from = "";

    @Parameters(index = "2")
    private String to = "";

    @Override
    public Integer call() {
        return Stream.of(new String[][] {{"put", job, from}, {"get", job, "--to", to}, {"status"}, {"ls", job}})
                .map(Belay.commandLine()::execute)
                .reduce(Exit.OK.code, Math::max);
    }
}
