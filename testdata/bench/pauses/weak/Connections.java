import java.lang.ref.*;
import java.util.*;
import java.util.concurrent.locks.LockSupport;

public class Connections implements Load.Service {
    static final class Connection {
        final String peer;
        final byte[] buffer;
        volatile boolean isClosed;
        Thread reader;

        Connection(String peer, int size) {
            this.peer = peer;
            buffer = new byte[size];
        }

        void read() {
            while (!isClosed) LockSupport.park();
        }
    }

    static final int CONNECTION_BYTES = 3500;

    final Cleaner cleaner = Cleaner.create();
    final Map<Connection, String> labels = new WeakHashMap<>();
    Connection[] open;
    WeakReference<?>[] watched;

    public int rate() {
        return 20;
    }

    void connect(int index, SplittableRandom random) {
        Connection connection = new Connection(Load.text(random, 20, 40).intern(), random.nextInt(1000, 5000));
        labels.put(connection, Load.text(random, 8, 30));
        watched[index] = new WeakReference<>(connection);
        if (random.nextInt(4) == 0) cleaner.register(connection, () -> {});
        if (random.nextInt(8) == 0) connection.reader = Thread.startVirtualThread(connection::read);
        open[index] = connection;
    }

    public void fill(long bytes, SplittableRandom random) {
        open = new Connection[(int) (bytes / CONNECTION_BYTES)];
        watched = new WeakReference<?>[open.length];
        for (int index = 0; index < open.length; index++) connect(index, random);
    }

    public long serve(SplittableRandom random) {
        int index = random.nextInt(open.length);
        open[index].isClosed = true;
        LockSupport.unpark(open[index].reader);
        connect(index, random);
        Connection other = (Connection) watched[random.nextInt(open.length)].get();
        return labels.get(other).length() + other.peer.length();
    }
}
