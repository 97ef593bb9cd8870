package dev.belay.service.coordinator.tokens;

import dev.belay.dataplane.pool.Share;
import dev.belay.service.checkpoint.Json;
import dev.belay.service.cluster.Grant;
import dev.belay.service.cluster.Grant.Kind;
import dev.belay.service.cluster.Tokens;
import dev.belay.service.config.BelayProperties;
import dev.belay.service.config.OwnToken;
import dev.belay.service.config.Role;
import dev.belay.service.config.StartFailure;
import dev.belay.service.web.Credentials;
import dev.belay.service.web.Problems;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Profile;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Every token that is valid, by its hash. Any thread may look; changes belong to the loop. */
@Component
@Profile(Role.COORDINATOR)
public final class TokenRegistry implements Credentials {
    private static final int MAX_TOKENS = 10_000;

    private final JdbcClient jdbc;
    private final Map<String, Token> byHash = new ConcurrentHashMap<>();
    private final List<Runnable> listeners = new ArrayList<>();

    /** By prefix, of which none begins with another. */
    private final NavigableMap<String, Share> shares = new TreeMap<>();

    TokenRegistry(JdbcClient jdbc, OwnToken admin, BelayProperties properties) {
        this.jdbc = jdbc;
        jdbc.sql("SELECT hash, detail FROM tokens").query(row -> {
            byHash.put(row.getString(1), Json.MAPPER.readValue(row.getString(2), Token.class));
        });
        configure(Kind.ADMIN, admin.value());
        configure(Kind.NODE, properties.nodeToken());
        configure(Kind.READ_ONLY, properties.readOnlyToken());
        changed();
    }

    @Override
    public Optional<Grant> find(String hash) {
        return Optional.ofNullable(byHash.get(hash)).map(Token::grant);
    }

    /** Why a process with this token may not run or read the job; empty if it may. */
    public Optional<String> objection(String hash, String job) {
        return find(hash)
                .map(grant -> Optional.of("its " + grant.describe()).filter(_ -> !grant.owns(job)))
                .orElse(Optional.of(
                        "its token is missing or not valid: set BELAY_TOKEN, or use the server's BELAY_HOME"));
    }

    /** The share of the tenant that a job belongs to, whoever runs it. */
    public Optional<Share> shareOf(String job) {
        return Optional.ofNullable(shares.floorEntry(job))
                .map(Map.Entry::getValue)
                .filter(share -> job.startsWith(share.owner()));
    }

    /** By hash, the tokens that agents answer too. */
    public Map<String, Grant> operators() {
        return byHash.entrySet().stream()
                .filter(entry -> entry.getValue().kind() == Kind.ADMIN
                        || entry.getValue().kind() == Kind.READ_ONLY)
                .collect(Collectors.toMap(
                        Map.Entry::getKey, entry -> entry.getValue().grant()));
    }

    public void subscribe(Runnable onChange) {
        listeners.add(onChange);
    }

    Stream<Token> all() {
        return byHash.values().stream().sorted(Comparator.comparing(Token::name));
    }

    void add(Token token, String hash) {
        String prefix = token.prefix();
        Optional<String> rival = shares.keySet().stream()
                .filter(other -> prefix != null
                        && !other.equals(prefix)
                        && (other.startsWith(prefix) || prefix.startsWith(other)))
                .findFirst();
        if (all().anyMatch(other -> other.name().equals(token.name()))) {
            throw Problems.conflict("there is a token named " + token.name() + " already");
        } else if (rival.isPresent()) {
            throw Problems.conflict("the tenants " + prefix + " and " + rival.get() + " would have jobs in common");
        } else if (byHash.size() >= MAX_TOKENS) {
            throw Problems.conflict("there are " + MAX_TOKENS + " tokens already: revoke some");
        }
        jdbc.sql("INSERT INTO tokens (name, hash, detail) VALUES (?, ?, ?)")
                .params(token.name(), hash, Json.MAPPER.writeValueAsString(token))
                .update();
        byHash.put(hash, token);
        changed();
    }

    void revoke(String name) {
        Token token = all().filter(its -> its.name().equals(name))
                .findFirst()
                .orElseThrow(() -> Problems.notFound("there is no token " + name));
        if (token.createdAt() == null) {
            throw Problems.conflict(
                    "token " + name + " comes from the coordinator's settings: change it there, and restart");
        }
        jdbc.sql("DELETE FROM tokens WHERE name = ?").param(name).update();
        byHash.values().remove(token);
        changed();
    }

    private void configure(Kind kind, @Nullable String secret) {
        if (secret != null
                && byHash.put(Tokens.hash(secret), new Token(kind.toString(), kind, null, null, null)) != null) {
            throw new StartFailure(
                    "the " + kind + " token in the settings is the same as another token: give each its own");
        }
    }

    /** Of a tenant's tokens, the newest sets its share. */
    private void changed() {
        shares.clear();
        byHash.values().stream()
                .filter(token -> token.kind() == Kind.TENANT)
                .sorted(Comparator.comparing(token -> Objects.requireNonNull(token.createdAt())))
                .map(token -> new Share(token.grant().prefix(), Objects.requireNonNull(token.share())))
                .forEach(share -> shares.put(share.owner(), share));
        listeners.forEach(Runnable::run);
    }
}
