package dev.belay.service.coordinator.tokens;

import dev.belay.dataplane.pool.Share;
import dev.belay.service.cluster.Grant;
import dev.belay.service.cluster.Grant.Kind;
import dev.belay.service.cluster.Tokens;
import dev.belay.service.config.Role;
import dev.belay.service.coordinator.Loop;
import dev.belay.service.web.Paging;
import dev.belay.service.web.Problems;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.security.core.annotation.AuthenticationPrincipal;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile(Role.COORDINATOR)
@RequestMapping("/api/v1")
@Tag(name = "Tokens")
class TokenController {
    private static final int DEFAULT_SHARE = 50;

    record TokenRequest(
            @Nullable String name,

            @Schema(allowableValues = {"admin", "read-only", "node", "tenant"}) @Nullable
            String kind,

            @Schema(description = "A tenant's: its jobs' names begin with this", example = "climate-") @Nullable
            String prefix,

            @Schema(description = "A tenant's: its percentage of each node's pool; as before, or 50") @Nullable
            Integer share) {}

    record NewToken(
            @Schema(description = "It is shown this once") String secret, Token token) {}

    private final Loop loop;
    private final TokenRegistry tokens;

    TokenController(Loop loop, TokenRegistry tokens) {
        this.loop = loop;
        this.tokens = tokens;
    }

    @GetMapping("/caller")
    @Operation(summary = "Show what the caller's token allows")
    Grant getCaller(@AuthenticationPrincipal Grant caller) {
        return caller;
    }

    @GetMapping("/tokens")
    @Operation(summary = "List the tokens, without their secrets")
    ResponseEntity<List<Token>> listTokens(@ParameterObject Paging paging) {
        return paging.answer(
                paging.take(tokens.all().filter(token -> token.name().compareTo(paging.afterName()) > 0)), Token::name);
    }

    @PostMapping("/tokens")
    @ResponseStatus(HttpStatus.CREATED)
    @Operation(
            summary = "Make a token",
            description = "Tokens with the same prefix are of one tenant, whose share the newest sets.")
    NewToken createToken(@RequestBody TokenRequest request) {
        String secret = Tokens.generate();
        return loop.call(() -> {
            Token token = validate(request);
            tokens.add(token, Tokens.hash(secret));
            return new NewToken(secret, token);
        });
    }

    @DeleteMapping("/tokens/{token}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    @Operation(summary = "Revoke a token", description = "Ranks that have attached with it run on until they end.")
    void revokeToken(@PathVariable String token) {
        loop.run(() -> tokens.revoke(token));
    }

    private Token validate(TokenRequest request) {
        String name = Problems.validName("name", Problems.required("name", request.name));
        List<Kind> kinds = List.of(Kind.values());
        Kind kind = Problems.choice("kind", Problems.required("kind", request.kind), kinds);
        if (kinds.stream().anyMatch(its -> its.toString().equals(name))) {
            throw Problems.badField("name", "is kept for the " + name + " token of the coordinator's settings");
        } else if (kind != Kind.TENANT && (request.prefix != null || request.share != null)) {
            throw Problems.badField(request.prefix != null ? "prefix" : "share", "is only for a tenant");
        } else if (kind != Kind.TENANT) {
            return new Token(name, kind, null, null, Instant.now());
        }
        String prefix = Problems.validName("prefix", Problems.required("prefix", request.prefix));
        int share = Objects.requireNonNullElseGet(
                request.share, () -> tokens.shareOf(prefix).map(Share::percent).orElse(DEFAULT_SHARE));
        if (share < 1 || share > 100) {
            throw Problems.badField("share", "must be from 1 to 100");
        }
        return new Token(name, kind, prefix, share, Instant.now());
    }
}
