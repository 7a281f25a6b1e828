enum Tree[+A]:
  case Leaf
  case Node(left: Tree[A], value: A, right: Tree[A])

import Tree.*

extension [A](tree: Tree[A])(using order: Ordering[A])
  def insert(added: A): Tree[A] = tree match
    case Leaf => Node(Leaf, added, Leaf)
    case Node(left, value, right) if order.lt(added, value) => Node(left.insert(added), value, right)
    case Node(left, value, right) => Node(left, value, right.insert(added))

@main def trees(): Unit =
  val words = for n <- 1 to 4 yield s"w${n * 7 % 5}"
  println(words.foldLeft[Tree[String]](Leaf)(_.insert(_)))
