/** {@code belay demo}: a node is killed under a running job, which resumes and ends with the same result. */
@NullMarked
package dev.belay.cli.demo;

import org.jspecify.annotations.NullMarked;
