package dev.belay.cli;

import picocli.CommandLine.Command;

import picocli.AutoComplete;

/** The distribution ships what this prints. */
@Command(name = "completion", hidden = true)
final class CompletionCommand implements Runnable {
    @Override
    public void run() {
        System.out.println(AutoComplete.bash("belay", Belay.commandLine()));
    }
}
