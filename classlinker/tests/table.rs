//! Defining classes while the linker runs.

use std::{
    error::Error,
    io,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
    thread,
};

use clinit_classlinker::{
    ClassGraph, ClassHandle, ClassLinker, ClassTable, Definition, GraphBuilder, GraphError, InitError,
    LoaderId,
};

fn refusal(table: &ClassTable, definition: Definition) -> String {
    table.define(definition).unwrap_err().to_string()
}

#[test]
fn a_bad_definition_is_refused_and_changes_nothing() {
    let table = ClassTable::default();
    let [class, interface] =
        [Definition::class("a/C"), Definition::interface("a.I", true)].map(|it| table.define(it).unwrap());
    let new = || Definition::class("New");
    assert_eq!(refusal(&table, Definition::class("La/C;")), "`a.C` is declared twice");
    assert_eq!(refusal(&table, new().superclass(interface)), "the class `New` extends the interface `a.I`");
    assert_eq!(
        refusal(&table, new().interfaces([class])),
        "`New` lists the class `a.C` among its interfaces"
    );
    assert_eq!(refusal(&table, new().superclass("New")), "`New` inherits from itself: New → New");
    assert_eq!(
        refusal(&table, new().superclass("b/Gone")),
        "`New` inherits from `b.Gone`, which is not declared"
    );
    let odd = Definition::interface("New", false).superclass(class);
    assert_eq!(refusal(&table, odd), "the interface `New` has the superclass `a.C`");
    assert_eq!(table.graph().ids().len(), 2);
    let good = table.define(new().superclass("a/C").interfaces(["a.I"])).unwrap();
    assert_eq!(
        (table.graph().superclass(good), table.graph().interfaces(good)),
        (Some(class), &[interface][..])
    );
}

#[test]
fn loading_refuses_a_cycle_and_a_wrong_name() {
    let table = ClassTable::default();
    let load = |name| {
        table.load(LoaderId::BOOT, name, |_, name| {
            Ok::<_, GraphError>(match name {
                "Below" => Definition::class(name).superclass("A"),
                "A" => Definition::class(name).superclass("B"),
                "B" => Definition::class(name).superclass("A"),
                _ => Definition::class("Fine"),
            })
        })
    };
    assert_eq!(load("Below").unwrap_err().to_string(), "`A` inherits from itself: A → B → A");
    assert_eq!(load("Moved").unwrap_err().to_string(), "`Fine` was found in place of `Moved`");
    assert_eq!(load("Fine").map(|class| class.index()), Ok(0));
}

#[test]
fn one_name_under_two_loaders_is_two_classes_and_a_delegated_one_is_shared() {
    let (table, mut asked) = (ClassTable::default(), Vec::new());
    let mut load = |loader, name| {
        let read = |loader: LoaderId, name: &str| {
            asked.push(format!("{} {name}", loader.0));
            let own = Definition::class(name).superclass("Base");
            Ok::<_, GraphError>(if name == "Base" {
                Definition::class(name).loader(LoaderId::BOOT)
            } else {
                own
            })
        };
        table.load(LoaderId(loader), name, read).unwrap()
    };
    let (one, two, base) = (load(1, "Plugin"), load(2, "Plugin"), load(2, "Base"));
    let graph = table.graph();
    assert_eq!([one, two, base].map(|class| graph.loader(class).0), [1, 2, 0]);
    assert_eq!([one, two].map(|class| graph.superclass(class)), [Some(base); 2]);
    assert_eq!((graph.find("Plugin"), graph.find("Base")), (None, Some(base)));
    assert_eq!(asked, ["1 Plugin", "1 Base", "2 Plugin", "2 Base"]);
}

#[test]
fn a_long_chain_of_supertypes_is_loaded_without_recursion() {
    let table = ClassTable::default();
    let read = |_, name: &str| {
        let above =
            name.parse::<u32>().unwrap().checked_sub(1).map_or("java.lang.Object".into(), |n| n.to_string());
        Ok::<_, GraphError>(Definition::class(name).superclass(above))
    };
    assert_eq!(table.load(LoaderId::BOOT, "100000", read).unwrap().index(), 100_000);
}

#[test]
fn threads_that_load_the_same_classes_get_the_same_ids_and_run_each_once() {
    static RUNS: AtomicUsize = AtomicUsize::new(0);
    let linker = ClassLinker::new(ClassGraph::default(), |_, _| {
        RUNS.fetch_add(1, SeqCst);
        Ok(())
    });
    let race = || {
        let mut thread = linker.attach("racer");
        Vec::from_iter((0..5000).map(|number| {
            let read = |_, name: &str| Ok::<_, GraphError>(Definition::class(name));
            let class = linker.table().load(LoaderId::BOOT, &format!("C{number}"), read).unwrap();
            thread.initialize(class).map(|()| class).unwrap()
        }))
    };
    let seen = thread::scope(|scope| [0; 4].map(|_| scope.spawn(race)).map(|racer| racer.join().unwrap()));
    assert!(seen.iter().all(|ids| *ids == seen[0]));
    assert_eq!((RUNS.load(SeqCst), linker.graph().ids().len()), (5000, 5000));
}

#[test]
fn a_body_defines_a_subclass_of_a_built_class_and_later_users_get_its_error() {
    let mut builder = GraphBuilder::default();
    let main = builder.intern("Main");
    builder.declare_class(main, None, &[]).unwrap();
    let linker =
        ClassLinker::new(builder.build().unwrap(), move |thread, class| match thread.graph().name(class) {
            "Main" => {
                Ok(thread.initialize(thread.table().define(Definition::class("Late").superclass(main))?)?)
            }
            _ => Err(io::Error::from(io::ErrorKind::NotFound).into()),
        });
    let (mut thread, handle) = (linker.attach("main"), ClassHandle::from(main));
    let [first, later] = [0; 2].map(|_| thread.initialize_handle(&handle).unwrap_err());
    assert!(matches!(&first, InitError::Threw { name, .. } if name == "Late"), "{first}");
    assert!(matches!(&later, InitError::Erroneous { name, .. } if name == "Main"), "{later}");
    for error in [first, later] {
        assert_eq!(
            error.source().unwrap().downcast_ref().map(io::Error::kind),
            Some(io::ErrorKind::NotFound)
        );
    }
}

#[test]
fn a_handle_does_not_remember_a_class_that_was_only_under_way() {
    let handle = std::sync::Arc::new(std::sync::OnceLock::<ClassHandle>::new());
    let inner = handle.clone();
    let linker = ClassLinker::new(ClassGraph::default(), move |thread, _| {
        thread.initialize_handle(inner.get().unwrap())?;
        Err("after all".into())
    });
    let handle = handle.get_or_init(|| linker.table().define(Definition::class("C")).unwrap().into());
    let mut thread = linker.attach("main");
    assert!(matches!(thread.initialize_handle(handle), Err(InitError::Threw { .. })));
    assert!(matches!(thread.initialize_handle(handle), Err(InitError::Erroneous { .. })));
}
