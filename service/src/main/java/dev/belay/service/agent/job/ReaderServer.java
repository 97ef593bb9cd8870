package dev.belay.service.agent.job;

import dev.belay.service.agent.rank.Call;
import dev.belay.service.agent.rank.Hello;
import dev.belay.service.agent.rank.RankConnection;
import dev.belay.service.agent.rank.Result;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Serves a process that reads a job's checkpoints from outside it. The coordinator checks its token at its first call. */
final class ReaderServer extends CallServer {
    ReaderServer(LocalJob job, RankConnection connection, Hello hello) {
        super(job, connection, hello);
    }

    @Override
    @Nullable
    Result admit() throws IOException {
        connection.welcomeReader();
        return null;
    }

    @Override
    @Nullable
    Result answer(Call call) throws IOException, InterruptedException {
        return switch (call) {
            case Call.Listing listing -> view.list(listing, View.Standpoint.OUTSIDE);
            case Call.Read read -> view.read(read, View.Standpoint.OUTSIDE);
            case Call.Regions _, Call.BadRegions _ -> null;
            default -> Result.error(Result.Code.INVALID, "a handle from belay_open can only read");
        };
    }

    @Override
    public String toString() {
        return "a reader of job " + job.name();
    }
}
