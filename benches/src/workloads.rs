//! Scenarios of any size.

use std::{fs::File, io::BufWriter, path::Path};

use clinit_runtime::{ClassId, Declaration, Format, Info, Kind, Scenario, ScenarioBuilder, Step};
use petgraph::graph::{DiGraph, NodeIndex};

/// A name, and what makes a scenario of that shape with some number of classes.
pub type Shape = (&'static str, fn(usize) -> Scenario);

/// The shapes that whole commands are measured on.
pub const SHAPES: [Shape; 2] = [("A chain", chain), ("A recording, repeated", repeated_recording)];

/// Writes a scenario as JSON.
pub fn save(scenario: &Scenario, file: &Path) {
    let out = BufWriter::new(File::create(file).expect("a new file"));
    scenario.write(Format::Json, out).expect("room for the scenario");
}

fn numbered(classes: usize, mut declare: impl FnMut(&mut ScenarioBuilder, &[ClassId], usize)) -> Scenario {
    let mut builder = ScenarioBuilder::default();
    let ids: Vec<_> =
        (0..classes).map(|n| builder.class(&format!("com.example.module{}.Class{n}", n / 100))).collect();
    (0..classes).for_each(|at| declare(&mut builder, &ids, at));
    let main = builder.thread("main");
    builder.declare_thread(main, false, &[Step::Use(ids[0], None)]).expect("a new thread");
    builder.build(Info::default()).expect("a valid scenario")
}

/// Each class works, and extends the next.
pub fn chain(classes: usize) -> Scenario {
    numbered(classes, |builder, ids, at| {
        let init = [Step::Work(1_000 + at as u64 % 1_000)];
        builder
            .declare_class(ids[at], ids.get(at + 1).copied(), Declaration::default().init(&init))
            .expect("a new class");
    })
}

/// Each class works, then uses a hundred others.
pub fn wide_tree(classes: usize) -> Scenario {
    numbered(classes, |builder, ids, at| {
        let children = ids.iter().skip(at * 100 + 1).take(100).map(|&child| Step::Use(child, None));
        let init: Vec<_> = [Step::Work(1_000 + at as u64 % 1_000)].into_iter().chain(children).collect();
        builder.declare_class(ids[at], None, Declaration::default().init(&init)).expect("a new class");
    })
}

/// The bundled recording, with its classes copied into an application and its main thread's steps end to end.
pub fn repeated_recording(classes: usize) -> Scenario {
    let original = Scenario::load(&crate::workspace().join("scenarios/recorded-java-version.json"))
        .expect("the recording");
    let graph = original.graph();
    let (mut builder, mut main_steps) = (ScenarioBuilder::default(), Vec::new());
    for copy in 0..classes.div_ceil(graph.declared().count()) {
        let ids: Vec<_> =
            graph.ids().map(|class| builder.class(&format!("copy{copy}.{}", graph.name(class)))).collect();
        let id = |class: ClassId| ids[class.index()];
        let copied = |builder: &mut ScenarioBuilder, steps: &[Step]| -> Vec<Step> {
            let copy_step = |&step| match step {
                Step::Load(ns, class) => Some(Step::Load(ns, class.map(id))),
                Step::Use(class, site) | Step::Try(class, site) => {
                    let site = site.map(|site| builder.site(original.site_name(site)));
                    Some(if matches!(step, Step::Use(..)) {
                        Step::Use(id(class), site)
                    } else {
                        Step::Try(id(class), site)
                    })
                }
                Step::Work(_) | Step::Sleep(_) | Step::SleepOn(..) | Step::Throw => Some(step),
                _ => None,
            };
            steps.iter().filter_map(copy_step).collect()
        };
        for class in graph.declared() {
            let interfaces: Vec<_> = graph.interfaces(class).iter().copied().map(id).collect();
            let init = copied(&mut builder, original.initializer(class));
            let declaration =
                Declaration::default().interfaces(&interfaces).init(&init).source(Some("app.jar"));
            match graph.kind(class) {
                Kind::Class => builder.declare_class(id(class), graph.superclass(class).map(id), declaration),
                kind => {
                    builder.declare_interface(id(class), kind == Kind::InterfaceWithDefaults, declaration)
                }
            }
            .expect("a new class");
        }
        for &thread in original.threads() {
            main_steps.extend(copied(&mut builder, original.thread_steps(thread)));
        }
    }
    let main = builder.thread("main");
    builder.declare_thread(main, false, &main_steps).expect("a new thread");
    let mut info = Info::default();
    (info.origin, info.recording) = (original.info().origin, original.info().recording.clone());
    builder.build(info).expect("a valid scenario")
}

/// The scenario's classes with an edge for each supertype and each use, and a root that stands for the threads.
pub fn bare_graph(scenario: &Scenario) -> (DiGraph<(), ()>, NodeIndex) {
    fn used(steps: &[Step]) -> impl Iterator<Item = ClassId> {
        steps.iter().filter_map(|step| match step {
            Step::Use(class, _) | Step::Try(class, _) => Some(*class),
            _ => None,
        })
    }
    let (classes, mut graph) = (scenario.graph(), DiGraph::new());
    let nodes: Vec<_> = classes.ids().map(|_| graph.add_node(())).collect();
    for class in classes.ids() {
        let supers = classes.superclass(class).into_iter().chain(classes.interfaces(class).iter().copied());
        for next in supers.chain(used(scenario.initializer(class))) {
            graph.add_edge(nodes[class.index()], nodes[next.index()], ());
        }
    }
    let root = graph.add_node(());
    for class in scenario.threads().iter().flat_map(|&thread| used(scenario.thread_steps(thread))) {
        graph.add_edge(root, nodes[class.index()], ());
    }
    (graph, root)
}
