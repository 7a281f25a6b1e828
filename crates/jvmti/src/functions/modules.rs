//! Modules, which the library changes.

use hashbrown::HashSet;
use ijen_binding::{KnownClass, KnownField, KnownMethod, Reference};
use ijen_jni::tools::{CText, Ref};
use ijen_natives::{loaders, modules};
use ijen_runtime::{Context, Exception, Handle, Thread, Value};

use crate::environment::{Env, LIVE};
use crate::error::{Error, Result, require};
use crate::ids::{class_of, mirror};
use crate::pointers::Out;

const MODULE: &str = "java/lang/Module";
const MODULES: &str = "jdk/internal/module/Modules";

fn module_of(context: &Context, module: Ref) -> Result<Handle> {
    static CLASS: KnownClass = KnownClass::new(MODULE);
    let module = module.handle(context).ok_or(Error::NULL_POINTER)?;
    require(CLASS.is_instance(context, context.obj(module)), Error::INVALID_MODULE).map(|()| module)
}

pub extern "C" fn all(env: Env, count: Out<i32>, result: Out<*mut Ref>) -> Error {
    static PARENT: KnownField<Reference> = KnownField::new("java/lang/ClassLoader", "parent");
    env.run_with(LIVE, |t, locals| {
        let application = loaders::application_loader(t)?;
        let platform = loaders::loader_of(t, application.object(t).and_then(|loader| PARENT.get(t, loader)));
        let defining = t.loaded_classes().into_iter().map(|class| class.loader());
        let loaders: HashSet<_> = defining.chain([application, platform]).collect();
        locals.set_all(result, count, modules::all_modules(t, loaders))
    })
}

pub extern "C" fn named(env: Env, loader: Ref, package: CText, result: Out<Ref>) -> Error {
    env.run_with(LIVE, |t, locals| {
        let package = package.get().ok_or(Error::NULL_POINTER)?;
        let loader = loader.get(t);
        require(
            loader.is_none_or(|it| t.class_of(it).extends_boot_class("java/lang/ClassLoader")),
            Error::ILLEGAL_ARGUMENT,
        )?;
        locals.set(result, modules::named_module(t, loaders::loader_of(t, loader), &package))
    })
}

pub extern "C" fn is_modifiable(env: Env, module: Ref, result: Out<bool>) -> Error {
    env.run(LIVE, |t| module_of(t, module).and_then(|_| result.set(true)))
}

/// Calls a method that changes a module, unless that is unnamed and so has all that it could get.
fn change(t: &mut Thread, method: &KnownMethod, module: Ref, more: &[Value]) -> Result {
    static NAME: KnownField<Reference> = KnownField::new(MODULE, "name");
    let module = module_of(t, module)?;
    if NAME.load(t, module).is_some() && method.call(t, &[&[module.into()], more].concat()).is_err() {
        return Err(if t.pending_is(Exception::IllegalArgumentException) {
            Error::ILLEGAL_ARGUMENT
        } else {
            Error::INTERNAL
        });
    }
    Ok(())
}

pub extern "C" fn add_reads(env: Env, module: Ref, other: Ref) -> Error {
    static ADD: KnownMethod = KnownMethod::new(MODULES, "addReads", "(Ljava/lang/Module;Ljava/lang/Module;)V");
    env.run(LIVE, |t| change(t, &ADD, module, &[module_of(t, other)?.into()]))
}

pub extern "C" fn grant<const OPENS: bool>(env: Env, module: Ref, package: CText, other: Ref) -> Error {
    const DESCRIPTOR: &str = "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V";
    static EXPORT: KnownMethod = KnownMethod::new(MODULES, "addExports", DESCRIPTOR);
    static OPEN: KnownMethod = KnownMethod::new(MODULES, "addOpens", DESCRIPTOR);
    env.run(LIVE, |t| {
        let package = t.new_string(package.get().ok_or(Error::NULL_POINTER)?)?;
        change(t, if OPENS { &OPEN } else { &EXPORT }, module, &[package.into(), module_of(t, other)?.into()])
    })
}

fn class_argument(context: &Context, class: Ref) -> Result<Value> {
    class.get(context).ok_or(Error::NULL_POINTER)?;
    Ok(mirror(context, class_of(context, class)?).into())
}

pub extern "C" fn add_uses(env: Env, module: Ref, service: Ref) -> Error {
    static ADD: KnownMethod = KnownMethod::new(MODULES, "addUses", "(Ljava/lang/Module;Ljava/lang/Class;)V");
    env.run(LIVE, |t| change(t, &ADD, module, &[class_argument(t, service)?]))
}

pub extern "C" fn add_provides(env: Env, module: Ref, service: Ref, provider: Ref) -> Error {
    static ADD: KnownMethod =
        KnownMethod::new(MODULES, "addProvides", "(Ljava/lang/Module;Ljava/lang/Class;Ljava/lang/Class;)V");
    env.run(LIVE, |t| change(t, &ADD, module, &[class_argument(t, service)?, class_argument(t, provider)?]))
}
