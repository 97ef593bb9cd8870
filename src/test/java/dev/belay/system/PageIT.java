package dev.belay.system;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Level;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.TestJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** The coordinator's page in headless Chromium. Its screenshots go to {@code target/logs}. */
class PageIT {
    private static final String HOSTILE = "<img/src=x/onerror=document.title='owned'><b>bold</b>";

    @AutoClose
    private static final Lab LAB = new Lab("page", "--memory", "1GB").startNodes("n01", "n02", "n03");

    @AutoClose("quit")
    private static final ChromeDriver BROWSER = startBrowser();

    @Test
    void anOperatorCheckpointsAndRestartsAJob() throws IOException {
        try (TestJob heat = new TestJob(LAB.cluster(), "heat-2d");
                TestJob ocean = new TestJob(LAB.cluster(), "ocean-model");
                TestJob mesh = new TestJob(LAB.cluster(), "mesh-refine")) {
            mesh.launch(LAB.node("n03"))
                    .protect("state", 24 << 20)
                    .fresh()
                    .save(1200, Level.DURABLE)
                    .succeed("detach");
            ocean.launch(LAB.node("n02"), LAB.node("n03"))
                    .protect("state", 48 << 20)
                    .fresh()
                    .save(86_400, Level.DURABLE);
            heat.set("keep", 8)
                    .launchProgram(
                            List.of(LAB.node("n01"), LAB.node("n02")),
                            LAB.cluster().distribution().program("heat"),
                            2048,
                            Long.MAX_VALUE,
                            "unused");
            heat.awaitState("running");
            signIn(LAB.cluster().token());

            for (int epoch = 1; epoch <= 4; epoch++) {
                click("[data-job=heat-2d] [data-action=checkpoints]");
                awaitText("#epochs tr", epoch + " durable");
            }
            assertThat(BROWSER.findElements(By.cssSelector("#epochs .timeline .flushing")))
                    .hasSize(4);
            awaitText("#charts", "Send window");
            awaitText("#summary", "3 of 3");
            Files.write(Path.of("target/logs/page/page.png"), BROWSER.getScreenshotAs(OutputType.BYTES));

            click("[data-job=heat-2d] [data-action=restarts]");
            awaitText("#confirm", "heat-2d rolls back");
            click("#confirm .danger");
            assertThat(heat.awaitIncarnationAfter(1).resumedFrom()).isEqualTo(4);
            click("[data-node=n03] button");
            awaitText("#plane-node", "n03");
        }
    }

    @Test
    void aHostileObjectNameStaysText() {
        try (TestJob job = LAB.job("hostile")) {
            job.launch(LAB.node("n01"))
                    .protect(HOSTILE, 8)
                    .fresh()
                    .succeed("stream " + HOSTILE + " 8 1 8")
                    .succeed("checkpoint 1");
            signIn(LAB.api()
                    .createToken(Map.of("name", "watcher", "kind", "read-only"))
                    .secret());
            awaitText("#epochs", HOSTILE);
            assertThat(BROWSER.findElements(By.cssSelector("main :is(img, b, [data-action])")))
                    .isEmpty();
            assertThat(BROWSER.getTitle()).isEqualTo("Belay");
        }
    }

    @Test
    void aTenantSeesItsOwnJobsAloneAndAWrongTokenNothing() {
        try (TestJob own = LAB.job("team").set("keep", 1);
                TestJob other = LAB.job("other").set("keep", 1)) {
            signIn("wröng");
            awaitText("#trouble", "not valid");
            signIn(LAB.api()
                    .createToken(Map.of("name", "team", "kind", "tenant", "prefix", "team"))
                    .secret());
            awaitText("#jobs", own.name());
            assertThat(BROWSER.findElement(By.tagName("main")).getText()).doesNotContain(other.name(), "n01");
        }
    }

    private static void signIn(String token) {
        BROWSER.get(LAB.cluster().coordinator().url());
        BROWSER.executeScript("sessionStorage.clear()");
        awaitText("#sign-in", "Sign in");
        BROWSER.findElement(By.id("token")).sendKeys(token + "\n");
    }

    private static void click(String selector) {
        eventually()
                .ignoreExceptions()
                .untilAsserted(() -> BROWSER.findElement(By.cssSelector(selector + ":enabled"))
                        .click());
    }

    private static void awaitText(String selector, String text) {
        eventually()
                .pollInterval(Duration.ofMillis(200))
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(
                                BROWSER.findElement(By.cssSelector(selector)).getText())
                        .contains(text));
    }

    private static ChromeDriver startBrowser() {
        var options = new ChromeOptions()
                .setBinary(Lab.tool("chromium/bin/chromium").toFile())
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                        "--hide-scrollbars",
                        "--window-size=1280,1140")
                .addArguments(Lab.isRoot() ? List.of("--no-sandbox") : List.of());
        return new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(
                                Lab.tool("chromium/bin/chromedriver").toFile())
                        .build(),
                options);
    }
}
