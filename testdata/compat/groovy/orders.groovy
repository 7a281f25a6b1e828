import groovy.transform.*

@Immutable class Order { String customer; String item; BigDecimal price; int count }

trait Audited {
    List log = []
    def audit(message) { log << message; this }
}

class Ledger implements Audited {
    def totals = [:].withDefault { 0.0 }
    def leftShift(Order order) { totals[order.customer] += order.price * order.count; audit(order.item) }
    def methodMissing(String name, args) { totals[(name - 'totalOf').toLowerCase()] }
}

@CompileStatic
@Memoized
long paths(int x, int y) { x == 0 || y == 0 ? 1L : paths(x - 1, y) + paths(x, y - 1) }

def random = new Random(7)
def orders = (1..1500).collect {
    new Order(['ada', 'bo', 'cy'][random.nextInt(3)], "item${random.nextInt(9)}", random.nextInt(5000) / 100, it % 4 + 1)
}
def ledger = new Ledger()
orders.each { ledger << it }
println ledger.totals.sort()
println "${ledger.totalOfAda()} in ${ledger.log.size()} entries"
println orders.groupBy { it.item }.collectEntries { item, list -> [item, list*.count.sum()] }.sort()
println orders.max { it.price }

String.metaClass.shout = { -> delegate.toUpperCase() + '!' }
println(('one 1 two 22' =~ /[a-z]+/).collect { it.shout() })
println paths(16, 16)
println new GroovyShell().evaluate('(1..20).inject(1G) { product, n -> product * n }')
try {
    assert orders.size() == ledger.totals.size()
} catch (AssertionError failure) {
    println failure.message.readLines().first()
}
