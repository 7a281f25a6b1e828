package shop;

class Tariff {
    static String name() {
        return "flat";
    }

    static int price(int items) {
        return items * 10;
    }
}
