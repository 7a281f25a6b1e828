//! Writes Java methods that always end. Each is `run` of a class of its own, which also has its helper methods and
//! classes, so that no other method has a part in their profiles or their hierarchy.

use super::grammar::{RECURSIVE, RUN, SIGNATURES, SORTS, Signature, VARIABLES, VIRTUAL};

const FRAME: &str = include_str!("Frame.java.txt");

/// How deep loops and recursions nest, through calls too. It bounds the running time.
const MAX_LOOP_DEPTH: u32 = 2;
/// How deep generated methods call each other.
const MAX_CALL_DEPTH: u32 = 3;
/// The most static helper methods of one random method.
const MAX_HELPERS: usize = 6;

/// The forms of the type `Base` of the generated classes, with the word that makes a subtype. `BODY` is a method's.
const BASES: &[[&str; 2]] = &[
    ["interface Base { int call(int a, Node n); }", "implements"],
    ["interface Base { default int call(int a, Node n) BODY }", "implements"],
    ["abstract static class Base { abstract int call(int a, Node n); }", "extends"],
    ["static class Base { int call(int a, Node n) BODY }", "extends"],
];

/// A static helper method, or `receiver`, whose code is complete. So a call of it cannot recurse.
struct Callee {
    sort: char,
    name: String,
    /// The loop depth for which it was written. A call in deeper loops could take too long.
    loop_depth: u32,
}

/// Writes the class of one random method.
struct Generator {
    random: fastrand::Rng,
    /// The helper methods and classes.
    members: String,
    callees: Vec<Callee>,
    helpers: usize,
    has_receivers: bool,
    variables: u32,
    loop_depth: u32,
    /// The methods that are being written, outermost first.
    open_methods: Vec<&'static Signature>,
}

fn is_loop(rule: &str) -> bool {
    ["for (", "while (", "$c"].iter().any(|mark| rule.contains(mark))
}

/// Whether Java code names a variable, and not just a field of that name.
fn names(code: &str, variable: &str) -> bool {
    let mut words = code.split(|letter: char| !letter.is_alphanumeric() && letter != '.');
    words.any(|word| word.split('.').next() == Some(variable))
}

impl Generator {
    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn expand(&mut self, rule: &str, depth: u32) -> String {
        self.variables += 1;
        let variable = self.variables;
        let loops = u32::from(is_loop(rule));
        self.loop_depth += loops;
        let mut parts = rule.split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            text += &match part.as_bytes()[0] as char {
                'V' => format!("v{variable}"),
                'Y' => self.expand(self.open_methods.last().expect("a statement is in a method").value, depth),
                'g' => self.virtual_call(depth),
                'c' => self.static_call(&RECURSIVE, depth),
                sort => match SIGNATURES.iter().find(|signature| signature.sort == sort) {
                    Some(signature) => self.static_call(signature, depth),
                    None => self.phrase(sort, depth),
                },
            };
            text += &part[1..];
        }
        self.loop_depth -= loops;
        text
    }

    fn phrase(&mut self, sort: char, depth: u32) -> String {
        let (_, leaves, branches) = SORTS.iter().find(|rule| rule.0 == sort).expect("each letter has rules");
        // A simple statement is never far from the root, so its expressions get a depth of their own.
        let depth = if sort == 's' { depth.max(2) } else { depth };
        let is_leaf = depth == 0 || branches.is_empty() || self.one_in(4);
        let rules = if is_leaf { leaves } else { branches };
        loop {
            let rule = rules[self.random.usize(..rules.len())];
            if self.loop_depth < MAX_LOOP_DEPTH || !is_loop(rule) {
                return self.expand(rule, depth.saturating_sub(1));
            }
        }
    }

    fn may_add_method(&self) -> bool {
        self.helpers < MAX_HELPERS && self.open_methods.len() as u32 <= MAX_CALL_DEPTH
    }

    fn existing_callee(&mut self, sort: char) -> Option<String> {
        let fitting = self.callees.iter().filter(|it| it.sort == sort && it.loop_depth >= self.loop_depth);
        self.random.choice(fitting.collect::<Vec<_>>()).map(|callee| callee.name.clone())
    }

    /// What stands for a call if no method can be had.
    fn instead_of_call(&mut self, signature: &Signature) -> String {
        self.expand(if signature.value.is_empty() { "si++" } else { signature.value }, 0)
    }

    fn static_call(&mut self, signature: &'static Signature, depth: u32) -> String {
        let name = match self.existing_callee(signature.sort) {
            Some(name) if !self.may_add_method() || self.one_in(2) => name,
            _ if self.may_add_method() => self.add_helper(signature),
            _ => return self.instead_of_call(signature),
        };
        format!("{name}({})", self.expand(signature.arguments, depth))
    }

    fn add_helper(&mut self, signature: &'static Signature) -> String {
        self.helpers += 1;
        let name = format!("h{}", self.helpers);
        let recursion = format!("if (levels > 0) a += {name}(levels - 1, $I, $N);");
        let body = self.helper_body(signature, (signature.sort == RECURSIVE.sort).then_some(&recursion));
        let modifier = if self.one_in(6) { "synchronized " } else { "" };
        let Signature { result, parameters, .. } = signature;
        self.members += &format!("    static {modifier}{result} {name}({parameters}) {body}\n");
        self.callees.push(Callee { sort: signature.sort, name: name.clone(), loop_depth: self.loop_depth });
        name
    }

    fn virtual_call(&mut self, depth: u32) -> String {
        if !self.has_receivers && self.may_add_method() {
            self.add_receivers();
        }
        if self.existing_callee(VIRTUAL.sort).is_none() {
            return self.instead_of_call(&VIRTUAL);
        }
        let receiver = if self.one_in(2) { "hide(receiver($G))" } else { "receiver($G)" };
        self.expand(&format!("{receiver}.call({})", VIRTUAL.arguments), depth)
    }

    /// Adds a type `Base`, some subtypes, and a method `receiver` that gives an instance of one. A subtype is
    /// initialized only when it is first asked for.
    fn add_receivers(&mut self) {
        self.has_receivers = true;
        let [base, relation] = BASES[self.random.usize(..BASES.len())];
        let has_body = base.contains("BODY");
        let body = if has_body { self.helper_body(&VIRTUAL, None) } else { String::new() };
        self.members += &format!("    {}\n", base.replace("BODY", &body));
        let mut subclass = None;
        let mut cases = String::new();
        let count = self.random.u32(1..=4);
        for number in 0..count {
            let instance = if !has_body && relation == "implements" && self.one_in(2) {
                format!("(a, n) -> {}", self.helper_body(&VIRTUAL, Some("a += key & 3;")))
            } else {
                let parent = subclass.filter(|_| self.one_in(2));
                self.add_subclass(number, parent, relation, has_body);
                subclass = Some(number);
                format!("new C{number}()")
            };
            let label = if number + 1 == count { "default".to_owned() } else { format!("case {number}") };
            cases += &format!("        {label}: return {instance};\n");
        }
        self.members += &format!("    static Base receiver(int key) {{ switch (key % {count}) {{\n{cases}    }} }}\n");
        self.callees.push(Callee { sort: VIRTUAL.sort, name: "receiver".to_owned(), loop_depth: self.loop_depth });
    }

    fn add_subclass(&mut self, number: u32, parent: Option<u32>, relation: &str, base_has_body: bool) {
        let supertype = parent.map_or_else(|| format!("{relation} Base"), |parent| format!("extends C{parent}"));
        let initializer = if self.one_in(4) { "static { si += round; } " } else { "" };
        let inherits = (parent.is_some() || base_has_body) && self.one_in(3);
        let mut method = String::new();
        if !inherits {
            let own = if parent.is_some() && self.one_in(2) { "a += super.call(a, n);" } else { "a += field++;" };
            let modifier = if self.one_in(5) { "synchronized " } else { "" };
            method = format!("public {modifier}int call(int a, Node n) {}", self.helper_body(&VIRTUAL, Some(own)));
        }
        self.members +=
            &format!("    static class C{number} {supertype} {{ {initializer}int field = {number}; {method} }}\n");
    }

    /// A body that is short enough to be inlined, mostly. `last` is the rule for a statement before its return.
    fn helper_body(&mut self, signature: &'static Signature, last: Option<&str>) -> String {
        let mut statements = match self.random.u32(..6) {
            0 | 1 if !signature.value.is_empty() => vec![],
            0..=2 => vec!["$s"],
            3 => vec!["$s $J"],
            _ => vec!["$S"],
        };
        statements.extend(last);
        self.body(signature, &statements, 1)
    }

    fn body(&mut self, signature: &'static Signature, statements: &[&str], depth: u32) -> String {
        self.open_methods.push(signature);
        let mut code = String::new();
        for statement in statements {
            code += &format!("        {}\n", self.expand(statement, depth));
        }
        let mut value = self.expand(signature.value, 1);
        self.open_methods.pop();

        // The result depends on the variables that the statements use, so that their work is not dead.
        if matches!(signature.result, "int" | "long") {
            let used = VARIABLES.iter().filter(|[name, _, term]| !term.is_empty() && names(&code, name));
            let limit = if self.open_methods.is_empty() { usize::MAX } else { 2 };
            for [_, _, term] in used.take(limit) {
                value = format!("{value} + ({}) ({term})", signature.result);
            }
        }
        if !value.is_empty() {
            code += &format!("        return {value};\n");
        }
        for [name, declaration, _] in VARIABLES.iter().rev() {
            if names(&code, name) && !names(signature.parameters, name) {
                code = format!("        {declaration}\n{code}");
            }
        }
        format!("{{\n{code}    }}")
    }
}

fn method_class(number: u32, statements: u32, random: fastrand::Rng) -> String {
    let mut generator = Generator {
        random,
        members: String::new(),
        callees: Vec::new(),
        helpers: 0,
        has_receivers: false,
        variables: 0,
        loop_depth: 0,
        open_methods: Vec::new(),
    };
    // Without handlers, the later statements of a long method would seldom run in the later phases.
    let guarded = "try { $S } catch (RuntimeException $V) { note($V); }";
    let rules: Vec<_> = (0..statements).map(|_| if generator.one_in(3) { guarded } else { "$S" }).collect();
    let body = generator.body(&RUN, &rules, 2);
    let modifier = if generator.one_in(10) { "synchronized " } else { "" };
    let members = generator.members;
    format!(
        "\nfinal class M{number} extends Random {{\n{members}    {modifier}long run({}) {body}\n}}\n",
        RUN.parameters
    )
}

/// The source of the class `Random` and of the methods `M0`, `M1` and so on.
pub fn source(seed: u64, methods: u32, statements: u32) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let classes: String = (0..methods).map(|number| method_class(number, statements, random.fork())).collect();
    format!("{FRAME}    static final int METHODS = {methods};\n}}\n{classes}")
}
