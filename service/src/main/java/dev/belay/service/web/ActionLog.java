package dev.belay.service.web;

import dev.belay.service.checkpoint.Json;
import dev.belay.service.cluster.Grant;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.web.filter.OncePerRequestFilter;
import org.springframework.web.util.ContentCachingRequestWrapper;

/** Bounds the body of each request by which an operator changes something, and logs it in one line, refused or not. */
final class ActionLog extends OncePerRequestFilter {
    /** The request attribute that has the caller's {@link Grant}. */
    static final String CALLER = ActionLog.class.getName();

    private static final int BODY_MAX_BYTES = 64 << 10;
    private static final int BODY_SHOWN = 500;
    private static final Logger LOG = LoggerFactory.getLogger("dev.belay.audit");

    private record Action(
            @Nullable String token,
            Grant.@Nullable Kind kind,
            String from,
            String method,
            String path,
            String body,
            int status) {}

    @Override
    protected boolean shouldNotFilter(HttpServletRequest request) {
        return request.getMethod().equals("GET")
                || request.getMethod().equals("HEAD")
                || request.getServletPath().startsWith("/api/v1/agents/");
    }

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws ServletException, IOException {
        var bounded = new ContentCachingRequestWrapper(request, BODY_MAX_BYTES) {
            @Override
            protected void handleContentOverflow(int limit) {
                throw Problems.tooLarge(limit);
            }
        };
        try {
            chain.doFilter(bounded, response);
        } finally {
            Grant caller = (Grant) request.getAttribute(CALLER);
            String body = new String(bounded.getContentAsByteArray(), StandardCharsets.UTF_8);
            LOG.info(
                    "audit {}",
                    Json.MAPPER.writeValueAsString(new Action(
                            caller == null ? null : caller.name(),
                            caller == null ? null : caller.kind(),
                            request.getRemoteAddr(),
                            request.getMethod(),
                            request.getRequestURI(),
                            body.substring(0, Math.min(body.length(), BODY_SHOWN)),
                            response.getStatus())));
        }
    }
}
