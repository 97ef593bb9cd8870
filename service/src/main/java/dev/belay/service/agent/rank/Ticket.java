package dev.belay.service.agent.rank;

import dev.belay.service.cluster.RankReport;
import java.nio.ByteBuffer;

/**
 * What an agent has a rank keep for it, so that the next agent on this node knows the rank again.
 *
 * @param hadMessages the rank has used its VCs, or was restored with messages in them
 * @param streams it keeps state in streams
 * @param callBase as {@code Membership} has it
 */
public record Ticket(
        long session,
        RankReport.Member member,
        boolean started,
        boolean hadMessages,
        boolean streams,
        int rank,
        int ranks,
        long callBase) {
    static final int BYTES = 39;

    void writeTo(ByteBuffer out) {
        out.putLong(session).putLong(member.incarnation()).putInt(member.number());
        out.put((byte) (started ? 1 : 0)).put((byte) (hadMessages ? 1 : 0)).put((byte) (streams ? 1 : 0));
        out.putInt(rank).putInt(ranks).putLong(callBase);
    }

    static Ticket readFrom(ByteBuffer in, boolean messaged) {
        long session = in.getLong();
        RankReport.Member member = new RankReport.Member(in.getLong(), in.getInt());
        return new Ticket(
                session,
                member,
                in.get() != 0,
                in.get() != 0 || messaged,
                in.get() != 0,
                in.getInt(),
                in.getInt(),
                in.getLong());
    }
}
