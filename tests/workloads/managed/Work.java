import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongConsumer;

/** Usage: Work MODE SECONDS. Prints how long each of its methods ran, as JSON on standard error. */
public class Work {
    static final ReentrantLock LOCK = new ReentrantLock();
    static long end, waited, state = 1;
    static Object[] kept;

    static long spin(int rounds) {
        long value = state;
        for (long i = 0; i < rounds; i++) value = (value ^ value >> 7) * 31 + i; // the hot line
        return state = value;
    }

    static void sixty() { spin(15_000_000); }
    static void thirty() { spin(7_500_000); }
    static void ten() { spin(2_500_000); }

    static void shares() {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        long[] spent = new long[3];
        while (System.nanoTime() < end) {
            long first = clock.getCurrentThreadCpuTime();
            sixty(); // the calling line
            long second = clock.getCurrentThreadCpuTime();
            thirty();
            long third = clock.getCurrentThreadCpuTime();
            ten();
            spent[0] += second - first;
            spent[1] += third - second;
            spent[2] += clock.getCurrentThreadCpuTime() - third;
        }
        System.err.println("{\"sixty\": " + spent[0] + ", \"thirty\": " + spent[1] + ", \"ten\": " + spent[2] + "}");
    }

    static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

    /** Most of its samples fall where a frame is being made or removed. */
    static void calls() {
        while (System.nanoTime() < end) state += fibonacci(20);
    }

    static synchronized void inMonitor(long asked) {
        waited += System.nanoTime() - asked;
        spin(1_000_000);
    }

    static void inLock(long asked) {
        LOCK.lock();
        waited += System.nanoTime() - asked;
        try { spin(1_000_000); } finally { LOCK.unlock(); }
    }

    static void nap() {
        try { Thread.sleep((end - System.nanoTime()) / 1_000_000); } catch (InterruptedException e) { }
    }

    /** The collections move the lock. */
    static void contend(LongConsumer part) throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.err.println("{\"waited\": " + waited + "}")));
        Runnable work = () -> { for (long now; (now = System.nanoTime()) < end; ) part.accept(now); };
        for (int i = 0; i < 4; i++) new Thread(work, "worker-" + i).start();
        new Thread(Work::nap, "napper").start();
        Thread.sleep(500);
        System.gc();
    }

    static long collectedMillis() {
        long sum = 0;
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) sum += collector.getCollectionTime();
        return sum;
    }

    static void garbage() throws InterruptedException {
        kept = new Object[500_000];
        for (int i = 0; i < kept.length; i++) kept[i] = new int[1];
        Thread.sleep(300);
        long before = collectedMillis();
        while (System.nanoTime() < end) {
            System.gc();
            spin(10_000_000);
        }
        System.err.println("{\"gc\": " + (collectedMillis() - before) / 1000.0 + "}");
        Thread.sleep(200);
    }

    /** Prints the share of the time after the first second that lay in gaps between two readings of the clock. */
    static void interruptions() {
        for (long warm = System.nanoTime() + 1_000_000_000; System.nanoTime() < warm; ) state++;
        long first = System.nanoTime(), last = first, lost = 0;
        for (long now; last < end; last = now) if ((now = System.nanoTime()) - last > 2000) lost += now - last;
        System.err.println("{\"lost\": " + (double) lost / (last - first) + "}");
    }

    public static void main(String[] args) throws InterruptedException {
        end = System.nanoTime() + (long) (Double.parseDouble(args[1]) * 1e9);
        System.out.println("ready");
        if (args[0].equals("shares")) shares();
        if (args[0].equals("interruptions")) interruptions();
        if (args[0].equals("calls")) calls();
        if (args[0].equals("monitor")) contend(Work::inMonitor);
        if (args[0].equals("lock")) contend(Work::inLock);
        if (args[0].equals("garbage")) garbage();
    }
}
