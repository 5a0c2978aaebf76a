//! A thread that looks at the others each millisecond, and notes the stack of each one that has run since.

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use jni_sys::{JNIEnv, jmethodID, jobject, jvalue};
use rustix::time::ClockId;

use crate::events::{JavaThreadId, Note};
use crate::java_thread::JavaThread;
use crate::jni::Jni;
use crate::journal::{self, clock_ns};
use crate::jvmti::{Frame, Jvmti, capability};
use crate::stacks;

pub const CAPABILITIES: u128 = super::DESCRIBING_CODE | capability::GET_THREAD_CPU_TIME;

const INTERVAL: Duration = Duration::from_millis(1);
/// The interval grows by itself for each of these, which bounds the cost of many threads and the size of a long run.
const THREADS_PER_INTERVAL: u32 = 64;
const SAMPLES_PER_INTERVAL: u32 = 10_000;
const DEEPEST: usize = 2048;

static IS_STOPPED: AtomicBool = AtomicBool::new(false);
static OWN_ID: OnceLock<JavaThreadId> = OnceLock::new();

/// For JVMTI's `VMInit`.
pub fn start(jvmti: Jvmti, jni: Jni) {
    let (functions, env) = (jni.functions(), jni.env());
    // SAFETY: the constructor takes one string, and `run` has the signature of an agent thread.
    jni.scoped(|| unsafe {
        let class = jni.class(c"java/lang/Thread")?;
        let constructor = jni.checked((functions.GetMethodID)(
            env,
            class,
            c"<init>".as_ptr(),
            c"(Ljava/lang/String;)V".as_ptr(),
        ))?;
        let name = jvalue { l: jni.checked((functions.NewStringUTF)(env, c"clinit sampler".as_ptr()))? };
        let thread = jni.checked((functions.NewObjectA)(env, class, constructor, &name))?;
        OWN_ID.set(JavaThread::new(env, thread)?.id()).ok()?;
        jvmti.run_agent_thread(thread, run).then_some(())
    });
}

pub fn stop() {
    IS_STOPPED.store(true, Ordering::Relaxed);
}

unsafe extern "C" fn run(jvmti: Jvmti, env: *mut JNIEnv, _: *mut c_void) {
    // SAFETY: the JVM passes this thread's environment.
    let Some(jni) = (unsafe { Jni::new(env) }) else { return };
    let mut sampler = Sampler {
        jvmti,
        jni,
        threads: HashMap::default(),
        described: HashSet::default(),
        stack: Vec::with_capacity(DEEPEST),
        samples: 0,
    };
    while !IS_STOPPED.load(Ordering::Relaxed) {
        jni.scoped(|| {
            sampler.look_at_all();
            Some(())
        });
        let stretch =
            sampler.threads.len() as u32 / THREADS_PER_INTERVAL + sampler.samples / SAMPLES_PER_INTERVAL;
        std::thread::sleep(INTERVAL * (1 + stretch));
    }
}

struct Sampler {
    jvmti: Jvmti,
    jni: Jni,
    threads: HashMap<JavaThreadId, Look>,
    /// The initializers whose statements are in the journal.
    described: HashSet<jmethodID>,
    stack: Vec<Frame>,
    samples: u32,
}

/// The last one at a thread.
#[derive(Clone, Copy)]
struct Look {
    at_ns: u64,
    cpu_ns: Option<i64>,
    idle_looks: u32,
}

impl Sampler {
    fn look_at_all(&mut self) {
        let before = std::mem::take(&mut self.threads);
        let threads = self.jvmti.threads();
        // SAFETY: the references are this frame's.
        unsafe {
            (self.jni.functions().EnsureLocalCapacity)(self.jni.env(), 2 * threads.len() as i32);
            self.jni.succeeded();
            for object in threads {
                let id = JavaThread::new(self.jni.env(), object).map(|thread| thread.id());
                if let Some(id) = id.filter(|id| OWN_ID.get() != Some(id)) {
                    let look = self.look_at(object, id, before.get(&id).copied());
                    self.threads.insert(id, look);
                }
            }
        }
    }

    /// # Safety
    /// `object` is a live reference to the thread of that id.
    unsafe fn look_at(&mut self, object: jobject, thread: JavaThreadId, last: Option<Look>) -> Look {
        let (jvmti, jni) = (self.jvmti, self.jni);
        // SAFETY: by the caller's promise.
        let (asked_ns, cpu_ns) = (clock_ns(ClockId::Monotonic), unsafe { jvmti.cpu_time_ns(object) });
        if let Some(last) = last.filter(|last| cpu_ns.is_some() && last.cpu_ns == cpu_ns) {
            return Look { at_ns: asked_ns, cpu_ns, idle_looks: last.idle_looks + 1 };
        }
        // SAFETY: by the caller's promise.
        let is_given = unsafe { jvmti.stack_of(object, 0, &mut self.stack) };
        // The JVM gives the stack at the thread's next safe point, so it holds for all the time that this took.
        let look = Look { at_ns: clock_ns(ClockId::Monotonic), cpu_ns, idle_looks: 0 };
        if !is_given {
            return look;
        }
        // SAFETY: the frames have just come from the JVM.
        let frames = stacks::keys(&self.stack, |frame| unsafe { stacks::describe(jvmti, jni, frame) });
        let since_ns = last.map_or(asked_ns, |last| last.at_ns.midpoint(asked_ns));
        let (age_ns, idle_looks) =
            (clock_ns(ClockId::Monotonic) - since_ns, last.map_or(0, |last| last.idle_looks));
        journal::note(Note::Sample { thread, age_ns, idle_looks, frames });
        self.samples = self.samples.saturating_add(1);
        stacks::take_new_initializers().into_iter().for_each(|initializer| self.describe(initializer));
        look
    }

    fn describe(&mut self, initializer: jmethodID) {
        let jvmti = self.jvmti;
        if self.described.insert(initializer) {
            // SAFETY: JVMTI refuses a method whose class has been unloaded, and the reference keeps it loaded.
            self.jni.scoped(|| unsafe {
                let class = jvmti.declaring_class(initializer)?;
                let name = jvmti.class_name(class)?;
                let statements = super::statements(jvmti, class, &name, initializer)?;
                journal::note(Note::Initializer { class: &name, is_watched: false, statements });
                Some(())
            });
        }
    }
}
