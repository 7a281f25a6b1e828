//! Writes Java methods that always end, from a small grammar.

use std::fmt::Write;

const FRAME: &str = include_str!("Frame.java.txt");

/// In a rule, `$` and a letter stand for a phrase of that sort, and `$V` for a new variable. A sort has the rules
/// that end the recursion, then the others.
#[rustfmt::skip]
const GRAMMAR: &[(char, &[&str], &[&str])] = &[
    ('I', &["a", "b", "i", "j", "si", "$K", "ints.length", "n.i", "n.get()"], &[
        "($I $O $I)", "($I $O $I)", "($I $H $I)", "($I / ($I | 1))", "($I % $K)", "($I / $I)", "(- $I)", "(int) $L", "(int) $D", "(int) $F",
        "(byte) $I", "(char) $I", "(short) $I", "ints[$I & 7]", "ints[$I % 9]", "bytes[$I & 3]", "$N.i", "$N.b", "$N.c", "$N.v",
        "$N.area($I)", "((Shape) $N).area($I)", "$N.bump()", "($Z ? $I : $I)", "i++", "--j", "(a += $I)", "sum(ints)",
        "Math.max($I, $I)", "Math.abs($I)", "Integer.bitCount($I)", "Integer.rotateLeft($I, $I)", "Long.numberOfLeadingZeros($L)",
        "Long.compare($L, $L)", "Double.compare($D, $D)", "text.charAt($I & 3)", "text.charAt($I % 7)", "(text + $I).length()",
        "apply(x -> x * $K + si, $I)", "depth($N, 5)", "Integer.valueOf($I).hashCode()", "new int[$I % 5].length",
        "all($I, $I, $I)", "new int[] {$I, $I}[$I % 3]", "($I / ($I >> 30 | 1))", "Math.floorMod($I, $I)", "Math.addExact($I, $I)", "(int) box", "pair.first", "$R.plus($R).first",
        "apply(x -> x + fixed.i, $I)", "stopping($I)", "row[$I & 63]",
    ]),
    ('L', &["l", "m", "sl", "$KL", "0x7fffffffffffffffL", "n.l"], &[
        "($L $O $L)", "($L $H $I)", "($L / ($L | 1))", "($L % $L)", "(long) $I", "(long) $D", "(- $L)", "longs[$I & 3]", "$N.weight()",
        "mix($I, $L, $D, $N, $I, $F)", "Math.min($L, $L)", "($Z ? $L : $L)", "m++",
    ]),
    ('D', &["d", "e", "$K.5", "-0.0", "n.d"], &[
        "($D $P $D)", "($D % $D)", "(double) $I", "(double) $L", "(double) $F", "(- $D)", "Math.sqrt($D)", "Math.min($D, $D)", "Math.floor($D)",
        "Math.abs($D)", "($Z ? $D : $D)",
    ]),
    ('F', &["f", "$K.25f"], &["($F $P $F)", "($F % $F)", "(float) $D", "(float) $L", "Math.max($F, $F)"]),
    ('Z', &["(a < b)", "n.z", "(o != null)", "flags[1]"], &[
        "($I $C $I)", "($I $C $I)", "($L $C $L)", "($D $C $D)", "($F $C $F)", "($Z && $Z)", "($Z || $Z)", "!$Z", "($N == $N)", "($N == null)",
        "($N instanceof Leaf)", "(o instanceof Shape)", "(o instanceof Twig)", "(o instanceof Node[])", "($R == $R)", "(box == (Integer) (int) $I)",
    ]),
    ('N', &["n", "n", "n", "p", "nodes[1]"], &[
        "node($I, $N)", "new Node($I, $N)", "new Leaf($I, $N)", "$N.next", "($Z ? $N : $N)", "((Node) o)", "((Node) (Leaf) $N)", "nodes[$I & 3]", "sn",
    ]),
    ('R', &["pair", "new Pair(i, p)"], &["new Pair($I, $N)", "$R.plus($R)", "($Z ? $R : $R)"]),
    // In a counted loop, `k` is the counter: an index, a value in one iteration, and a statement.
    ('X', &["k", "k", "k", "k", "k + 1", "k + 8", "k + (b & 3)"], &["k", "k", "k - 1", "k + a", "2 * k", "40 - k", "k & 7"]),
    ('E', &["row[$X]", "alias[$X]", "octets[$X]", "units[$X]", "k", "a", "$K", "n.i"], &[
        "($E $O $E)", "($E $O $E)", "($E $H $K)", "Math.max($E, $E)", "Math.abs($E)", "(byte) $E", "(char) $E", "($E $C $E ? $E : $E)",
    ]),
    ('T', &[
        "row[$X] = $E;", "alias[$X] $O= $E;", "octets[$X] $O= $E;", "units[$X] = (char) $E;", "j += $E;", "i ^= $E;", "m += $E;", "j = Math.min(j, $E);",
        "reals[$X] $P= reals[$X] $P $E;", "wides[$X] $O= wides[$X] $H $K;",
    ], &["$T", "$T", "$T", "$T $T", "$T $T", "if ($E $C $E) { $T }", "if ($E == $E) break;", "e += reals[$X];", "n.i += $E;", "pair = pair.plus(new Pair($E, p));"]),
    ('B', &["40", "64", "(a & 63)", "row.length", "b % 99"], &[]),
    ('S', &["i = $I;", "j ^= $I;", "m += $L;", "e = $D;", "f += $F;", "p = $N;", "si += $I;", "sl ^= $L;", "ints[$I & 7] = $I;"], &[
        "b = $I;", "l = $L;", "bytes[$I & 3] += $I;", "longs[$I & 3] = $L;", "flags[$I & 1] = $Z;", "nodes[$I & 3] = $N;", "sn = $N;",
        "leaves[$I & 1] = $N;", "$N.i = $I;", "$N.set($I);", "$N.d = $D;", "$N.b += $I;", "$N.c = (char) $I;", "$N.z = $Z;", "$N.v += $I;",
        "$N.next = $N;", "o = $N;", "o = $Z ? text : nodes;", "n = new Node($I, n);",
        "if ($Z) { $S $S }", "if ($Z) { $S } else { $S $S }", "if ($Z) return $L;", "if ($Z) throw new IllegalStateException();",
        "for (int $V = 0; $V < ($I & 7); $V++) { i += $V; $S $S }", "for (int $V = 0; $V < 6; $V++) { $S if ($Z) continue; $S if ($Z) break; }",
        "{ int $V = 3; do { $S } while (--$V > 0 && $Z); }", "for (long $V = 9; $V > 0; $V -= 4) { m ^= $V; $S }",
        "switch ($I & 7) { case 0: $S case 1: $S break; case 2: case 3: case 5: $S break; case 6: $S default: $S }",
        "switch ((int) $I) { case -1: $S break; case 5: $S case 255: $S break; case 65536: case 31: case 7: $S }",
        "try { $S $S } catch (RuntimeException $V) { note($V); $S }", "try { $S $S } catch (RuntimeException $V) { j++; }",
        "try { $S } catch (ArithmeticException | NullPointerException $V) { $S } finally { $S }", "synchronized ($N) { $S $S }",
        "for (int k = 0; k < $B; k++) { $T }", "for (int k = a & 3; k < $B; k++) { $T $T }", "for (int k = 1; k <= $B; k += 1 + (b & 1)) { $T }",
        "for (int k = 0; k < 3; k++) { $T $T }", "for (int $V : new int[] {$I, 2}) { j += $V; $S }", "for (int k = $B - 1; k >= 0; k--) { $T }", "pair = $R;", "box = (int) $I;", "o = $R;", "p = $R.second;", "for (Node $V : List.of(fixed, new Node($I, p))) { j += $V.i; $S }",
        "try { $S $S } catch (Stop $V) { j += $V.at; $S }",
    ]),
    ('K', &["0", "1", "2", "3", "7", "100", "40000", "1234567891"], &[]),
    ('O', &["+", "-", "*", "&", "|", "^"], &[]),
    ('H', &["<<", ">>", ">>>"], &[]),
    ('P', &["+", "-", "*", "/"], &[]),
    ('C', &["<", "<=", "==", "!=", ">", ">="], &[]),
];

/// The variables that a method gets if it names them: the name, the declaration, and a term for the result.
#[rustfmt::skip]
const VARIABLES: &[[&str; 3]] = &[
    ["i", "int i = a;", "i"],
    ["j", "int j = 1;", "j * 3"],
    ["m", "long m = 2;", "m"],
    ["e", "double e = 1;", "Double.doubleToLongBits(e)"],
    ["f", "float f = b;", "Float.floatToIntBits(f)"],
    ["text", "String text = a == 7 ? \"\\u0100wide\" : \"narrow\";", "text.length()"],
    ["ints", "int[] ints = {a, b, 3, 4, 5, 6, 7, 8};", "sum(ints)"],
    ["bytes", "byte[] bytes = new byte[4];", "bytes[1]"],
    ["longs", "long[] longs = new long[4];", "longs[2]"],
    ["flags", "boolean[] flags = new boolean[2];", "(flags[0] ? 1 : 0)"],
    ["n", "Node n = new Node(b, new Leaf(a, null));", "n.i + n.b + n.c + n.v + Double.doubleToLongBits(n.d)"],
    ["p", "Node p = n.next;", "depth(p, 4)"],
    ["o", "Object o = n;", "(o instanceof Leaf ? 1 : 0)"],
    ["nodes", "Node[] nodes = {n, p, n, null};", "(nodes[3] == n ? 1 : 0)"],
    ["leaves", "Node[] leaves = new Leaf[2];", "(leaves[0] == null ? 1 : 0)"],
    ["fixed", "Node fixed = new Node(a, null);", "fixed.i"],
    ["pair", "Pair pair = new Pair(b, fixed);", "pair.first"],
    ["box", "Integer box = a;", "box"],
    ["alias", "int[] alias = a == 5 ? row : other;", "alias[9]"],
];

struct Generator {
    random: fastrand::Rng,
    text: String,
    variables: u32,
}

impl Generator {
    fn phrase(&mut self, sort: char, depth: u32) {
        let (_, leaves, branches) = GRAMMAR.iter().find(|rule| rule.0 == sort).expect("each letter has rules");
        let rules = if depth == 0 || branches.is_empty() || self.random.u8(..4) == 0 { leaves } else { branches };
        self.variables += 1;
        let variable = self.variables;
        let mut parts = rules[self.random.usize(..rules.len())].split('$');
        self.text += parts.next().unwrap_or_default();
        for part in parts {
            match part.as_bytes()[0] as char {
                'V' => _ = write!(self.text, "v{variable}"),
                inner => self.phrase(inner, depth.saturating_sub(1)),
            }
            self.text += &part[1..];
        }
    }

    fn method(&mut self, name: u64, statements: u32) -> String {
        for _ in 0..statements {
            self.text += "        ";
            self.phrase('S', 3);
            self.text += "\n";
        }
        let mut body = std::mem::take(&mut self.text);
        let mut result = "l + b".to_owned();
        // A declaration names only those before it.
        for [name, declaration, term] in VARIABLES.iter().rev() {
            if body
                .split(|letter: char| !letter.is_alphanumeric() && letter != '.')
                .any(|it| it.split('.').next() == Some(name))
            {
                body = format!("        {declaration}\n{body}");
                result = format!("{result} + {term}");
            }
        }
        format!("    static long m{name}(int a, int b, long l, double d) {{\n{body}        return {result};\n    }}\n")
    }
}

/// The source of the class `Random`, which prints a line for each method.
pub fn class(seed: u64, methods: u64, statements: u32) -> String {
    let mut generator = Generator { random: fastrand::Rng::with_seed(seed), text: String::new(), variables: 0 };
    let bodies: String = (0..methods).map(|method| generator.method(method, statements)).collect();
    let checks: String =
        (0..methods).map(|method| format!("        check(\"m{method}\", Random::m{method});\n")).collect();
    format!("{FRAME}{bodies}    public static void main(String[] args) {{\n{checks}    }}\n}}\n")
}
