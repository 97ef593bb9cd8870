package dev.belay.service.checkpoint;

import java.util.regex.Pattern;

/** The rule for names that become part of paths, keys and URLs. */
public final class JobNames {
    private static final Pattern VALID = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,127}");

    private JobNames() {}

    public static boolean isValid(String name) {
        return VALID.matcher(name).matches();
    }

    /** Returns the name, or throws with the rule. */
    public static String require(String what, String name) {
        if (!isValid(name)) {
            String shown = name.length() > 140 ? name.substring(0, 140) + "…" : name;
            throw new IllegalArgumentException(
                    what + " '" + shown.replaceAll("\\p{Cntrl}", "?")
                            + "' is not valid: use 1 to 128 letters, digits, '.', '_' or '-', and begin with a letter or digit");
        }
        return name;
    }
}
