/** The Spring Boot application, which runs as coordinator, agent or both. */
@NullMarked
package dev.belay.service;

import org.jspecify.annotations.NullMarked;
