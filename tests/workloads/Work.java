// Works in one method for as many milliseconds as it is told.
public class Work {
    static long javaLeaf(long value) {
        for (int i = 0; i < 100000; i++)
            value = value * 31 ^ value >> 7 ^ i;
        return value;
    }

    public static void main(String[] arguments) {
        long value = 1;
        System.err.println("started");
        for (long end = System.currentTimeMillis() + Long.parseLong(arguments[0]); System.currentTimeMillis() < end;)
            value = javaLeaf(value);
        System.err.println(value);
    }
}
