class Invoice {
    def city, customer, amount, tags

    String toString() { "${customer.capitalize()} of $city owes $amount ${tags.join('/')}" }
}

def discount(order) {
    switch (order.lines().sum { it.count() }) {
        case 0..4: return 0
        case 5..15: return order.customer().member() ? 0.05 : 0.02
        default: return 0.1
    }
}

return { orders ->
    def invoices = orders.findAll { it.status().name() != 'RETURNED' }.collect { order ->
        new Invoice(
            city: order.customer().city(),
            customer: order.customer().name(),
            amount: order.lines().inject(0) { sum, line -> sum + line.count() * line.cents() } * (1 - discount(order)),
            tags: order.note().tokenize().findAll { it ==~ /[a-f].*n/ }.unique())
    }
    def cities = invoices.groupBy { it.city }.collectEntries { city, own -> [city, own*.amount.sum()] }
    def letters = invoices.sort { -it.amount }*.toString()
    "${cities.max { it.value }}, ${letters.hashCode()}"
}
