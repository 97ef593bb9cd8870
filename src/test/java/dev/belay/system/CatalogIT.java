package dev.belay.system;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Epoch;
import dev.belay.cli.api.Job;
import dev.belay.cli.api.Level;
import dev.belay.cli.api.Node;
import dev.belay.cli.api.Token;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Postgres;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** What the catalog keeps, on each of its databases. */
class CatalogIT {
    @ParameterizedTest
    @ValueSource(strings = {"sqlite", "postgresql"})
    void allThatWasAcknowledgedOutlivesTheCoordinator(String database) throws Exception {
        String url = database.equals("sqlite") ? "" : Postgres.shared().newDatabase();
        try (var lab = new Lab("catalog-" + database, "--memory", "256MB", "--catalog", url).startNodes("a", "b")) {
            TestJob job = lab.job("kept").set("keep", 1).set("timeout", "7m");
            Ranks ranks = job.run(lab.node("a"));
            Epoch keyed = job.settle(lab.api().checkpoint(job.name(), null, "it's a key; é"), Level.DURABLE);
            lab.api().pin(job.name(), keyed.epoch(), true);
            job.checkpoint(Level.DURABLE);
            Epoch newest = job.checkpoint(Level.DURABLE);
            eventually().until(() -> job.durable().size() == 2);
            TestJob deleted = lab.job("deleted");
            deleted.launch(lab.node("a")).protect("state", 100).fresh().save(1, Level.DURABLE);
            deleted.close();
            String secret = lab.api()
                    .createToken(Map.of("name", "team", "kind", "tenant", "prefix", "kept", "share", 20))
                    .secret();
            lab.api().createToken(Map.of("name", "gone", "kind", "node"));
            lab.api().revokeToken("gone");
            lab.belay("drain", "b").awaitSuccess();
            JsonNode history = lab.api().document("jobs", job.name(), "checkpoints");

            lab.withoutCoordinator(() -> {});

            eventually()
                    .untilAsserted(() -> assertThat(lab.api().nodes())
                            .extracting(Node::state)
                            .containsExactly("up", "drained"));
            eventually()
                    .untilAsserted(() -> assertThat(lab.api().epochs(job.name()))
                            .usingRecursiveFieldByFieldElementComparatorIgnoringFields("captured")
                            .containsExactly(Api.JSON.treeToValue(history, Epoch[].class)));
            assertThat(new Api(lab.cluster().coordinator().url(), secret).jobs())
                    .isEqualTo(lab.api().jobs())
                    .singleElement()
                    .extracting(Job::keep, Job::timeout, Job::incarnation)
                    .containsExactly(1, "7m", 1L);
            assertThat(lab.api().tokens()).extracting(Token::name).containsExactly("admin", "team");
            assertThat(lab.api().checkpoint(job.name(), null, "it's a key; é").epoch())
                    .isEqualTo(keyed.epoch());
            assertThat(job.checkpoint(Level.DURABLE).epoch()).isEqualTo(newest.epoch() + 1);
            ranks.kill();
            job.run(lab.node("a"));
            assertThat(job.restore().epoch()).isEqualTo(newest.epoch() + 1);
        }
    }

    @Test
    void postgresqlsRefusalsAreExplainedWithoutThePassword() throws Exception {
        String url = Postgres.shared().newDatabase();
        try (var cluster = Lab.cluster("catalog-refused", "--catalog", url.replace("p%40ss", "wrong"))) {
            assertThatThrownBy(() -> cluster.startCoordinator("coordinator"))
                    .hasMessageContaining("password authentication failed")
                    .hasMessageNotContaining("wrong");
        }
        try (var lab = new Lab("catalog-newer", "--catalog", url)) {
            Postgres.shared()
                    .execute(
                            url,
                            "INSERT INTO flyway_schema_history VALUES (99, '99', 'later', 'SQL', 'V99__later.sql', 1, 'belay', now(), 1, true)");
            assertThatThrownBy(() -> lab.withoutCoordinator(() -> {}))
                    .hasMessageContaining("If a later Belay wrote it, upgrade");
        }
    }
}
