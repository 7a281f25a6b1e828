//! The constants that events refer to. Each function returns an id, and writes its constant if the epoch lacks it.

use ijen_binding::{KnownField, Reference};
use ijen_jfr::{Fields, Value};
use ijen_loader::ExportTarget;
use ijen_natives::method_traits::is_hidden;
use ijen_natives::threads::{self, TID};
use ijen_runtime::{ClassRef, Context, LoaderRef, MethodRef, Obj};

use super::state::State;

const CLASS: &str = "java.lang.Class";
const LOADER: &str = "jdk.types.ClassLoader";
const METHOD: &str = "jdk.types.Method";
const THREAD: &str = "java.lang.Thread";
const GROUP: &str = "jdk.types.ThreadGroup";

impl State {
    fn named(&mut self, type_name: &'static str, owner: u64, name: &str, fields: &Fields<'_>) -> u64 {
        *self.known.named.entry((type_name, owner, name.to_owned())).or_insert_with(|| {
            let id = self.buffer.new_id();
            self.buffer.add_constant(type_name, id, fields);
            id
        })
    }

    pub fn class(&mut self, context: &Context, class: ClassRef) -> u64 {
        static MODIFIERS: KnownField<u16> = KnownField::new("java/lang/Class", "modifiers");
        let id = self.class_id(class.id());
        if self.known.ids.insert((CLASS, id)) {
            // A dot comes only before the suffix of a hidden class.
            let name = class.name().to_string().replace('.', "+");
            let fields = [
                ("classLoader", self.loader(context, class.loader()).into()),
                ("name", Value::Text(&name)),
                ("package", self.package(context, class).into()),
                ("modifiers", MODIFIERS.get(context, context.mirror(class)).into()),
                ("hidden", class.is_hidden().into()),
            ];
            self.buffer.add_constant(CLASS, id, &fields);
        }
        id
    }

    pub fn loader(&mut self, context: &Context, loader: LoaderRef) -> u64 {
        static NAME: KnownField<Reference> = KnownField::new("java/lang/ClassLoader", "name");
        let id = u64::from(loader.id().0) + 1;
        if self.known.ids.insert((LOADER, id)) {
            let object = loader.object(context);
            let name = object.and_then(|it| NAME.get(context, it)).map(|name| context.text(name).to_string());
            let name = if loader.is_boot() { Some("bootstrap") } else { name.as_deref() };
            let class = object.map(|it| self.class(context, context.class_of(it)));
            self.buffer.add_constant(LOADER, id, &[("type", class.into()), ("name", name.into())]);
        }
        id
    }

    fn package(&mut self, context: &Context, class: ClassRef) -> Option<u64> {
        if class.package().is_empty() {
            return None;
        }
        let loader = self.loader(context, class.loader());
        let runtime = context.runtime();
        let module = runtime.module_of(class);
        let modules = runtime.modules().read();
        let module = modules.get(module);
        let fields = [
            ("name", module.name().into()),
            ("version", module.version().into()),
            ("location", module.location().into()),
            ("classLoader", loader.into()),
        ];
        let module_id = self.named("jdk.types.Module", loader, module.name().unwrap_or_default(), &fields);
        let is_exported = module.name().is_none()
            || module.is_open()
            || module.exports().any(|export| export == (class.package(), ExportTarget::Everyone));
        let name = String::from_utf8_lossy(class.package());
        let fields = [("name", Value::Text(&name)), ("module", module_id.into()), ("exported", is_exported.into())];
        Some(self.named("jdk.types.Package", module_id, &name, &fields))
    }

    pub fn method(&mut self, context: &Context, method: MethodRef) -> u64 {
        let class = self.class(context, method.class());
        let id = class << 16 | u64::from(method.index());
        if self.known.ids.insert((METHOD, id)) {
            let [name, descriptor] = [method.name().to_string(), method.descriptor().to_string()];
            let fields = [
                ("type", class.into()),
                ("name", Value::Text(&name)),
                ("descriptor", Value::Text(&descriptor)),
                ("modifiers", method.flags().bits().into()),
                ("hidden", is_hidden(method).into()),
            ];
            self.buffer.add_constant(METHOD, id, &fields);
        }
        id
    }

    /// The id is that of `Thread.threadId`.
    pub fn thread(&mut self, context: &Context, thread: Obj<'_>) -> u64 {
        let id = TID.get(context, thread).cast_unsigned();
        if id != 0 && self.known.ids.insert((THREAD, id)) {
            let name = threads::name_of(context, thread);
            let is_virtual = threads::is_virtual(context, thread);
            let peer = threads::peer_of(context, thread);
            let group = if is_virtual { Some(self.group(0, "VirtualThreads")) } else { self.group_of(context, thread) };
            let fields = [
                ("osName", (!is_virtual).then_some(&*name).into()),
                ("osThreadId", peer.and_then(|peer| peer.system_id()).unwrap_or(0).into()),
                ("javaName", Value::Text(&name)),
                ("javaThreadId", id.into()),
                ("group", group.into()),
                ("virtual", is_virtual.into()),
            ];
            self.buffer.add_constant(THREAD, id, &fields);
        }
        id
    }

    fn group_of(&mut self, context: &Context, thread: Obj<'_>) -> Option<u64> {
        static PARENT: KnownField<Reference> = KnownField::new("java/lang/ThreadGroup", "parent");
        static NAME: KnownField<Reference> = KnownField::new("java/lang/ThreadGroup", "name");
        let groups: Vec<_> =
            std::iter::successors(threads::GROUP.object(context, thread), |&it| PARENT.get(context, it)).collect();
        groups.into_iter().rev().fold(None, |parent, group| {
            let name = NAME.get(context, group).map(|name| context.text(name).to_string()).unwrap_or_default();
            Some(self.group(parent.unwrap_or(0), &name))
        })
    }

    fn group(&mut self, parent: u64, name: &str) -> u64 {
        self.named(GROUP, parent, name, &[("parent", parent.into()), ("name", name.into())])
    }
}
