//! Everything the agent knows of HotSpot's insides. [`attach`] checks that it fits before using any.

mod call_site;
mod callers;
mod classes;
mod layout;
mod libjvm;
mod wrappers;

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use jni_sys::{JavaVM, jobject};

use self::layout::Layout;
use self::libjvm::Libjvm;
pub use self::wrappers::in_initializer;
use crate::detour::{self, Detour};
use crate::events::ThreadKey;
use crate::java_thread::JavaThread;
use crate::jvmti::{Frame, Jvmti};
use crate::vm_structs::{VmStructs, field};

/// The releases whose interpreter frames and function signatures are known.
const RELEASES: RangeInclusive<u32> = 17..=25;

const MODULE_OF: &str = "_ZNK13InstanceKlass6moduleEv";
const LINE_OF: &str = "_ZNK6Method20line_number_from_bciEi";
const STACK_OF: &str = "_ZN12JvmtiEnvBase15get_stack_traceEP10JavaThreadiiP14jvmtiFrameInfoPi";
const MAKE_GLOBAL: &str = "_ZN10JNIHandles11make_globalE6HandleN17AllocFailStrategy13AllocFailEnumE";

static VM: OnceLock<Vm> = OnceLock::new();

/// The running JVM, once it is known to fit.
struct Vm {
    jvmti: Jvmti,
    layout: Layout,
    /// `InstanceKlass::module() const`
    module_of: unsafe extern "C" fn(usize) -> usize,
    /// `Method::line_number_from_bci(int) const`
    line_of: unsafe extern "C" fn(usize, i32) -> i32,
    /// Without these two, a recording has no callers and no exceptions.
    stack_of: Option<StackOf>,
    make_global: Option<MakeGlobal>,
}

/// `JvmtiEnvBase::get_stack_trace`, the part of `GetStackTrace` that runs in the VM. It does not use its `this`.
type StackOf = unsafe extern "C" fn(usize, usize, i32, i32, *mut Frame, *mut i32) -> u32;
/// `JNIHandles::make_global`. A `Handle` is the address of a place that holds an object.
type MakeGlobal = unsafe extern "C" fn(usize, i32) -> jobject;

/// Wraps HotSpot's functions, or says why not and changes nothing.
///
/// # Safety
/// `vm` is the JVM's own, and is still loading its agents.
pub unsafe fn attach(vm: *mut JavaVM, jvmti: Jvmti) -> Result<(), String> {
    let release = jvmti.property(c"java.vm.specification.version").unwrap_or_else(|| "8 or older".into());
    if !release.parse().is_ok_and(|release| RELEASES.contains(&release)) {
        let (oldest, newest) = RELEASES.into_inner();
        return Err(format!("it is JDK {release}, and the native back end knows JDK {oldest} to {newest}"));
    }
    // SAFETY: by the caller's promise. Any function of the JVM would do to find its library.
    let address = unsafe { (**vm).v1_2.GetEnv } as usize;
    let (libjvm, layout) = (Libjvm::containing(address)?, Layout::read(&VmStructs::of_library_at(address)?)?);

    let (hooks, optional) = (wrappers::hooks(), wrappers::hand_over_hooks());
    let wanted: Vec<_> = hooks
        .iter()
        .chain(&optional)
        .flat_map(|hook| hook.symbols)
        .copied()
        .chain([MODULE_OF, LINE_OF, STACK_OF, MAKE_GLOBAL])
        .collect();
    let functions = libjvm.functions(&wanted)?;
    let find = |name: &str, symbols: &[&str]| {
        let code = symbols.iter().find_map(|symbol| functions.get(symbol));
        code.copied().ok_or_else(|| format!("its libjvm has no {name} with a known signature"))
    };
    let mut detours = Vec::new();
    for hook in hooks {
        let code = find(hook.name, hook.symbols)?;
        detours.push(Detour { name: hook.name, code, wrapper: hook.wrapper, original: hook.original });
    }
    for hook in optional {
        if let Some(code) = find(hook.name, hook.symbols).ok().filter(|code| detour::fits(code)) {
            detours.push(Detour { name: hook.name, code, wrapper: hook.wrapper, original: hook.original });
        }
    }
    // If the compiler had inlined this call, every class would seem to be waited for and none run.
    if !detour::calls(detours[0].code, detours[1].code) {
        return Err(format!("in its libjvm, {} does not call {}", detours[0].name, detours[1].name));
    }
    let module_of = find("InstanceKlass::module", &[MODULE_OF])?.as_ptr();
    let line_of = find("Method::line_number_from_bci", &[LINE_OF])?.as_ptr();

    // SAFETY: a mangled name fixes a function's parameters, and the JVM has no other thread yet.
    unsafe {
        let module_of = std::mem::transmute::<*const u8, unsafe extern "C" fn(usize) -> usize>(module_of);
        let line_of = std::mem::transmute::<*const u8, unsafe extern "C" fn(usize, i32) -> i32>(line_of);
        let stack_of =
            functions.get(STACK_OF).map(|code| std::mem::transmute::<*const u8, StackOf>(code.as_ptr()));
        let make_global = functions
            .get(MAKE_GLOBAL)
            .map(|code| std::mem::transmute::<*const u8, MakeGlobal>(code.as_ptr()));
        VM.set(Vm { jvmti, layout, module_of, line_of, stack_of, make_global })
            .map_err(|_| "the agent was loaded twice")?;
        detour::install(detours)
    }
}

/// The key of another thread.
///
/// # Safety
/// The thread cannot end during the call.
pub unsafe fn thread_key(thread: &JavaThread) -> Option<ThreadKey> {
    let (vm, native_thread) = (VM.get()?, thread.native_thread());
    // SAFETY: by the caller's promise.
    (native_thread != 0).then(|| unsafe { vm.layout.thread_key(native_thread) })
}
