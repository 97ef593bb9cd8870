package dev.belay.service.web;

import dev.belay.service.cluster.Grant;
import dev.belay.service.cluster.Grant.Kind;
import dev.belay.service.cluster.Tokens;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Optional;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.authorization.AuthorizationDecision;
import org.springframework.security.authorization.AuthorizationManager;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configurers.AbstractHttpConfigurer;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.web.AuthenticationEntryPoint;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.access.intercept.RequestAuthorizationContext;
import org.springframework.security.web.authentication.AnonymousAuthenticationFilter;
import org.springframework.security.web.authentication.AuthenticationFilter;
import org.springframework.security.web.authentication.preauth.PreAuthenticatedAuthenticationToken;
import tools.jackson.databind.json.JsonMapper;

/** Who may ask for what. There are no sessions and no cookies, so there is nothing to forge. */
@Configuration(proxyBeanMethods = false)
class SecurityConfiguration {
    private static final String BEARER = "Bearer ";
    private static final String OWN_FILES_ONLY =
            "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

    @Bean
    AuthenticationManager tokenCheck(Credentials credentials) {
        return presented -> {
            Grant grant = credentials
                    .find(String.valueOf(presented.getCredentials()))
                    .orElseThrow(() -> new BadCredentialsException("the token is not valid"));
            return new PreAuthenticatedAuthenticationToken(
                    grant,
                    null,
                    AuthorityUtils.createAuthorityList("ROLE_" + grant.kind().name()));
        };
    }

    @Bean
    SecurityFilterChain security(HttpSecurity http, AuthenticationManager tokenCheck, JsonMapper json) {
        AuthenticationEntryPoint challenge = (_, response, cause) -> {
            response.setHeader(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
            refuse(response, HttpStatus.UNAUTHORIZED, explain(cause), json);
        };
        AuthenticationFilter bearer = new AuthenticationFilter(tokenCheck, SecurityConfiguration::bearerToken);
        bearer.setSuccessHandler((request, _, caller) -> request.setAttribute(ActionLog.CALLER, caller.getPrincipal()));
        bearer.setFailureHandler(challenge::commence);

        return http.csrf(AbstractHttpConfigurer::disable)
                .logout(AbstractHttpConfigurer::disable)
                .requestCache(AbstractHttpConfigurer::disable)
                .sessionManagement(sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
                .headers(headers -> headers.contentSecurityPolicy(policy -> policy.policyDirectives(OWN_FILES_ONLY)))
                .addFilterBefore(bearer, AnonymousAuthenticationFilter.class)
                .addFilterBefore(new ActionLog(), AuthenticationFilter.class)
                .exceptionHandling(errors -> errors.authenticationEntryPoint(challenge)
                        .accessDeniedHandler((request, response, _) -> refuse(
                                response,
                                HttpStatus.FORBIDDEN,
                                ((Grant) request.getAttribute(ActionLog.CALLER)).describe(),
                                json)))
                .authorizeHttpRequests(requests -> requests.requestMatchers("/api/v1/agents/**", "/api/v1/checkups")
                        .hasAnyRole(Kind.ADMIN.name(), Kind.NODE.name())
                        .dispatcherTypeMatchers(DispatcherType.ERROR)
                        .permitAll()
                        .requestMatchers("/actuator/health/**", "/", "/page/*")
                        .permitAll()
                        .requestMatchers(HttpMethod.GET, "/api/v1/openapi", "/api/v1/caller")
                        .authenticated()
                        .requestMatchers(HttpMethod.GET, "/api/v1/nodes/**", "/actuator/prometheus")
                        .hasAnyRole(Kind.ADMIN.name(), Kind.READ_ONLY.name())
                        .requestMatchers(HttpMethod.GET, "/api/v1/jobs")
                        .hasAnyRole(Kind.ADMIN.name(), Kind.READ_ONLY.name(), Kind.TENANT.name())
                        .requestMatchers(HttpMethod.POST, "/api/v1/jobs")
                        .hasAnyRole(Kind.ADMIN.name(), Kind.TENANT.name())
                        .requestMatchers(HttpMethod.GET, "/api/v1/jobs/{job}/**")
                        .access(forJob(Grant::sees))
                        .requestMatchers("/api/v1/jobs/{job}/**")
                        .access(forJob(Grant::owns))
                        .anyRequest()
                        .hasRole(Kind.ADMIN.name()))
                .build();
    }

    /** It goes by the name alone, so a refusal does not tell whether the job exists. */
    private static AuthorizationManager<RequestAuthorizationContext> forJob(BiPredicate<Grant, String> allows) {
        return (caller, request) -> new AuthorizationDecision(Optional.ofNullable(caller.get())
                .map(Authentication::getPrincipal)
                .filter(principal -> principal instanceof Grant grant
                        && allows.test(grant, request.getVariables().getOrDefault("job", "")))
                .isPresent());
    }

    private static @Nullable Authentication bearerToken(HttpServletRequest request) {
        String header = request.getHeader(HttpHeaders.AUTHORIZATION);
        return header != null && header.regionMatches(true, 0, BEARER, 0, BEARER.length())
                ? new PreAuthenticatedAuthenticationToken("bearer", Tokens.hash(header.substring(BEARER.length())))
                : null;
    }

    private static String explain(AuthenticationException cause) {
        return cause instanceof BadCredentialsException
                ? "the token is not valid"
                : "send a token as 'Authorization: Bearer TOKEN'; the admin token is in $BELAY_HOME/token on the coordinator";
    }

    private static void refuse(HttpServletResponse response, HttpStatus status, String sentence, JsonMapper json)
            throws IOException {
        response.setStatus(status.value());
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        json.writeValue(response.getOutputStream(), ProblemDetail.forStatusAndDetail(status, sentence));
    }
}
