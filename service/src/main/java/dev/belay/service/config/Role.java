package dev.belay.service.config;

/** The Spring profiles that {@code --role} turns on. */
public final class Role {
    public static final String COORDINATOR = "coordinator";
    public static final String AGENT = "agent";

    private Role() {}
}
