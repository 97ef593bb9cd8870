/** Jobs, their incarnations and their epochs. Whenever something changes, a job takes a turn: each rule looks at all that the agents report and moves the job on, the catalog is written, and new orders go out. */
@NullMarked
package dev.belay.service.coordinator.jobs;

import org.jspecify.annotations.NullMarked;
