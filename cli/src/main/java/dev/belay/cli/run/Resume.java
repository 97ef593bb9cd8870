package dev.belay.cli.run;

/** Turns a {@code --resume} command into a script whose first argument is the file, so that its name stays a name. */
final class Resume {
    private Resume() {}

    static String script(String command) {
        var script = new StringBuilder();
        char quote = 0;
        boolean simple = !command.matches("(?s)\\s*(\\w+=|(exec|if|for|while|until|case)\\s|[{!]).*");
        int at = 0;
        while (at < command.length()) {
            char next = command.charAt(at);
            if (command.startsWith("{}", at)) {
                script.append(quote == '\'' ? "'\"$1\"'" : quote == '"' ? "${1}" : "\"$1\"");
                at += 2;
            } else if (next == '\\' && quote != '\'' && at + 1 < command.length()) {
                script.append(command, at, at + 2);
                at += 2;
            } else {
                simple &= quote != 0
                        || ";&|(\n".indexOf(next) < 0
                        || (next == '&' && at > 0 && command.charAt(at - 1) == '>');
                quote = next == quote ? 0 : quote == 0 && (next == '\'' || next == '"') ? next : quote;
                script.append(next);
                at++;
            }
        }
        // Signals are for the program, and not for a shell that waits for it.
        return (simple ? "exec " : "") + script;
    }
}
