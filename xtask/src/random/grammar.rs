//! The grammar of the random methods. They use the classes, fields and methods of `Frame.java.txt`.
//!
//! In a rule, `$` and a letter stand for a phrase of that sort. Beside those of [`SORTS`] and [`SIGNATURES`] there are:
//!
//! | Letter | Stands for |
//! |---|---|
//! | `V` | the name of a new variable, the same throughout the rule |
//! | `Y` | the value that the enclosing method returns |
//! | `g` | a virtual or interface call of generated classes, which gives an `int` |
//! | `c` | a call of a generated recursive method, which gives an `int` |
//!
//! Most rules that can throw do so only in the later phases, so the compiler first sees code that has never thrown.

pub type Rules = &'static [&'static str];

/// For each sort, the rules that end the recursion, then the others.
#[rustfmt::skip]
pub const SORTS: &[(char, Rules, Rules)] = &[
    // An `int`, or a narrower integer.
    ('I', &["a", "b", "i", "j", "si", "$K", "ints.length", "n.i", "n.get()", "q.i", "round"], &[
        "($I $O $I)", "($I $O $I)", "($I $O $I)", "($I $H $I)", "($I $O $k)", "(- $I)", "(~ $I)", "i++", "--j", "(a += $I)", "($Z ? $I : $I)", "($U ? $I : $I)",
        "($I / ($I | 1))", "($I % ($k | 1))", "($I / ($k | 1))", "($I / $d)", "($I % $d)",
        "(int) $L", "(int) $D", "(int) $F", "(byte) $I", "(char) $I", "(short) $I", "(byte) $L", "(char) $D", "(short) $F", "(int) ($L >>> 32)",
        "ints[$I & 7]", "ints[$x]", "ints[2]", "same[2]", "$A[$x]", "$A.length", "bytes[$I & 3]", "row[$I & 63]", "grid[$I & 1][$x]", "sum($A)", "all($I, $I, $I)",
        "new int[$x].length", "$N.i", "$N.i", "$N.b", "$N.c", "$N.s", "$N.v", "vi", "sb", "CONSTANT.i", "pair.first()", "$R.first()", "(int) $Q", "digest($W)",
        "$N.area($I)", "((Shape) $N).area($I)", "$N.get()", "$N.bump()", "$N.take($N)", "count($I)", "depth($N, 5)", "stopping($I)",
        "$i", "$i", "$i", "$i", "$i", "$j", "$j", "$g", "$g", "$g", "$g", "$c",
        "apply(x -> x * $K + si, $I)", "apply(x -> fixed.i += x, $I)", "apply(x -> cell[0] += stopping(x), $I)", "apply(fixed::area, $I)",
        "Math.max($I, $I)", "Math.abs($I)", "Math.floorMod($I, $d)", "Math.addExact($I & 0xffff, $U ? $k : 1)", "Math.multiplyExact($I & 0xff, a)",
        "Integer.bitCount($I)", "Integer.rotateLeft($I, $I)", "Integer.compareUnsigned($I, $I)", "Integer.reverseBytes($I)", "Long.numberOfLeadingZeros($L)",
        "Long.compare($L, $L)", "Double.compare($D, $D)", "Float.floatToIntBits($F)", "Objects.checkIndex($x, 8)", "text.charAt($x)", "text.concat(\"s\").length()",
        "(switch ($I & 3) { case 0 -> $I; case 2 -> $I; default -> $I; })",
        "(switch (phase) { case 1: yield $I; default: try { yield $I; } catch (RuntimeException $V) { yield $I; } })",
    ]),
    // A `long`.
    ('L', &["l", "m", "sl", "$KL", "$w", "n.l"], &[
        "($L $O $L)", "($L $O $L)", "($L $H $I)", "($L / ($L | 1))", "($L % ($w | 1))", "($L / ($w | 1))", "($L % $d)", "(- $L)", "m++", "($Z ? $L : $L)",
        "(long) $I", "($I & 0xffffffffL)", "(long) $D", "(long) $F", "longs[$I & 3]", "$N.weight()", "$N.l", "vl", "(long) wide", "$l", "$l",
        "mix($I, $L, $D, $N, $I, $F)", "spill($I, l, d, i, f, $L, n, j, e, b, m, $I)", "Math.min($L, $L)", "Math.multiplyHigh($L, $L)", "Double.doubleToLongBits($D)",
    ]),
    // A `double`.
    ('D', &["d", "e", "$K.5", "-0.0", "n.d", "REAL_EDGES[round % 13]"], &[
        "($D $P $D)", "($D $P $D)", "($D % 7.5)", "(double) $I", "(double) $L", "(double) $F", "(- $D)", "Math.sqrt($D)", "Math.min($D, $D)", "Math.floor($D)",
        "Math.abs($D)", "($Z ? $D : $D)", "sd", "Double.valueOf($D).doubleValue()", "$e",
    ]),
    // A `float`.
    ('F', &["f", "$K.25f", "n.f"], &[
        "($F $P $F)", "($F % $F)", "(- $F)", "(float) $D", "(float) $L", "(float) $I", "Math.max($F, $F)", "($U ? Float.NaN : $F)",
    ]),
    // A `boolean`.
    ('Z', &["(a < b)", "n.z", "(o != null)", "flags[1]", "((round & 1) == 0)", "$U", "$U", "(n == q)"], &[
        "($I $C $I)", "($I $C $I)", "($I $C $k)", "($L $C $L)", "($D $C $D)", "($F $C $F)", "($Z && $Z)", "($Z || $Z)", "($Z ^ $Z)", "!$Z", "$U", "!$U",
        "($N == $N)", "($N == null)", "($R == $R)", "($Q == $Q)", "($A == $A)", "((Object) $W == $W)", "(sn == n)", "(so == o)", "$Q.equals($W)",
        "($N instanceof Leaf)", "($N instanceof Marked)", "((Object) $W instanceof $t)", "(o instanceof $t)", "((Object) $W instanceof Leaf $V && $V.l > $I)",
        "(((Object) $N).getClass() == Leaf.class)", "Shape.class.isInstance($W)", "Thread.holdsLock($M)",
        "(System.identityHashCode(fixed) == System.identityHashCode($U ? hide(fixed) : fixed))", "$z",
    ]),
    // A condition that is false in phase 0, and true at some time after.
    ('U', &[
        "(phase > 0)", "(phase == 1)", "(phase > 1)", "(phase == 2)", "(phase == 3)", "(round == 120)", "(round == 250)", "(round > 95 && (round & 3) == 0)",
        "(round > 150 && (round & 1) == 1)",
    ], &[]),
    // A divisor and an index below 4, unless they throw.
    ('d', &["($U ? 0 : 3)", "(phase < 3 ? 7 : a)", "(phase < 2 ? -1 : b)"], &[]),
    ('x', &["0", "1", "3", "(round & 3)", "($U ? 9 : 2)", "($U ? -1 : 0)", "(phase < 3 ? 1 : a % 10)"], &["($I & 3)", "($U ? $I % 10 : 1)"]),
    // A `Node`.
    ('N', &["n", "n", "n", "p", "q", "fixed", "nodes[1]"], &[
        "node($I, $N)", "new Node($I, $N)", "new Node($I, $N)", "new Leaf($I, $N)", "((Node) new Twig($I, $N))", "((Node) new Eager($I, $U))", "$N.step()", "$N.step()",
        "($Z ? $N : $N)", "($Z ? $N : new Node($I, null))", "($U ? $N : $N)", "($U ? null : $N)", "($U ? $N.next : n)", "($U ? (Node) o : $N)", "($U ? (Leaf) $N : p)",
        "$N.tie($N)", "new Node($I, null).tie(new Leaf($I, null))", "$N.copy()", "nodes[$x]", "$R.second()", "sn", "shared", "CONSTANT", "hide($N)",
        "map(x -> new Node(x.i, x), $N)", "$n", "$n", "$n",
    ]),
    // A `Pair`.
    ('R', &["pair", "new Pair(i, p)"], &["new Pair($I, $N)", "$R.plus($R)", "($Z ? $R : $R)", "$r"]),
    // An `Integer`.
    ('Q', &["box", "Integer.valueOf(i)"], &["Integer.valueOf($I)", "Integer.valueOf($I & 255)", "($Z ? $Q : $Q)", "($U ? null : $Q)", "hide($Q)"]),
    // An `int[]` of at least four elements.
    ('A', &["ints", "same", "sa"], &[
        "(new int[] {$I, $I, 2, i})", "(new int[4])", "(new int[4 + ($I & 3)])", "($Z ? $A : $A)", "($U ? null : $A)", "$A.clone()", "Arrays.copyOf($A, 5)", "grid[$I & 1]", "$a",
    ]),
    // Any object, or null.
    ('W', &["o", "n", "box", "so"], &["$N", "$N", "$R", "$Q", "$A", "text", "nodes", "leaves", "wide", "Character.valueOf((char) $I)", "($Z ? (Object) $W : $W)", "$o"]),
    // An object to lock, and a type to test for.
    ('M', &["n", "q", "fixed", "shared", "LOCK", "new Object()"], &["$N", "$N", "ints", "pair", "Random.class", "($Z ? LOCK : n)"]),
    ('t', &["Node", "Leaf", "Twig", "Shape", "Marked", "Pair", "Number", "Integer", "Comparable", "Cloneable", "int[]", "Node[]", "Leaf[]", "Shape[]", "Object[]"], &[]),
    // In a counted loop, where `k` is the counter: an index, a value in one iteration, a statement, and a bound.
    ('X', &["k", "k", "k", "k", "k + 1", "k + 8", "k + (b & 3)"], &["k", "k", "k + phase - ($U ? 4 : 0)", "k + a", "k >> 1", "70 - k", "k & 7", "(phase < 3 ? 1 : 2) * k"]),
    ('E', &["row[$X]", "alias[$X]", "octets[$X]", "units[$X]", "halves[$X]", "k", "a", "$K", "n.i", "q.i", "si"], &[
        "($E $O $E)", "($E $O $E)", "($E $H $K)", "Math.max($E, $E)", "Math.abs($E)", "(byte) $E", "(char) $E", "(short) $E", "($E $C $E ? $E : $E)",
        "(int) reals[$X]", "(int) wides[$X]", "($E / $d)", "(k * $k)",
    ]),
    ('T', &[
        "row[$X] = $E;", "alias[$X] $O= $E;", "octets[$X] $O= $E;", "units[$X] = (char) $E;", "halves[$X] $O= $E;", "j += $E;", "i ^= $E;", "m += $E;", "j = Math.min(j, $E);",
        "reals[$X] $P= reals[$X] $P $E;", "singles[$X] $P= $E;", "wides[$X] $O= wides[$X] $H $K;",
    ], &[
        "$T", "$T", "$T", "$T $T", "$T $T", "if ($E $C $E) { $T }", "if ($E == $E) break;", "if ($U) { $T } else { $T }", "if (k == 17 && $U) { $s }", "e += reals[$X];",
        "f += singles[$X];", "n.i += $E;", "si = $E;", "vi += $E;", "box += $E;", "pair = pair.plus(new Pair($E, p));", "p = new Node($E, n);", "j += $I;",
        "synchronized ($M) { $T }", "try { $T } catch (RuntimeException $V) { i += k; }",
    ]),
    ('B', &["17", "33", "64", "(a & 63)", "b % 99", "($U ? row.length : 20)", "($U ? 0 : 24)", "(round & 31)"], &[]),
    // A statement that contains no other.
    ('s', &["i = $I;", "j ^= $I;", "m += $L;", "e = $D;", "f += $F;", "p = $N;", "si += $I;", "sl ^= $L;", "ints[$I & 7] = $I;", "n.i = $I;", "sn = n;", "$v;", "i += $i;", "j += $g;"], &[
        "b = $I;", "l = $L;", "j += $I;", "j += $I;", "j += $Z ? 1 : 2;", "sd = $D;", "sb += $I;", "vi = $I;", "vl += $L;", "$v;", "$v;", "i += $g;", "i += $g;", "i += $c;", "i += $i;", "m += $l;", "p = $n;", "pair = $r;",
        "bytes[$I & 3] += $I;", "longs[$I & 3] = $L;", "flags[$I & 1] = $Z;", "$A[$x] = $I;", "same[2] += $I;", "nodes[$x] = $N;", "leaves[$I & 1] = $U ? $N : null;",
        "$N.i = $I;", "$N.set($I);", "$N.d = $D;", "$N.f = $F;", "$N.l = $L;", "$N.b += $I;", "$N.c = (char) $I;", "$N.s *= $D;", "$N.z = $Z;", "$N.v += $I;",
        "$N.next = $N;", "$N.link = $N;", "n.next = n;", "n.data = $A; j += n.data[1];", "n = new Node($I, n);", "q = $N;", "o = $W;", "so = $W;", "sn = $N;", "sa = ints;",
        "pair = $R;", "box = $Q;", "box++;", "wide += $L;", "same = $A;", "grid[$I & 1] = $A;", "{ Node $V = n; n = p; p = $V; }", "{ int $V = i; i = j; j = $V; }",
        "j += n.i; q.i = $I; j += n.i;", "n.v = $I; $N.v++; j += n.v;", "si = $I; $v; j += si;", "ints[2] = $I; $A[$x] = $I; j += ints[2];", "sn.i++; j += n.i;",
        "System.arraycopy($A, $x, $A, 0, 1 + ($I & 1));", "System.arraycopy(nodes, 0, $U ? leaves : nodes, 1, 1);", "Arrays.fill($A, $I);",
        "if ($U) sn = $N;", "if ($U) so = $W;", "if ($U) hide($W);", "if ($Z) so = o;", "if ($U) j += ((Node) o).i;", "if ($U) j += ((Shape[]) o).length;", "if ($U) $N.notify();",
        "if ($Z) p = new Node($I, p); else p = new Leaf($I, n);",
    ]),
    // A statement that may leave the method.
    ('J', &[
        "if ($U) return $Y;", "if ($U && $Z) return $Y;", "if ($U) throw new IllegalStateException();", "if ($U) throw new Stop($I, $N);", "if ($U) throw new Halt($I);",
        "if ($U && $Z) throw HALT;", "j += 9 / $d;", "j += ints[$x];", "j += ($U ? null : n).i;",
    ], &[]),
    // Any statement.
    ('S', &["$s"], &[
        "$s", "$s", "$s", "$s $s", "$s $s $s", "$J", "j += $g;", "j += $g;", "j ^= $g + $g;", "i += $c;", "j += $i + $j;", "p = $n; $v;",
        "if ($Z) { $S $S }", "if ($Z) { $S } else { $S $S }", "if ($U) { $S $S }", "if ($U) { $S } else { $S }", "if ($Z) { $S } if ($Z) { $S }",
        "{ Node $V = new Node($I, $N); $S if ($U) sn = $V; $V.i += $I; $S j += $V.i + $V.step().i; }",
        "{ Node $V = $Z ? new Node($I, n) : new Leaf($I, p); Pair $Vp = new Pair($I, $V); $S if ($Z) so = $Vp; $V.i++; j += $Vp.second().i; }",
        "{ Node $V = new Node(i, null), $Vb = new Node(j, $V); $V.next = $Vb; $S if ($U) sn = $Vb; j += $V.next.next == $V ? $V.next.i : 1; }",
        "{ Object[] $V = {$W, $N, null}; $V[2] = $V; $S if ($U) so = $V[1]; j += digest($V[$I & 1]); }",
        "for (int $V = 0; $V < ($I & 7); $V++) { i += $V; $S $S }", "for (int $V = 0; $V < 5; $V++) { $S if ($Z) continue; $S if ($Z) break; }",
        "{ int $V = 3; do { $S } while (--$V > 0 && $Z); }", "for (long $V = 9; $V > 0; $V -= 4) { m ^= $V; $S }",
        "for (int $V = 0; $V < 4; $V++) { Node $Vn = new Node($V + i, p); $S if ($V == 2 && $Z) p = $Vn; j += $Vn.i; }",
        "$V: for (int $V = 0; $V < 2; $V++) { for (int $Vb = $V; $Vb < 3; $Vb++) { $S if ($Z) continue $V; if ($U) break $V; } $s }",
        "for (int $V : new int[] {$I, 2}) { j += $V; $S }", "for (int $V : new Range($I, 3)) { j += $V; $S }", "for (Node $V : List.of(fixed, new Node($I, p))) { j += $V.i; $S }",
        "for (int $V = Integer.MAX_VALUE - ($I & 7); $V > 0; $V += 3) { m += $V; $S }", "for (int $V = Integer.MIN_VALUE + 3; $V != Integer.MAX_VALUE; $V--) { m += $V; $S }",
        "for (int $V = $I, $Ve = $V + 3; $V < $Ve; $V++) { m += $V; $S }", "for (int $V = $I & 7; $V >= 0; $V += 1 << 29) { m += $V; $S }",
        "for (long $V = $w, $Ve = $V + 5; $V < $Ve; $V++) { m ^= $V; $S }", "for (byte $V = 124; $V > 0; $V++) { j += $V; $S }",
        "for (char $V = 2; $V < 9; $V--) { j += $V; $S }",
        "for (int k = 0; k < $B; k++) { $T }", "for (int k = a & 3; k < $B; k++) { $T $T }", "for (int k = 1; k <= $B; k += 1 + (b & 1)) { $T }",
        "for (int k = 0; k < 3; k++) { $T $T }", "for (int k = $B - 1; k >= 0; k--) { $T }", "for (int k = 0; k < $B; k += 3) { $T }",
        "for (int $Vs = $k, $V = $Vs; $V <= $Vs + 20; $V++) { int k = $V - $Vs; if (k > 30) break; m += $V; $T }",
        "for (int $Vs = $k, $V = $Vs; $V >= $Vs - 20; $V -= 2) { int k = $Vs - $V; if (k > 30) break; m += $V; $T }",
        "for (int $Vs = $U ? $k : 0, $V = $Vs; $V < $Vs + 20; $V++) { int k = $V - $Vs; $T }", "for (long $V = 0; $V < $B; $V++) { int k = (int) $V; $T }",
        "switch ($I & 7) { case 0: $S case 1: $S break; case 2: case 3: case 5: $S break; case 6: $S default: $S }",
        "switch ((int) $I) { case -1: $S break; case 5: $S case 255: $S break; case Integer.MIN_VALUE: case Integer.MAX_VALUE: case 31: $S }",
        "switch (a) { case Integer.MAX_VALUE - 2: case Integer.MAX_VALUE - 1: $s case Integer.MAX_VALUE: $s break; default: $s }",
        "switch (phase) { case 0: $S break; case 1: $s case 2: $S break; default: $s }", "switch (text) { case \"narrow\" -> { $S } case \"Aa\", \"BB\" -> { $s } default -> { $s } }",
        "switch (COLOURS[$x]) { case RED -> { $s } case BLUE -> { $S } default -> { $s } }",
        "try { $S $J $S } catch (RuntimeException $V) { note($V); $S }", "try { $S $S } catch (RuntimeException $V) { j++; }", "try { $S $J } finally { $S }",
        "try { $S $J } catch (ArithmeticException | NullPointerException $V) { $S } finally { $S }", "try { $v; $S } catch (Halt $V) { j += $V.at; } catch (Stop $V) { p = $V.node == null ? p : $V.node; $S }",
        "try { try { $S $J } catch (IndexOutOfBoundsException | Stop $V) { $s if ($Z) throw $V; } } catch (RuntimeException $V) { note($V); }",
        "try { $S if ($Z) throw new Stop($I, n); $s } catch (Stop $V) { j += $V.at; }", "try { $S $J } finally { $J }", "try (Guard $V = new Guard($N)) { $S $J }",
        "synchronized ($M) { $S $S }", "synchronized ($M) { $S $J }", "synchronized ($M) { $s synchronized ($M) { $S } $s }", "synchronized (n) { $s } synchronized (q) { $S }",
        "{ Node $V = new Node($I, p); synchronized ($V) { $S if ($U) sn = $V; j += $V.bump(); if ($U) $V.notifyAll(); } j += Thread.holdsLock($V) ? 1 : $V.i; }",
    ]),
    // Constants: a small one, and an `int` and a `long` near a boundary.
    ('K', &["0", "1", "2", "3", "7", "100", "40000", "1234567891"], &[]),
    ('k', &[
        "0", "1", "(-1)", "8", "(-16)", "10", "127", "(-128)", "65535", "(1 << 30)", "Integer.MAX_VALUE", "(Integer.MAX_VALUE - 20)", "(Integer.MAX_VALUE - 7)",
        "Integer.MIN_VALUE", "(Integer.MIN_VALUE + 20)", "(Integer.MIN_VALUE + 1)",
    ], &[]),
    ('w', &["(-1L)", "10L", "0xffffffffL", "0x80000000L", "(1L << 53 | 1)", "Long.MAX_VALUE", "(Long.MAX_VALUE - 5)", "Long.MIN_VALUE"], &[]),
    // Operators: on integers, shifts, on reals, and comparisons.
    ('O', &["+", "-", "*", "&", "|", "^"], &[]),
    ('H', &["<<", ">>", ">>>"], &[]),
    ('P', &["+", "-", "*", "/"], &[]),
    ('C', &["<", "<=", "==", "!=", ">", ">="], &[]),
    // Which receiver a generated call gets: always one, one of two or of many, or others in later phases.
    ('G', &["0", "0", "0", "round & 1", "round", "round", "phase", "phase", "$U ? 1 : 0", "$U ? round : round & 1", "round % 16 / 15"], &[]),
];

/// The type of a generated method.
pub struct Signature {
    /// The sort of its calls.
    pub sort: char,
    pub result: &'static str,
    /// The rule for what it returns.
    pub value: &'static str,
    /// They have the names and types of [`VARIABLES`].
    pub parameters: &'static str,
    /// The rule for the arguments of a call.
    pub arguments: &'static str,
}

const fn signature(sort: char, [result, value, parameters, arguments]: [&'static str; 4]) -> Signature {
    Signature { sort, result, value, parameters, arguments }
}

/// The random method itself.
pub const RUN: Signature = signature(' ', ["long", "$L", "int a, int b, long l, double d", ""]);
/// The method of the generated classes.
pub const VIRTUAL: Signature = signature('g', ["int", "$I", "int a, Node n", "$I, $N"]);
pub const RECURSIVE: Signature = signature('c', ["int", "$I", "int levels, int a, Node n", "$I & 3, $I, $N"]);

/// The static helper methods.
pub const SIGNATURES: &[Signature] = &[
    signature('i', ["int", "$I", "int a, Node n", "$I, $N"]),
    signature('j', ["int", "$I", "int a, int b, int[] same, Integer box", "$I, $I, $A, $Q"]),
    signature('l', ["long", "$L", "long l, double d, Node n, Node q", "$L, $D, $N, $N"]),
    signature('e', ["double", "$D", "float f, double d, int a", "$F, $D, $I"]),
    signature('z', ["boolean", "$Z", "Object o, Node n", "$W, $N"]),
    signature('n', ["Node", "$N", "int a, Node n, Node p", "$I, $N, $N"]),
    signature('r', ["Pair", "$R", "Pair pair, int i", "$R, $I"]),
    signature('a', ["int[]", "$A", "int[] same, int a", "$A, $I"]),
    signature('o', ["Object", "$W", "Object o, int b", "$W, $I"]),
    signature('v', ["void", "", "int a, Node n, Node q", "$I, $N, $N"]),
];

/// The variables that a method gets if it names them: the name, the declaration, and a term for the result. A
/// declaration names only those before it.
#[rustfmt::skip]
pub const VARIABLES: &[[&str; 3]] = &[
    ["a", "int a = round & 7;", ""],
    ["b", "int b = a + 1;", "b"],
    ["l", "long l = a;", "l"],
    ["d", "double d = a;", ""],
    ["i", "int i = a;", "i"],
    ["j", "int j = 1;", "j * 3"],
    ["m", "long m = 2;", "m"],
    ["e", "double e = 1;", "Double.doubleToLongBits(e)"],
    ["f", "float f = b;", "Float.floatToIntBits(f)"],
    ["text", "String text = a == 7 ? \"\\u0100wide\" : \"narrow\";", "text.length()"],
    ["ints", "int[] ints = {a, b, 3, 4, 5, 6, 7, 8};", "ints[0] + ints[2] * 3 + ints[3] * 5 + ints[7] * 7"],
    ["same", "int[] same = (round & 2) == 0 ? ints : new int[4];", "(same == null ? 0 : same[2])"],
    ["grid", "int[][] grid = new int[2][4];", "(grid[1] == null ? 0 : grid[1][1])"],
    ["cell", "int[] cell = {b};", "cell[0]"],
    ["bytes", "byte[] bytes = new byte[4];", "bytes[1]"],
    ["longs", "long[] longs = new long[4];", "longs[2]"],
    ["flags", "boolean[] flags = new boolean[2];", "(flags[0] ? 1 : 0)"],
    ["n", "Node n = new Node(b, new Leaf(a, null));", "n.i + n.b + n.c + n.s + n.l + n.v + Double.doubleToLongBits(n.d + n.f)"],
    ["p", "Node p = n.step();", "(p == null ? 0 : p.i + p.step().i)"],
    ["q", "Node q = phase == 2 ? n : new Node(a, n);", "(q == null ? 0 : q.i)"],
    ["o", "Object o = n;", "(o instanceof Leaf ? 1 : 0)"],
    ["nodes", "Node[] nodes = {n, p, n, p};", "(nodes[3] == n ? 1 : 0)"],
    ["leaves", "Node[] leaves = new Leaf[2];", "(leaves[0] == null ? 1 : 0)"],
    ["fixed", "Node fixed = new Node(a, null);", "fixed.i"],
    ["pair", "Pair pair = new Pair(b, fixed);", "pair.first()"],
    ["box", "Integer box = a;", "(box == null ? 0 : box)"],
    ["wide", "Long wide = l;", "(long) wide"],
    ["alias", "int[] alias = a == 5 ? row : other;", "alias[9]"],
];
