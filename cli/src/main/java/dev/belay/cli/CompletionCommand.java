package dev.belay.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

/** The distribution ships what this prints. */
@Command(name = "completion", hidden = true)
final class CompletionCommand implements Runnable {
    @Override
    public void run() {
        System.out.println(AutoComplete.bash("belay", Belay.commandLine()));
    }
}
