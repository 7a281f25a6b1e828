import java.util.concurrent.Callable
import scala.annotation.tailrec
import scala.collection.immutable.TreeSet

enum Leg:
  case Road(from: Int, to: Int, length: Int)
  case Rail(from: Int, to: Int, stops: List[String])

class Routes extends Callable[String]:
  private val inputs = Inputs()
  private val legs = Vector.tabulate(20000): index =>
    if index % 4 > 0 then Leg.Road(inputs.below(4000), inputs.below(4000), 1 + inputs.below(90))
    else Leg.Rail(inputs.skewed(4000), inputs.below(4000), inputs.words(1 + inputs.below(6)).split(' ').toList)

  @tailrec
  private def search(graph: Map[Int, Seq[(Int, Int)]], open: TreeSet[(Int, Int)], done: Map[Int, Int]): Map[Int, Int] =
    open.headOption match
      case None => done
      case Some((_, town)) if done.contains(town) => search(graph, open.tail, done)
      case Some((cost, town)) =>
        val next = for (to, more) <- graph.getOrElse(town, Nil) if !done.contains(to) yield (cost + more, to)
        search(graph, open.tail ++ next, done.updated(town, cost))

  def call(): String =
    val edges = legs.flatMap:
      case Leg.Road(from, to, length) => List(from -> (to, length), to -> (from, length))
      case Leg.Rail(from, to, stops) => List(from -> (to, 5 * stops.size))
    val costs = search(edges.groupMap(_._1)(_._2), TreeSet((0, 0)), Map.empty)
    val stops = legs.collect { case Leg.Rail(_, _, stops) => stops }.flatten
    val busiest = stops.groupMapReduce(identity)(_ => 1)(_ + _).toList.sortBy((name, count) => (-count, name)).take(3)
    val steps = costs.values.toVector.sorted.sliding(2).map(pair => pair.last - pair.head).max
    s"${costs.size} towns, ${costs.values.sum}, $steps, ${busiest.mkString}"
