//! Classes that are defined only when they are needed are initialized in the JVM's order.

#[path = "../examples/vm/classes.rs"]
mod classes;
#[path = "../examples/vm/interpreter.rs"]
mod interpreter;

use std::{process::Command, sync::Mutex, thread};

use classes::ClassPath;
use clinit_classlinker::{
    ClassId, ClassTable, Classes, Definition, GraphError, Kind, Linker, LoaderId, VmThread,
};
use clinit_runtime::{Format, Scenario, Step};
use clinit_testkit::{jdks, oracle::Oracle, sketch, stdout_of};
use interpreter::Interpreter;

/// Plays a scenario's steps, with its classes under a loader of their own.
struct Player<'a> {
    scenario: &'a Scenario,
    table: &'a ClassTable,
    loader: LoaderId,
    thread: VmThread<ClassId, ()>,
    line: String,
}

impl Player<'_> {
    fn load(&self, name: &str) -> ClassId {
        let graph = self.scenario.graph();
        let read = |loader, name: &str| {
            let class = graph.find(name).unwrap();
            let definition = match graph.kind(class) {
                Kind::Class => Definition::class(name),
                kind => Definition::interface(name, kind == Kind::InterfaceWithDefaults),
            };
            let superclass = graph.superclass(class).map_or("java/lang/Object", |above| graph.name(above));
            let interfaces = graph.interfaces(class).iter().map(|&above| graph.name(above));
            Ok::<_, GraphError>(definition.loader(loader).superclass(superclass).interfaces(interfaces))
        };
        self.table.load(self.loader, name, read).unwrap()
    }

    fn play(&mut self, steps: &[Step]) -> Result<(), ()> {
        let (scenario, table) = (self.scenario, self.table);
        for step in steps {
            match *step {
                Step::Mark(mark) => self.line += &format!("{} ", scenario.mark_name(mark)),
                Step::Use(class, _) | Step::Try(class, _) => {
                    let (class, thread) = (self.load(scenario.class_name(class)), self.thread.clone());
                    let result = thread.initialize(table, &class, |_, &class| {
                        self.play(
                            scenario.initializer(scenario.graph().find(table.graph().name(class)).unwrap()),
                        )
                    });
                    result.or(if matches!(step, Step::Try(..)) { Ok(()) } else { Err(()) })?;
                }
                _ => return Err(()),
            }
        }
        Ok(())
    }
}

#[test]
fn lazily_defined_hierarchies_and_the_example_vm_give_the_jvms_order() {
    let Some(oracle) = Oracle::compile() else { return };
    let (table, linker) = (ClassTable::default(), Linker::default());
    let play = |(lines, loader): (&String, u64)| {
        let (scenario, thread) =
            (Scenario::parse(&sketch(lines), Format::Toml).unwrap(), linker.attach("main"));
        let mut player = Player {
            scenario: &scenario,
            table: &table,
            loader: LoaderId(loader),
            thread,
            line: String::new(),
        };
        player.play(scenario.thread_steps(scenario.threads()[0])).unwrap();
        let names = (0..scenario.graph().declared().count()).map(|number| format!("T{number}"));
        let failed = names.filter(|name| table.state(&player.load(name)).is_erroneous());
        player.line.clone() + &String::from_iter(failed.map(|name| format!("!{name} ")))
    };
    // Two threads share the table, and every case has the same names.
    let (first, second) = oracle.scenarios.split_at(oracle.scenarios.len() / 2);
    oracle.check(&thread::scope(|scope| {
        let other = scope.spawn(|| Vec::from_iter(second.iter().zip(1000..).map(play)));
        [first.iter().zip(0..).map(play).collect(), other.join().unwrap()].concat()
    }));

    let (classes, out) = (ClassPath::new(oracle.folder.path().into()), Mutex::new(Vec::new()));
    Interpreter::new(&classes, Linker::default().attach("main"), &out).run_main("Main").unwrap();
    oracle.check(&Vec::from_iter(String::from_utf8(out.into_inner().unwrap()).unwrap().lines()));
}

#[test]
fn the_example_vm_prints_what_a_jvm_does_and_loads_only_what_it_needs() {
    let (Some(jdk), folder) = (jdks().into_iter().next(), tempfile::tempdir().unwrap()) else { return };
    stdout_of(Command::new(jdk.tool("javac")).arg("-d").arg(folder.path()).arg("examples/vm/Shop.java"));
    let (classes, out) = (ClassPath::new(folder.path().into()), Mutex::new(Vec::new()));
    let mut interpreter = Interpreter::new(&classes, Linker::default().attach("main"), &out);
    interpreter.run_main("Prefetch").unwrap();
    assert_eq!(classes.table.graph().find("Config"), None);
    interpreter.run_main("Shop").unwrap();
    let real = ["Prefetch", "Shop"]
        .map(|main| stdout_of(Command::new(jdk.tool("java")).arg(main).current_dir(&folder)));
    assert_eq!(String::from_utf8(out.into_inner().unwrap()).unwrap(), real.concat());
}
