package dev.belay.service.config;

import dev.belay.service.cluster.Tokens;
import dev.belay.service.store.WatchedStore;
import java.io.IOException;
import java.util.Optional;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** What both roles need. */
@Configuration(proxyBeanMethods = false)
class SharedConfiguration {
    @Bean
    Home home(BelayProperties properties) {
        try {
            return new Home(properties.home());
        } catch (IOException e) {
            throw new StartFailure("cannot use " + properties.home() + " as BELAY_HOME: " + e, e);
        }
    }

    @Bean
    OwnToken ownToken(BelayProperties properties, Home home, Environment environment) throws IOException {
        Optional<String> given = Optional.ofNullable(properties.token());
        if (environment.matchesProfiles(Role.COORDINATOR)) {
            return new OwnToken(
                    given.isPresent() ? given.get() : Tokens.clean(home.readOrCreate("token", Tokens::generate)));
        }
        return new OwnToken(Tokens.clean((given.isPresent() ? given : home.read("token"))
                .orElseThrow(() -> new StartFailure("an agent needs the coordinator's token: set BELAY_TOKEN"))));
    }

    @Bean
    WatchedStore store(BelayProperties properties) {
        return new WatchedStore(properties.openStore());
    }
}
