//! The linker over a VM's own class table: with `&mut` state, and with tasks that never block.

use std::{
    pin::Pin,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    task::{Context, Poll, Wake, Waker},
};

use clinit_classlinker::{
    ClassState, Classes, Hierarchy, Kind, Linker, UseError, VmThread, initialized_interfaces,
    initialized_supertypes,
};

#[derive(Default)]
struct Class {
    kind: Kind,
    superclass: Option<usize>,
    interfaces: Vec<usize>,
    state: ClassState,
}

#[derive(Default)]
struct Vm {
    classes: Vec<Class>,
    ran: Vec<usize>,
    edges_followed: AtomicU64,
}

impl Hierarchy for Vm {
    type Class = usize;

    fn key(&self, &class: &usize) -> usize {
        class
    }

    fn kind(&self, &class: &usize) -> Kind {
        self.classes[class].kind
    }

    fn superclass(&self, &class: &usize) -> Option<usize> {
        self.classes[class].superclass
    }

    fn interface(&self, &class: &usize, position: usize) -> Option<usize> {
        self.edges_followed.fetch_add(1, SeqCst);
        self.classes[class].interfaces.get(position).copied()
    }
}

impl Classes for Vm {
    fn state(&self, &class: &usize) -> &ClassState {
        &self.classes[class].state
    }
}

impl Vm {
    fn add(&mut self, kind: Kind, superclass: Option<usize>, interfaces: &[usize]) -> usize {
        self.classes.push(Class { kind, superclass, interfaces: interfaces.into(), ..Class::default() });
        self.classes.len() - 1
    }

    fn class(&mut self, superclass: Option<usize>) -> usize {
        self.add(Kind::Class, superclass, &[])
    }

    /// Interfaces from 0 on, each of which extends the one before. Returns the last.
    fn chain(&mut self, length: usize) -> usize {
        let first = self.add(Kind::InterfaceWithDefaults, None, &[]);
        (1..length).fold(first, |above, _| self.add(Kind::InterfaceWithDefaults, None, &[above]))
    }
}

#[test]
fn an_initializer_borrows_the_vm_and_moves_its_table() {
    fn initialize(vm: &mut Vm, thread: &VmThread<usize, ()>, class: usize) -> Result<(), ()> {
        let run = |vm: &mut &mut Vm, &class: &usize| {
            if class < 100 {
                let next = vm.class(Some(0));
                initialize(vm, thread, next)?;
            }
            vm.ran.push(class);
            Ok(())
        };
        thread.initialize(vm, &class, run).map_err(drop)
    }
    let (mut vm, linker) = (Vm::default(), Linker::default());
    let first = vm.class(None);
    initialize(&mut vm, &linker.attach("main"), first).unwrap();
    assert_eq!(vm.ran, Vec::from_iter((0..=100).rev()));
    assert_eq!(linker.stats().snapshot().global.totals.initialized, 101);
}

#[test]
fn an_interface_initializes_neither_the_superclass_that_its_file_names_nor_its_interfaces() {
    let mut vm = Vm::default();
    let (object, above) = (vm.class(None), vm.add(Kind::InterfaceWithDefaults, Some(0), &[]));
    let interface = vm.add(Kind::InterfaceWithDefaults, Some(object), &[above]);
    let thread = Linker::<_, ()>::default().attach("main");
    let run = |vm: &mut &mut Vm, &class: &usize| {
        vm.ran.push(class);
        Ok(())
    };
    thread.initialize(&mut vm, &interface, run).unwrap();
    assert_eq!(vm.ran, [interface]);

    let plain = vm.add(Kind::Interface, Some(object), &[interface]);
    let base = vm.add(Kind::Class, Some(object), &[above]);
    let class = vm.add(Kind::Class, Some(base), &[plain]);
    assert_eq!(initialized_interfaces(&vm, &class), [above, interface]);
    assert_eq!(initialized_supertypes(&vm, &class), [object, above, base, interface]);
    assert_eq!(initialized_supertypes(&vm, &plain), []);
}

#[test]
fn later_users_of_a_class_and_of_its_subclasses_get_the_vms_own_error() {
    let (mut vm, linker) = (Vm::default(), Linker::default());
    let base = vm.class(None);
    let (left, right) = (vm.class(Some(base)), vm.class(Some(base)));
    let thread = linker.attach("main");
    let ask = |class| thread.initialize(&vm, &class, |_, _| Err(7)).unwrap_err();
    assert_eq!(ask(left), UseError::Threw { class: base, error: 7 });
    assert_eq!(ask(left), UseError::Erroneous { class: left, cause: Some(7) });
    assert_eq!(ask(right), UseError::Erroneous { class: base, cause: Some(7) });
    linker.visit_failures(|class, error| *error += class);
    assert_eq!(ask(right), UseError::Erroneous { class: right, cause: Some(9) });
}

const LONG: usize = 2000;

#[test]
fn a_failed_chain_of_interfaces_is_walked_once() {
    let mut vm = Vm::default();
    let (last, thread) = (vm.chain(LONG), Linker::default().attach("main"));
    for _ in 0..LONG {
        let class = vm.add(Kind::Class, None, &[last]);
        let error = thread
            .initialize(&vm, &class, |_, &class| if class == 5 { Err(()) } else { Ok(()) })
            .unwrap_err();
        assert!(matches!(error, UseError::Threw { class: 5, .. } | UseError::Erroneous { class: 5, .. }));
    }
    assert!(vm.edges_followed.into_inner() < 10 * LONG as u64);
}

#[test]
fn a_chain_under_an_open_interface_is_walked_once_and_again_if_that_fails() {
    let mut vm = Vm::default();
    let (last, thread) = (vm.chain(LONG), Linker::default().attach("main"));
    let classes: Vec<_> = (0..LONG).map(|_| vm.add(Kind::Class, None, &[last])).collect();
    let plain = |class| thread.initialize(&vm, class, |_, _| Ok(()));
    let result =
        thread.initialize(&vm, &0, |_, _| Err(classes[1..].iter().all(|class| plain(class).is_ok())));
    assert_eq!(result, Err(UseError::Threw { class: 0, error: true }));
    assert_eq!(plain(&classes[0]), Err(UseError::Erroneous { class: 0, cause: Some(true) }));
    assert!(vm.edges_followed.into_inner() < 15 * LONG as u64);
}

/// A VM whose initializers yield once, take 10 ns, and then use the classes that `uses` gives them.
struct AsyncVm {
    vm: Vm,
    uses: Vec<(usize, usize)>,
    ran: Mutex<Vec<usize>>,
    now: Arc<AtomicU64>,
    linker: Linker<usize, String>,
}

type Used = Result<(), UseError<usize, String>>;

struct Task<'a> {
    future: Pin<Box<dyn Future<Output = Used> + Send + 'a>>,
    wakes: Arc<Wakes>,
}

#[derive(Default)]
struct Wakes(AtomicU64);

impl Wake for Wakes {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

impl Task<'_> {
    fn poll(&mut self) -> Poll<Used> {
        self.future.as_mut().poll(&mut Context::from_waker(&Waker::from(self.wakes.clone())))
    }
}

impl AsyncVm {
    /// Class 1 extends class 0.
    fn new(uses: &[(usize, usize)]) -> Self {
        let (mut vm, now) = (Vm::default(), Arc::new(AtomicU64::new(0)));
        let (base, clock) = (vm.class(None), now.clone());
        vm.class(Some(base));
        let linker = Linker::default().with_clock(move || clock.load(SeqCst)).reporting_deadlocks();
        Self { vm, uses: uses.into(), ran: Mutex::default(), now, linker }
    }

    fn task(&self, name: &str, class: usize) -> Task<'_> {
        Task { future: self.initialize(self.linker.attach(name), class), wakes: Arc::default() }
    }

    fn initialize(
        &self,
        thread: VmThread<usize, String>,
        class: usize,
    ) -> Pin<Box<dyn Future<Output = Used> + Send + '_>> {
        Box::pin(
            async move { thread.initialize_async(&self.vm, &class, |class| self.run(&thread, class)).await },
        )
    }

    async fn run(&self, thread: &VmThread<usize, String>, class: usize) -> Result<(), String> {
        let mut has_yielded = false;
        std::future::poll_fn(|_| {
            if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        self.now.fetch_add(10, SeqCst);
        for &(_, used) in self.uses.iter().filter(|(user, _)| *user == class) {
            self.initialize(thread.clone(), used).await.map_err(|error| error.to_string())?;
        }
        self.ran.lock().unwrap().push(class);
        Ok(())
    }
}

#[test]
fn tasks_on_one_thread_await_each_others_classes_and_have_their_own_stats() {
    let vm = AsyncVm::new(&[]);
    let [mut holder, mut waiter] = [vm.task("holder", 0), vm.task("waiter", 1)];
    assert_eq!([holder.poll(), waiter.poll()], [Poll::Pending, Poll::Pending]);
    assert_eq!((vm.linker.waits()[0].holder.name.as_str(), waiter.wakes.0.load(SeqCst)), ("holder", 0));
    assert_eq!((holder.poll(), waiter.wakes.0.load(SeqCst)), (Poll::Ready(Ok(())), 1));
    assert_eq!([waiter.poll(), waiter.poll()], [Poll::Pending, Poll::Ready(Ok(()))]);
    let stats = vm.linker.stats().snapshot();
    let sums = Vec::from_iter(
        stats
            .threads
            .iter()
            .map(|(_, it)| [it.totals.inclusive_ns, it.totals.exclusive_ns, it.totals.blocked_ns]),
    );
    assert_eq!(sums, [[10, 10, 0], [20, 10, 10]]);
}

#[test]
fn the_wait_that_closes_a_cycle_returns_it_as_an_error() {
    let vm = AsyncVm::new(&[(0, 1)]);
    let [mut first, mut second] = [vm.task("first", 0), vm.task("second", 1)];
    assert!(first.poll().is_pending() && second.poll().is_pending());
    // `first` closes the cycle inside the superclass's initializer, which passes the error on.
    let error = "2 threads wait for each other's classes".to_owned();
    assert_eq!(first.poll(), Poll::Ready(Err(UseError::Threw { class: 0, error: error.clone() })));
    assert_eq!(second.poll(), Poll::Ready(Err(UseError::Erroneous { class: 0, cause: Some(error) })));
    assert_eq!(vm.linker.waits(), []);
}

#[test]
fn dropping_a_waiting_future_frees_its_subclass_and_dropping_a_running_one_fails_its_class() {
    let vm = AsyncVm::new(&[]);
    let [mut holder, mut quitter, mut heir] =
        [vm.task("holder", 0), vm.task("quitter", 1), vm.task("heir", 1)];
    assert!(holder.poll().is_pending() && quitter.poll().is_pending() && heir.poll().is_pending());
    drop(quitter);
    assert_eq!((heir.wakes.0.load(SeqCst), heir.poll()), (1, Poll::Pending));
    assert_eq!(
        Vec::from_iter(vm.linker.waits().iter().map(|wait| (&*wait.thread.name, wait.class))),
        [("heir", 0)]
    );
    drop(holder);
    assert_eq!(heir.poll(), Poll::Ready(Err(UseError::Erroneous { class: 0, cause: None })));
    let totals = vm.linker.stats().snapshot().global.totals;
    assert_eq!((totals.initialized, totals.failed, totals.unfinished), (0, 1, 2));
}

#[test]
#[should_panic = "attach one for each task"]
fn two_tasks_cannot_share_a_thread() {
    let mut vm = AsyncVm::new(&[]);
    let (other, thread) = (vm.vm.class(None), vm.linker.attach("shared"));
    let mut tasks =
        [0, other].map(|class| Task { future: vm.initialize(thread.clone(), class), wakes: Arc::default() });
    _ = [tasks[0].poll(), tasks[1].poll(), tasks[0].poll()];
}
