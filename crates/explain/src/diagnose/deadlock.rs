//! Threads that wait for each other's initializers (JVMS §5.5 step 2).

use hashbrown::HashMap;
use ijen_runtime::{ClassRef, Context, ThreadId};
use parking_lot::Mutex;

use super::Diagnosis;
use super::descriptions::Site;
use super::objects::thread_name;

/// A thread's wait for another thread to initialize a class.
struct Wait {
    /// The class waited for, which the waiting thread keeps alive.
    class: ClassRef,
    thread: String,
    site: Option<Site>,
}

/// The wait-for graph of class initialization.
#[derive(Default)]
pub struct WaitGraph(Mutex<HashMap<ThreadId, Wait>>);

impl WaitGraph {
    /// Records the class that the current thread waits for, or that its wait has ended. Reports a cycle that this
    /// closes.
    pub fn update(&self, context: &Context, class: Option<ClassRef>) -> Option<Diagnosis> {
        let mut waits = self.0.lock();
        let Some(class) = class else {
            waits.remove(&context.id());
            return None;
        };
        waits.insert(context.id(), Wait { class, thread: thread_name(context), site: Site::innermost_user(context) });
        // A waiting thread cannot resume while this one holds the lock, so the classes that it is initializing stay its
        // own.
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
