//! Threads that wait for each other's initializers (JVMS §5.5 step 2).

use hashbrown::HashMap;
use ijen_runtime::{ClassRef, Context, ThreadId};
use parking_lot::Mutex;

use super::Diagnosis;
use super::facts::Site;
use super::fields::thread_name;

struct Wait {
    /// The waiting thread keeps it alive.
    class: ClassRef,
    thread: String,
    site: Option<Site>,
}

#[derive(Default)]
pub struct Waits(Mutex<HashMap<ThreadId, Wait>>);

impl Waits {
    /// Notes what the thread waits for, and reports the cycle that this closes.
    pub fn update(&self, context: &Context, class: Option<ClassRef>) -> Option<Diagnosis> {
        let mut waits = self.0.lock();
        let Some(class) = class else { return waits.remove(&context.id()).and(None) };
        waits.insert(context.id(), Wait { class, thread: thread_name(context), site: Site::of_user(context) });
        // A listed thread cannot go on while this one holds the lock, so what it is initializing stays so.
        let mut cycle = vec![&waits[&context.id()]];
        loop {
            match cycle[cycle.len() - 1].class.initializing_thread()? {
                owner if owner == context.id() => break,
                _ if cycle.len() > waits.len() => return None,
                owner => cycle.push(waits.get(&owner)?),
            }
        }
        let held = cycle.iter().cycle().skip(cycle.len() - 1).map(|wait| wait.class);
        let mut sentences = cycle.iter().zip(held).map(|(Wait { class, thread, site }, held)| {
            let role = if held.is_subtype_of(*class) { "its supertype " } else { "" };
            let at = site.as_ref().map(|site| format!(", in {site}")).unwrap_or_default();
            format!("\"{thread}\" is initializing {held} and waits for {role}{class}{at}")
        });
        let help = "break the cycle between the initializers, or use one of the classes before the threads start";
        Some(Diagnosis::new(format!("deadlock: {}", sentences.next()?)).note(sentences).help(help.to_owned()))
    }
}
