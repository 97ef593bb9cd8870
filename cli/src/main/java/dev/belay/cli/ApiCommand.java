package dev.belay.cli;

import dev.belay.cli.api.Api;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A subcommand that talks to the coordinator. Results go to standard output, and all else to standard error. */
abstract class ApiCommand implements Callable<Integer> {
    @Option(names = "--json", order = 90, description = "Print the REST API's JSON.")
    boolean json;

    @Option(
            names = "--url",
            order = 91,
            paramLabel = "URL",
            description = "The coordinator (default: BELAY_URL, or the server of BELAY_HOME).")
    private @Nullable String url;

    abstract void run(Api api) throws InterruptedException;

    @Override
    public final Integer call() throws InterruptedException {
        run(new Connection(System.getenv()).open(url));
        return Exit.OK.code;
    }

    static void printJson(Object document) {
        System.out.println(Api.JSON.writerWithDefaultPrettyPrinter().writeValueAsString(document));
    }
}
