//! `-XX:CompileCommand`, `-XX:CompileCommandFile` and `-XX:CompileOnly`.

use ijen_jit::MethodPattern;

use super::{Arguments, files};

impl Arguments {
    pub(super) fn read_compile_commands(&mut self) {
        let flags = &self.options.flags;
        let mut commands = Vec::new();
        if let Some(path) = flags.text("CompileCommandFile") {
            match files::read(path) {
                Ok(text) => commands.extend(String::from_utf8_lossy(&text).lines().map(str::to_owned)),
                Err(error) => self.warnings.push(format!("{error}; ignoring -XX:CompileCommandFile")),
            }
        }
        let lines = |name| flags.text(name).unwrap_or_default().to_string_lossy();
        commands.extend(lines("CompileCommand").lines().map(str::to_owned));
        for pattern in lines("CompileOnly").split([',', '\n']).filter(|pattern| !pattern.is_empty()) {
            // JDK 17 also takes a class or a method alone.
            commands.push(match pattern.trim_start_matches([':', '.']) {
                method if method != pattern => format!("compileonly,*::{method}"),
                class if !class.contains([':', '.']) => format!("compileonly,{class}::*"),
                _ => format!("compileonly,{pattern}"),
            });
        }
        let mut is_quiet = false;
        for command in commands.iter().map(|command| command.trim()) {
            if command.eq_ignore_ascii_case("quiet") {
                is_quiet = true;
            } else if !command.is_empty()
                && !command.starts_with('#')
                && let Err(reason) = self.apply_compile_command(command, is_quiet)
            {
                self.warnings.push(format!("{reason}; ignoring -XX:CompileCommand={command}"));
            }
        }
    }

    fn apply_compile_command(&mut self, command: &str, is_quiet: bool) -> Result<(), &'static str> {
        let (verb, pattern) = command.split_once([',', ' ', '\t']).unwrap_or((command, ""));
        let verb = verb.to_ascii_lowercase();
        let filter = &mut self.options.compiler.filter;
        let list = match verb.as_str() {
            "exclude" => Some(&mut filter.excluded),
            "compileonly" => Some(&mut filter.only),
            // A real call keeps its arguments alive, which is what a benchmark wants of a blackhole.
            "dontinline" | "blackhole" => Some(&mut filter.not_inlined),
            "print" => Some(&mut filter.printed),
            "inline" => None,
            _ => return Err("ijen's compiler does not have this command"),
        };
        let pattern = MethodPattern::parse(pattern).ok_or("this is no pattern of methods, such as p.C::m")?;
        if !is_quiet {
            self.echo += &format!("CompileCommand: {verb} {pattern} bool {verb} = true\n");
        }
        if let Some(list) = list {
            list.push(pattern);
        }
        Ok(())
    }
}
