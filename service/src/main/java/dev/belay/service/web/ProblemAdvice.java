package dev.belay.service.web;

import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.TypeMismatchException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.mvc.method.annotation.ResponseEntityExceptionHandler;
import tools.jackson.core.JacksonException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;

/** Makes every error a problem detail, and has it name the field where there is one. */
@RestControllerAdvice
class ProblemAdvice extends ResponseEntityExceptionHandler {
    @Override
    protected @Nullable ResponseEntity<Object> handleHttpMessageNotReadable(
            HttpMessageNotReadableException e, HttpHeaders headers, HttpStatusCode status, WebRequest request) {
        ResponseStatusException problem =
                switch (e.getMostSpecificCause() instanceof ResponseStatusException own ? own : e.getCause()) {
                    case ResponseStatusException tooLarge -> tooLarge;
                    case UnrecognizedPropertyException unknown ->
                        Problems.badField(
                                field(unknown),
                                "is no field of this request, which takes " + unknown.getKnownPropertyIds());
                    case MismatchedInputException wrong
                    when !wrong.getPath().isEmpty() -> Problems.badField(field(wrong), "must be " + expected(wrong));
                    case JacksonException wrong
                    when !wrong.getPath().isEmpty() ->
                        Problems.badField(field(wrong), "cannot be read: " + wrong.getOriginalMessage());
                    case StreamReadException wrong ->
                        new ResponseStatusException(status, "the body is not JSON: " + wrong.getOriginalMessage());
                    case null, default -> new ResponseStatusException(status, "the body must be one JSON object");
                };
        return handleExceptionInternal(problem, null, headers, problem.getStatusCode(), request);
    }

    @Override
    protected @Nullable ResponseEntity<Object> handleTypeMismatch(
            TypeMismatchException e, HttpHeaders headers, HttpStatusCode status, WebRequest request) {
        ResponseStatusException problem =
                Problems.badField(String.valueOf(e.getPropertyName()), "must be a whole number");
        return handleExceptionInternal(problem, null, headers, status, request);
    }

    @ExceptionHandler(RuntimeException.class)
    ProblemDetail unexpected(RuntimeException e) {
        logger.error("A request failed", e);
        return ProblemDetail.forStatusAndDetail(
                HttpStatus.INTERNAL_SERVER_ERROR, "the request failed; the server's log says why");
    }

    private static String field(JacksonException e) {
        return e.getPath().stream()
                .map(step -> Objects.requireNonNullElse(step.getPropertyName(), String.valueOf(step.getIndex())))
                .collect(Collectors.joining("."));
    }

    private static String expected(MismatchedInputException e) {
        Class<?> type = e.getTargetType();
        return type != null && Number.class.isAssignableFrom(type)
                ? "a whole number"
                : type == String.class ? "a string" : "of another type";
    }
}
