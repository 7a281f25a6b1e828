sealed interface Term
data class Constant(val value: Long) : Term
data class Sum(val left: Term, val right: Term) : Term

operator fun Term.plus(other: Term): Term = Sum(this, other)

fun Term.evaluate(): Long = when (this) {
    is Constant -> value
    is Sum -> left.evaluate() + right.evaluate()
}

val fibonacci = sequence {
    var pair = 0L to 1L
    while (true) {
        yield(pair.first)
        pair = pair.second to pair.first + pair.second
    }
}

fun main() {
    val terms: List<Term> = fibonacci.take(5).map(::Constant).toList()
    val total = terms.reduce { sum, term -> sum + term }
    println("$total = ${total.evaluate()}")
}
