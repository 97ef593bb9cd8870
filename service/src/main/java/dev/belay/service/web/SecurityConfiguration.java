package dev.belay.service.web;

import dev.belay.service.cluster.Tokens;
import dev.belay.service.config.OwnToken;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configurers.AbstractHttpConfigurer;
import org.springframework.security.config.http.SessionCreationPolicy;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.web.AuthenticationEntryPoint;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.AnonymousAuthenticationFilter;
import org.springframework.security.web.authentication.AuthenticationFilter;
import org.springframework.security.web.authentication.preauth.PreAuthenticatedAuthenticationToken;
import tools.jackson.databind.json.JsonMapper;

/** Everything but health needs a bearer token. There are no sessions and no cookies, so there is nothing to forge. */
@Configuration(proxyBeanMethods = false)
class SecurityConfiguration {
    private static final String BEARER = "Bearer ";

    @Bean
    AuthenticationManager tokenCheck(OwnToken token) {
        return presented -> {
            if (!token.hasHash(String.valueOf(presented.getCredentials()))) {
                throw new BadCredentialsException("the token is not valid");
            }
            return new PreAuthenticatedAuthenticationToken(
                    "admin", null, AuthorityUtils.createAuthorityList("ROLE_ADMIN"));
        };
    }

    @Bean
    SecurityFilterChain security(HttpSecurity http, AuthenticationManager tokenCheck, JsonMapper json) {
        AuthenticationEntryPoint refusal = (_, response, cause) -> refuse(response, cause, json);
        AuthenticationFilter bearer = new AuthenticationFilter(tokenCheck, SecurityConfiguration::bearerToken);
        bearer.setSuccessHandler((_, _, _) -> {});
        bearer.setFailureHandler(refusal::commence);
        return http.csrf(AbstractHttpConfigurer::disable)
                .logout(AbstractHttpConfigurer::disable)
                .requestCache(AbstractHttpConfigurer::disable)
                .sessionManagement(sessions -> sessions.sessionCreationPolicy(SessionCreationPolicy.STATELESS))
                .addFilterBefore(bearer, AnonymousAuthenticationFilter.class)
                .exceptionHandling(errors -> errors.authenticationEntryPoint(refusal))
                .authorizeHttpRequests(requests -> requests.dispatcherTypeMatchers(DispatcherType.ERROR)
                        .permitAll()
                        .requestMatchers("/actuator/health", "/actuator/health/**")
                        .permitAll()
                        .anyRequest()
                        .hasRole("ADMIN"))
                .build();
    }

    private static @Nullable Authentication bearerToken(HttpServletRequest request) {
        String header = request.getHeader(HttpHeaders.AUTHORIZATION);
        return header != null && header.regionMatches(true, 0, BEARER, 0, BEARER.length())
                ? new PreAuthenticatedAuthenticationToken("bearer", Tokens.hash(header.substring(BEARER.length())))
                : null;
    }

    private static void refuse(HttpServletResponse response, AuthenticationException cause, JsonMapper json)
            throws IOException {
        String sentence = cause instanceof BadCredentialsException
                ? "the token is not valid"
                : "send a token as 'Authorization: Bearer TOKEN'; the admin token is in $BELAY_HOME/token on the coordinator";
        response.setStatus(HttpStatus.UNAUTHORIZED.value());
        response.setHeader(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        json.writeValue(
                response.getOutputStream(), ProblemDetail.forStatusAndDetail(HttpStatus.UNAUTHORIZED, sentence));
    }
}
