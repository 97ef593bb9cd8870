package dev.belay.service.coordinator.nodes;

import dev.belay.service.checkpoint.Json;
import java.sql.Types;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.springframework.jdbc.core.simple.JdbcClient;

/** The nodes that are up, in the catalog. A coordinator that starts waits for them, and goes on with their drains. */
record NodeRepository(JdbcClient jdbc) {
    Map<String, Optional<Drain>> loadAll() {
        Map<String, Optional<Drain>> nodes = new HashMap<>();
        jdbc.sql("SELECT name, drain FROM nodes").query(row -> {
            nodes.put(
                    row.getString(1),
                    Optional.ofNullable(row.getString(2)).map(json -> Json.MAPPER.readValue(json, Drain.class)));
        });
        return nodes;
    }

    void save(Node node) {
        jdbc.sql(
                        "INSERT INTO nodes (name, drain) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET drain = excluded.drain")
                .param(1, node.name)
                .param(2, node.drain == null ? null : Json.MAPPER.writeValueAsString(node.drain), Types.VARCHAR)
                .update();
    }

    void erase(String name) {
        jdbc.sql("DELETE FROM nodes WHERE name = ?").param(name).update();
    }
}
