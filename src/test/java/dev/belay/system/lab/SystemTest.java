package dev.belay.system.lab;

import dev.belay.cli.api.Api;
import dev.belay.cli.local.Server;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;

/**
 * A test with a job of its own on the shared cluster, whose nodes {@code a} and {@code b} are each other's partners. A
 * test that harms a server starts its own {@link Lab} instead. Logs are kept in {@code target/logs}.
 */
public abstract class SystemTest {
    protected static final int MIB = 1 << 20;

    protected final Lab lab = Lab.shared();
    protected final Api api = lab.api();
    protected final Server a = lab.node("a");
    protected final Server b = lab.node("b");
    protected TestJob job;

    @BeforeEach
    final void nameJob(TestInfo test) {
        job = lab.job(test.getTestMethod().orElseThrow().getName());
    }

    @AfterEach
    final void deleteJob() {
        job.close();
    }
}
