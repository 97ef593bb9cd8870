package dev.belay.service.config;

/** The token that this process was given or made: the admin token on a coordinator. */
public record OwnToken(String value) {

    @Override
    public String toString() {
        return "(secret)";
    }
}
