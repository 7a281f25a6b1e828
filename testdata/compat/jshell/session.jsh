System.out.println("the VM of JAVA_HOME: " + System.getenv("VERSION").contains(System.getProperty("java.vm.name")))
System.out.println(System.getProperty("sun.java.command").split(" ")[0])
record Item(String name, int price) {}
var basket = new ArrayList<>(List.of(new Item("tea", 3), new Item("milk", 2)))
int tax(int price) { return price / 2; }
int total() { return basket.stream().mapToInt(it -> it.price() + tax(it.price())).sum(); }
System.out.println(basket + " " + total())
int tax(int price) { return price; }
System.out.println(total())
tax(0) / tax(0)
/reset
System.out.println("after a reset: " + System.getenv("VERSION").contains(System.getProperty("java.vm.name")))
/exit
