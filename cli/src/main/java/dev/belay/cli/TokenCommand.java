package dev.belay.cli;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Token;
import dev.belay.cli.text.Table;
import dev.belay.cli.text.Units;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "token",
        description = "Make, list and revoke tokens.",
        subcommands = {TokenCommand.Create.class, TokenCommand.Ls.class, TokenCommand.Revoke.class})
final class TokenCommand {
    @Command(name = "create", description = "Make a token, and print its secret, which is shown this once.")
    static final class Create extends ApiCommand {
        @Parameters(paramLabel = "NAME", description = "What listings and the audit log call it.")
        private String name = "";

        @Option(
                names = "--kind",
                required = true,
                paramLabel = "KIND",
                description = "admin, read-only, node or tenant.")
        private String kind = "";

        @Option(
                names = "--prefix",
                paramLabel = "PREFIX",
                description = "A tenant's jobs have names that begin with this.")
        private @Nullable String prefix;

        @Option(
                names = "--share",
                paramLabel = "PERCENT",
                description = "How much of each node's pool they may keep (default: as before, or 50).")
        private @Nullable Integer share;

        @Override
        void run(Api api) {
            var fields = new HashMap<String, Object>(Map.of("name", name, "kind", kind));
            Optional.ofNullable(prefix).ifPresent(value -> fields.put("prefix", value));
            Optional.ofNullable(share).ifPresent(value -> fields.put("share", value));
            Token.New made = api.createToken(fields);
            if (json) {
                printJson(made);
            } else {
                System.out.println(made.secret());
            }
        }
    }

    @Command(name = "ls", description = "List the tokens.")
    static final class Ls extends ApiCommand {
        @Override
        void run(Api api) {
            if (json) {
                printJson(api.document("tokens"));
                return;
            }
            var table = new Table("TOKEN", "KIND", "PREFIX", "SHARE", "MADE");
            for (Token token : api.tokens()) {
                table.add(
                        token.name(),
                        token.kind(),
                        token.prefix(),
                        token.share() == null ? null : token.share() + "%",
                        token.createdAt() == null ? "in the settings" : Units.ago(token.createdAt()));
            }
            System.out.println(table);
        }
    }

    @Command(name = "revoke", description = "Revoke a token. Ranks that have attached with it run on until they end.")
    static final class Revoke extends ApiCommand {
        @Parameters(paramLabel = "NAME", description = "The token's name.")
        private String name = "";

        @Override
        void run(Api api) {
            api.revokeToken(name);
            if (!json) {
                System.out.println("Token " + name + " is revoked.");
            }
        }
    }
}
