import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Monitors, a ReentrantLock and an atomic: transfers between accounts, by one thread and then by two. */
public class Locks {
    static final int ROUNDS = 45 * Integer.getInteger("scale", 1);

    static final class Account {
        final int id;
        private long balance;

        Account(int id) {
            this.id = id;
        }

        synchronized void add(long amount) {
            balance += amount;
        }

        synchronized long balance() {
            return balance;
        }
    }

    private final Account[] accounts = new Account[64];
    private final AtomicLong transfers = new AtomicLong();
    private final Lock auditLock = new ReentrantLock();
    private long audited;

    Locks() {
        for (int i = 0; i < accounts.length; i++) {
            accounts[i] = new Account(i);
        }
    }

    void transfer(Account from, Account to, long amount) {
        synchronized (from.id < to.id ? from : to) {
            synchronized (from.id < to.id ? to : from) {
                from.add(-amount);
                to.add(amount);
            }
        }
        transfers.incrementAndGet();
    }

    void audit(long amount) {
        auditLock.lock();
        try {
            audited += amount;
        } finally {
            auditLock.unlock();
        }
    }

    void work(int seed, int count) {
        for (int i = 0; i < count; i++) {
            seed = seed * 1_664_525 + 1_013_904_223;
            long amount = seed & 0xFF;
            transfer(accounts[seed >>> 26], accounts[(seed >>> 20) % accounts.length], amount);
            if (i % 4 == 0) {
                audit(amount);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Locks bank = new Locks();
        bank.work(1, ROUNDS * 50_000);
        Thread other = new Thread(() -> bank.work(2, ROUNDS * 5000));
        other.start();
        bank.work(3, ROUNDS * 5000);
        other.join();
        long checksum = bank.transfers.get() + bank.audited;
        for (Account account : bank.accounts) {
            checksum = checksum * 31 + account.balance();
        }
        System.out.println(checksum);
    }
}
