//! A small JVM. It loads class files from a folder as they are needed, runs the `main` of each named class on a
//! thread of its own, and prints inclusive against exclusive time.
//!
//! ```sh
//! javac -d /tmp/shop classlinker/examples/vm/Shop.java
//! cargo run -p clinit-classlinker --example vm -- /tmp/shop Shop Prefetch
//! ```

mod classes;
mod interpreter;

use std::{
    env, io,
    process::ExitCode,
    sync::{Mutex, mpsc},
    thread,
};

use classes::ClassPath;
use clinit_classlinker::{Finished, Linker};
use interpreter::Interpreter;

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [folder, mains @ ..] = &arguments[..] else { return usage() };
    if mains.is_empty() {
        return usage();
    }
    let (classes, out, (sender, finished)) =
        (ClassPath::new(folder.into()), Mutex::new(io::stdout()), mpsc::channel());
    let observer =
        move |one: &Finished<'_>| _ = sender.send((one.class, one.thread.name.clone(), one.timing));
    let linker = Linker::default().with_observer(observer).reporting_deadlocks();

    let succeeded = thread::scope(|scope| {
        let start = |main: &String| {
            let (mut interpreter, main) =
                (Interpreter::new(&classes, linker.attach(main), &out), main.clone());
            scope.spawn(move || interpreter.run_main(&main).map_err(|error| eprintln!("{main}: {error}")))
        };
        let threads: Vec<_> = mains.iter().map(start).collect();
        threads.into_iter().filter_map(|thread| thread.join().ok()?.ok()).count()
    });

    let row = |times: [u128; 3], name: String| {
        let [inclusive, exclusive, own] = times.map(|ns| ns as f64 / 1e6);
        println!("{inclusive:9.2} {exclusive:10.2} {own:8.2}  {name}");
    };
    println!("\ninclusive  exclusive     self  (ms)");
    for (class, thread, timing) in finished.try_iter() {
        let times = [timing.inclusive_ns(), timing.exclusive_ns(), timing.self_ns()];
        row(times.map(Into::into), format!("{}, on {thread}", classes.table.graph().name(class)));
    }
    let stats = linker.stats().snapshot();
    let threads =
        stats.threads.iter().map(|(label, summary)| (format!("the thread {}", label.name), summary.totals));
    for (name, sums) in threads.chain([("all threads".into(), stats.global.totals)]) {
        row([sums.inclusive_ns, sums.exclusive_ns, sums.self_ns], name);
    }
    ExitCode::from(u8::from(succeeded < mains.len()))
}

fn usage() -> ExitCode {
    eprintln!("usage: vm FOLDER MAIN_CLASS...");
    ExitCode::from(2)
}
