/** Many agents that are only simulated, against the real coordinator. */
package dev.belay.system.scale;
