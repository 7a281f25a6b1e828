//! Thread groups.

use ijen_binding::{KnownClass, KnownField, KnownMethod, Reference};
use ijen_jni::tools::Ref;
use ijen_natives::threads::{self, THREADS};
use ijen_runtime::{Context, Handle, Thread};

use crate::environment::{Env, LIVE};
use crate::error::{Error, Result};
use crate::pointers::{self, Out};

const GROUP: &str = "java/lang/ThreadGroup";

fn group_of(context: &Context, group: Ref) -> Result<Handle> {
    static CLASS: KnownClass = KnownClass::new(GROUP);
    group.handle(context).filter(|&it| CLASS.is_instance(context, context.obj(it))).ok_or(Error::INVALID_THREAD_GROUP)
}

pub extern "C" fn top(env: Env, count: Out<i32>, result: Out<*mut Ref>) -> Error {
    env.run_with(LIVE, |t, locals| locals.set_all(result, count, Vec::from_iter(THREADS.system_group(t))))
}

/// A `jvmtiThreadGroupInfo`.
#[repr(C)]
pub struct GroupInfo {
    parent: Ref,
    name: *mut u8,
    max_priority: i32,
    is_daemon: bool,
}

pub extern "C" fn info(env: Env, group: Ref, result: Out<GroupInfo>) -> Error {
    static PARENT: KnownField<Reference> = KnownField::new(GROUP, "parent");
    static NAME: KnownField<Reference> = KnownField::new(GROUP, "name");
    static MAX_PRIORITY: KnownField<i32> = KnownField::new(GROUP, "maxPriority");
    static DAEMON: KnownField<bool> = KnownField::new(GROUP, "daemon");
    env.run_with(LIVE, |t, locals| {
        let group = group_of(t, group)?;
        let object = t.obj(group);
        let info = result.put(GroupInfo {
            parent: Ref::default(),
            name: pointers::optional_text(NAME.get(t, object).map(|name| t.text(name).to_mutf8()).as_deref())?,
            max_priority: MAX_PRIORITY.get(t, object),
            is_daemon: DAEMON.get(t, object),
        })?;
        // SAFETY: the structure has just been written.
        unsafe { locals.fill(&raw mut (*info).parent, PARENT.load(t, group)) };
        Ok(())
    })
}

/// The subgroups, read without the group's monitor, which a suspended thread may hold.
fn subgroups(t: &mut Thread, group: Handle) -> Result<Vec<Handle>> {
    static STRONG: KnownField<Reference> = KnownField::new(GROUP, "groups");
    static WEAK: KnownField<Reference> = KnownField::new(GROUP, "weaks");
    static GET: KnownMethod = KnownMethod::new("java/lang/ref/Reference", "get", "()Ljava/lang/Object;");
    let elements = |t: &Thread, field: &KnownField<Reference>| {
        let array = field.find(t).and_then(|_| field.get(t, t.obj(group)));
        let elements = array.into_iter().flat_map(|array| (0..array.len()).filter_map(move |at| array.ref_element(at)));
        Vec::from_iter(elements.map(|element| t.root(element)))
    };
    let mut found = elements(t, &STRONG);
    for reference in elements(t, &WEAK) {
        found.extend(GET.call(t, &[reference.into()])?.handle());
    }
    Ok(found)
}

pub extern "C" fn children(
    env: Env,
    group: Ref,
    thread_count: Out<i32>,
    members: Out<*mut Ref>,
    group_count: Out<i32>,
    groups: Out<*mut Ref>,
) -> Error {
    env.run_with(LIVE, |t, locals| {
        let group = group_of(t, group)?;
        let own = threads::platform_threads(t).filter(|&thread| threads::GROUP.object(t, thread) == Some(t.obj(group)));
        locals.set_all(members, thread_count, own.map(|thread| t.root(thread)).collect())?;
        locals.set_all(groups, group_count, subgroups(t, group)?)
    })
}
