package dev.belay.cli;

import dev.belay.cli.files.Names;
import picocli.CommandLine.ITypeConverter;

/** The service's rule for a job's name. A name such as {@code ..} would change the URL before the service saw it. */
final class JobName implements ITypeConverter<String> {
    @Override
    public String convert(String name) {
        if (!name.matches("[A-Za-z0-9][A-Za-z0-9._-]{0,127}")) {
            throw new IllegalArgumentException(
                    Names.show(name)
                            + " is not a job's name: use 1 to 128 letters, digits, '.', '_' or '-', and begin with a letter or digit");
        }
        return name;
    }
}
