/** What agents and the coordinator say to each other. Reports and orders each give a whole state, so one that is lost or repeated does no harm, and either side can restart. */
@NullMarked
package dev.belay.service.cluster;

import org.jspecify.annotations.NullMarked;
