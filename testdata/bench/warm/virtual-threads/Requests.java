import java.util.List;
import java.util.concurrent.*;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;

public class Requests implements Callable<String> {
    /** Stands for a remote service: each answer comes from another thread. */
    static class Connection {
        final BlockingQueue<FutureTask<Long>> questions = new LinkedBlockingQueue<>();

        Connection() {
            Thread.startVirtualThread(() -> {
                try {
                    while (true) {
                        questions.take().run();
                    }
                } catch (InterruptedException e) {
                    throw new AssertionError(e);
                }
            });
        }

        long price(Inputs.Line line) throws Exception {
            FutureTask<Long> answer = new FutureTask<>(() -> line.count() * line.cents());
            questions.put(answer);
            return answer.get();
        }
    }

    final List<Inputs.Order> orders = new Inputs().orders(5000);
    final GenericObjectPool<Connection> pool;

    Requests() {
        var configuration = new GenericObjectPoolConfig<Connection>();
        configuration.setJmxEnabled(false);
        pool = new GenericObjectPool<>(new BasePooledObjectFactory<>() {
            public Connection create() {
                return new Connection();
            }

            public PooledObject<Connection> wrap(Connection connection) {
                return new DefaultPooledObject<>(connection);
            }
        }, configuration);
    }

    long serve(Inputs.Order order) throws Exception {
        Connection connection = pool.borrowObject();
        try {
            long cents = 0;
            for (Inputs.Line line : order.lines()) {
                cents += connection.price(line);
            }
            return cents;
        } finally {
            pool.returnObject(connection);
        }
    }

    public String call() throws Exception {
        long cents = 0;
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Long> answer : orders.stream().map(order -> threads.submit(() -> serve(order))).toList()) {
                cents += answer.get();
            }
        }
        return cents + " cents";
    }
}
