//! The few JVMTI functions that the agent uses, by their numbers in the specification.

use std::ffi::{CStr, c_char, c_void};
use std::{mem, ptr};

use jni_sys::{JavaVM, jint, jobject};

const VERSION_1_2: jint = 0x3001_0200;
const FIRST_EVENT: usize = 50;

/// Bits of `jvmtiCapabilities`, on a little-endian machine.
pub mod capability {
    pub const TAG_OBJECTS: u128 = 1;
    pub const FIELD_ACCESS_EVENTS: u128 = 1 << 2;
    pub const GET_BYTECODES: u128 = 1 << 3;
    pub const GET_MONITOR_INFO: u128 = 1 << 7;
    pub const GET_SOURCE_FILE_NAME: u128 = 1 << 11;
    pub const GET_LINE_NUMBERS: u128 = 1 << 12;
    pub const ACCESS_LOCAL_VARIABLES: u128 = 1 << 14;
    pub const BREAKPOINT_EVENTS: u128 = 1 << 19;
    pub const GET_THREAD_CPU_TIME: u128 = 1 << 23;
    pub const ALL_CLASS_HOOK_EVENTS: u128 = 1 << 26;
    pub const MONITOR_EVENTS: u128 = 1 << 28;
    pub const NATIVE_METHOD_BIND_EVENTS: u128 = 1 << 30;
    pub const GARBAGE_COLLECTION_EVENTS: u128 = 1 << 31;
    pub const GET_CONSTANT_POOL: u128 = 1 << 35;
    pub const EARLY_VM_START: u128 = 1 << 41;
}

#[derive(Clone, Copy)]
pub enum Notification {
    VmInit = 50,
    VmDeath = 51,
    ThreadStart = 52,
    ThreadEnd = 53,
    ClassFileLoadHook = 54,
    ClassPrepare = 56,
    Breakpoint = 62,
    FieldAccess = 63,
    NativeMethodBind = 67,
    MonitorWait = 73,
    MonitorWaited = 74,
    MonitorContendedEnter = 75,
    MonitorContendedEntered = 76,
    GarbageCollectionStart = 81,
    GarbageCollectionFinish = 82,
}

#[repr(C)]
struct MonitorUsage {
    owner: jobject,
    entry_count: jint,
    waiter_count: jint,
    waiters: *mut jobject,
    notify_waiter_count: jint,
    notify_waiters: *mut jobject,
}

/// A `jvmtiEnv*`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Jvmti(*const *const usize);

// SAFETY: a JVMTI environment works across threads.
unsafe impl Send for Jvmti {}
// SAFETY: as above.
unsafe impl Sync for Jvmti {}

/// Calls the function with that number, and says whether it succeeded.
macro_rules! call {
    ($jvmti:expr, $number:literal, $($argument:expr => $type:ty),*) => {{
        let function = *(*$jvmti.0).add($number - 1);
        mem::transmute::<usize, unsafe extern "C" fn(Jvmti, $($type),*) -> u32>(function)($jvmti, $($argument),*) == 0
    }};
}

/// Calls a function that takes one thing and gives one.
macro_rules! get {
    ($jvmti:expr, $number:literal, $subject:expr, $type:ty) => {{
        let mut value: $type = mem::zeroed();
        call!($jvmti, $number, $subject.cast() => *mut (), &mut value => *mut $type).then_some(value)
    }};
}

/// Calls a function that takes one thing, or none, and hands over an array.
macro_rules! list {
    ($jvmti:expr, $number:literal, $type:ty $(, $subject:expr)?) => {{
        let (mut count, mut array) = (0, ptr::null_mut());
        let mut items = Vec::new();
        if call!($jvmti, $number, $($subject.cast() => *mut (),)? &mut count => *mut jint, &mut array => *mut *mut $type)
            && !array.is_null()
        {
            items.extend_from_slice(std::slice::from_raw_parts(array, count as usize));
            $jvmti.deallocate(array.cast());
        }
        items
    }};
}

mod probes;
mod reflection;

pub use reflection::{Frame, decode};

impl Jvmti {
    /// # Safety
    /// `vm` is the JVM's own.
    pub unsafe fn of(vm: *mut JavaVM) -> Option<Self> {
        let mut environment = ptr::null_mut();
        // SAFETY: by the caller's promise.
        let status = unsafe { ((**vm).v1_2.GetEnv)(vm, &mut environment, VERSION_1_2) };
        (status == 0).then_some(Self(environment.cast()))
    }

    pub fn property(self, name: &CStr) -> Option<String> {
        let mut value = ptr::null_mut();
        // SAFETY: GetSystemProperty, which on success hands over a C string.
        unsafe {
            call!(self, 131, name.as_ptr() => *const c_char, &mut value => *mut *mut c_char).then(|| {
                let text = CStr::from_ptr(value).to_string_lossy().into_owned();
                self.deallocate(value.cast());
                text
            })
        }
    }

    /// The live threads, as local references.
    pub fn threads(self) -> Vec<jobject> {
        // SAFETY: GetAllThreads.
        unsafe { list!(self, 4, jobject) }
    }

    /// Asks for notifications, and for those of the `extra` capabilities that this JVM has.
    ///
    /// # Safety
    /// Each address is a function with the signature of its notification.
    pub unsafe fn subscribe(self, callbacks: &[(Notification, usize)], extra: u128) -> bool {
        let mut table = [0; Notification::GarbageCollectionFinish as usize - FIRST_EVENT + 1];
        for &(notification, callback) in callbacks {
            table[notification as usize - FIRST_EVENT] = callback;
        }
        let wanted = extra
            | capability::GET_MONITOR_INFO
            | capability::MONITOR_EVENTS
            | capability::GARBAGE_COLLECTION_EVENTS
            | capability::NATIVE_METHOD_BIND_EVENTS;
        let mut offered = 0;
        // SAFETY: GetPotentialCapabilities, AddCapabilities, SetEventCallbacks and the variadic SetEventNotificationMode.
        unsafe {
            type SetMode = unsafe extern "C" fn(Jvmti, jint, jint, jobject, ...) -> u32;
            let set_mode = mem::transmute::<usize, SetMode>(*(*self.0).add(1));
            call!(self, 140, &mut offered => *mut u128)
                && call!(self, 142, &(wanted & offered) => *const u128)
                && call!(self, 122, table.as_ptr() => *const usize, size_of_val(&table) as jint => jint)
                && callbacks.iter().all(|&(event, _)| set_mode(self, 1, event as jint, ptr::null_mut()) == 0)
        }
    }

    /// The thread that holds an object's monitor. This stops the JVM at a safepoint.
    ///
    /// # Safety
    /// `object` is a live reference, and the thread is in a callback.
    pub unsafe fn monitor_owner(self, object: jobject) -> Option<jobject> {
        // SAFETY: GetObjectMonitorUsage, which on success hands over two arrays.
        unsafe {
            let mut usage: MonitorUsage = mem::zeroed();
            if !call!(self, 59, object => jobject, &mut usage => *mut MonitorUsage) {
                return None;
            }
            self.deallocate(usage.waiters.cast());
            self.deallocate(usage.notify_waiters.cast());
            (!usage.owner.is_null()).then_some(usage.owner)
        }
    }

    unsafe fn deallocate(self, memory: *mut c_void) {
        // SAFETY: Deallocate, of memory that the caller got from this environment.
        let _ = unsafe { call!(self, 47, memory => *mut c_void) };
    }
}
