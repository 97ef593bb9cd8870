package dev.belay.service.store;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;

class DirectoryContractTest extends StoreContract {
    @TempDir
    private Path root;

    @Override
    Store newStore() {
        return new DirectoryStore(root);
    }

    @Override
    List<String> whereabouts() {
        return List.of(root.toString());
    }
}
