package shop;

class Tariff {
    static String name() {
        return "bulk";
    }

    static int price(int items) {
        return 5 + items * 7;
    }
}
