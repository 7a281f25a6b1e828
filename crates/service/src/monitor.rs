//! The listener that feeds the figures, the beans and the logs.

use std::sync::Arc;

use ijen_runtime::{Activity, ClassRef, Context, Event, Listener, Runtime, World};

use crate::{attach, counters, figures, logs, management};

/// Starts to count and log what cannot be found out afterwards.
pub fn start(runtime: &Arc<Runtime>) {
    attach::remove_stale_socket();
    counters::watch(runtime);
    runtime.add_listener(Box::new(Monitor));
    logs::started(runtime);
}

struct Monitor;

impl Listener for Monitor {
    fn on_event(&self, _: &Context, event: Event<'_>) {
        match event {
            Event::Loaded(class) if class.file().is_some() => {
                figures::count_class(class, true);
                logs::loaded(class);
            }
            Event::Initializing(class, _) => {
                logs::initializing(class);
                counters::initializing(class);
            }
            _ => {}
        }
    }

    fn on_activity(&self, context: &Context, activity: Activity<'_>) {
        match activity {
            Activity::Stopped => logs::stopped(),
            Activity::Paused(pause, cause) => {
                let collection = figures::count_pause(pause, cause);
                management::collected(&collection);
                logs::collected(&collection);
                logs::cycle(context, pause);
            }
            Activity::Safepoint(safepoint) => logs::safepoint(context, safepoint, figures::count_safepoint(safepoint)),
            _ => {}
        }
    }

    fn on_unload(&self, class: ClassRef) {
        if class.file().is_some() {
            figures::count_class(class, false);
            logs::unloaded(class);
        }
    }

    fn on_halt(&self, context: &Context, _: &World, _: i32) {
        logs::halting(context);
        counters::remove_file();
        attach::remove_socket();
    }
}
