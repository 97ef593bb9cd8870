package dev.belay.system.lab;

import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A real PostgreSQL on loopback, which lives as long as this JVM. */
public final class Postgres {
    private static final String PASSWORD = "p@ss word";
    private static Postgres shared;

    private final LocalCluster cluster = Lab.cluster("postgres-" + System.getProperty("belay.fork"));
    private final int port = Lab.freePort();
    private int databases;

    private Postgres() throws IOException {
        Path directory = cluster.directory();
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        Path password = Files.writeString(directory.resolve("password"), PASSWORD);
        Path data = directory.resolve("data");
        start("initdb", "-D", data, "-U", "belay", "-A", "scram-sha-256", "--pwfile", password, "--no-sync")
                .awaitSuccess();
        Child server = start("postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "");
        server.awaitThat("start", () -> server.output().contains("ready to accept connections"));
    }

    public static synchronized Postgres shared() throws IOException {
        shared = shared == null ? new Postgres() : shared;
        return shared;
    }

    /** Makes an empty database, and returns its URL for {@code --catalog}. */
    public synchronized String newDatabase() throws SQLException {
        String name = "catalog" + ++databases;
        execute("postgres", "CREATE DATABASE " + name);
        return "postgresql://belay:p%40ss%20word@127.0.0.1:" + port + "/" + name;
    }

    /** The database is given by its name or URL. */
    public void execute(String database, String sql) throws SQLException {
        String url = "jdbc:postgresql://127.0.0.1:" + port + "/" + database.replaceFirst(".*/", "");
        try (var connection = DriverManager.getConnection(url, "belay", PASSWORD);
                var statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /** PostgreSQL refuses to run as root. */
    private Child start(String program, Object... arguments) {
        var command = new ArrayList<Object>(
                Lab.isRoot() ? List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") : List.of());
        command.add(Lab.tool("postgresql/bin/" + program));
        command.addAll(List.of(arguments));
        return cluster.start(program, Map.of("LC_ALL", "C"), command.toArray());
    }
}
