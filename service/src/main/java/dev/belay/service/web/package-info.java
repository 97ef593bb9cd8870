/** What all HTTP endpoints share: bearer tokens, problem details, bounded requests and the OpenAPI document. */
@NullMarked
package dev.belay.service.web;

import org.jspecify.annotations.NullMarked;
