import java.util.concurrent.Callable
import kotlinx.coroutines.*
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.*

sealed interface Event
data class Served(val user: String, val section: String, val bytes: Int) : Event
data class Missing(val path: String) : Event

class Pipeline : Callable<String> {
    private val log = Inputs().log(30_000)

    private fun parse(line: String): Event {
        val (user, _, path, status, bytes) = line.split(' ')
        return if (status == "200") Served(user, path.drop(1).substringBefore('/'), bytes.toInt()) else Missing(path)
    }

    override fun call(): String = runBlocking {
        val shards = List(8) { Channel<Served>(16) }
        val totals = shards.map { shard ->
            async { shard.consumeAsFlow().filter { it.bytes > 10 }.toList().groupBy(Served::user) }
        }
        val missing = mutableSetOf<Missing>()
        log.lineSequence().filter(String::isNotEmpty).asFlow().map { parse(it) }.buffer().collect { event ->
            when (event) {
                is Served -> shards[event.user.hashCode().mod(shards.size)].send(event)
                is Missing -> missing += event
            }
        }
        shards.forEach { it.close() }
        val top = totals.awaitAll().flatMap { it.entries }
            .map { (user, events) -> Triple(user, events.sumOf { it.bytes }, events.distinctBy { it.section }.size) }
            .sortedWith(compareBy({ -it.second }, { it.first }))
        "${missing.size} missing, ${top.take(3).joinToString()}"
    }
}
