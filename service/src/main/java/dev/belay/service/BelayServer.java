package dev.belay.service;

import dev.belay.service.config.BelayProperties;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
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
        application.run(arguments);
    }
}
