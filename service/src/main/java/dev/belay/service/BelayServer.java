package dev.belay.service;

import dev.belay.service.config.BelayProperties;
import dev.belay.service.config.Role;
import dev.belay.service.coordinator.Standby;
import java.net.InetSocketAddress;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import picocli.CommandLine;

/** {@code belay server}. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableConfigurationProperties(BelayProperties.class)
public class BelayServer {
    private static final int EXIT_USAGE = 2;

    public static void main(String[] args) {
        ServerOptions options = new ServerOptions();
        CommandLine parser = ServerOptions.parser(options);
        String[] arguments;
        try {
            parser.parseArgs(args);
            arguments = options.arguments();
        } catch (CommandLine.ParameterException | IllegalArgumentException e) {
            System.err.println("belay server: " + e.getMessage() + "; see 'belay server --help'");
            System.exit(EXIT_USAGE);
            return;
        }
        if (options.help) {
            parser.usage(System.out);
            return;
        }
        Class<?> source = options.checkup ? OfflineCheckup.class : BelayServer.class;
        if (options.export != null) {
            source = OfflineExport.class;
            // Standard output carries the checkpoint.
            System.setOut(System.err);
        }
        SpringApplication application = new SpringApplication(source);
        application.setWebApplicationType(
                source == BelayServer.class ? WebApplicationType.SERVLET : WebApplicationType.NONE);
        application.setAdditionalProfiles(options.profiles());
        application.setLogStartupInfo(false);
        // Another program's application.yaml in the working directory is none of Belay's business.
        application.setDefaultProperties(Map.of("spring.config.location", "classpath:/application.yaml"));
        if (source == BelayServer.class) {
            application.addInitializers(BelayServer::prepare);
        }
        application.run(arguments);
    }

    /** A standby waits here, before any bean is made: Spring lets no signal end a start that is under way. */
    private static void prepare(ConfigurableApplicationContext context) {
        var environment = context.getEnvironment();
        Binder settings = Binder.get(environment);
        BelayProperties properties = settings.bindOrCreate("belay", BelayProperties.class);
        environment
                .getPropertySources()
                .addLast(new MapPropertySource("tls", properties.tls().asServerProperties()));
        if (environment.matchesProfiles(Role.COORDINATOR)
                && properties.catalog().url() != null) {
            var address = new InetSocketAddress(
                    environment.getRequiredProperty("server.address"),
                    environment.getRequiredProperty("server.port", Integer.class));
            context.getBeanFactory().registerSingleton("catalogLock", Standby.awaitLock(properties.catalog(), address));
        }
    }
}
