import java.math.*;
import java.time.LocalDate;
import java.util.*;

/** Business code: decimals, dates, enums, comparators and sorted maps. */
public class Ledger {
    static final int ROUNDS = 240 * Integer.getInteger("scale", 1);

    enum Category { RENT, FOOD, TRAVEL, SALARY }
    record Entry(LocalDate date, Category category, BigDecimal amount) { }

    public static void main(String[] args) {
        BigDecimal rate = new BigDecimal("1.0175");
        long checksum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            List<Entry> entries = new ArrayList<>();
            for (int i = 0; i < 2000; i++) {
                LocalDate date = LocalDate.of(2020, 1, 1).plusDays((i * 7919L + round) % 1500);
                entries.add(new Entry(date, Category.values()[i % 4], BigDecimal.valueOf(i * 31L % 9973, 2)));
            }
            entries.sort(Comparator.comparing(Entry::date).thenComparing(Entry::category));
            Map<Integer, Map<Category, BigDecimal>> months = new TreeMap<>();
            for (Entry entry : entries) {
                int month = entry.date().getYear() * 12 + entry.date().getMonthValue();
                BigDecimal gross = entry.amount().multiply(rate).setScale(2, RoundingMode.HALF_EVEN);
                months.computeIfAbsent(month, key -> new EnumMap<>(Category.class)).merge(entry.category(), gross, BigDecimal::add);
            }
            checksum = checksum * 31 + months.toString().hashCode();
        }
        System.out.println(checksum);
    }
}
