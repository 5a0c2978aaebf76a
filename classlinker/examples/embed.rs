//! Two threads start an app whose initializers are Rust code, then the stats are printed.
//!
//! `cargo run -p clinit-classlinker --example embed`

use std::{error::Error, thread, time::Duration};

use clinit_classlinker::{ClassLinker, GraphBuilder};

fn main() -> Result<(), Box<dyn Error>> {
    let mut classes = GraphBuilder::default();
    let [base, app, config, fonts] = ["Base", "App", "Config", "Fonts"].map(|name| classes.intern(name));
    classes.declare_class(app, Some(base), &[])?;
    for class in [base, config, fonts] {
        classes.declare_class(class, None, &[])?;
    }

    let linker = ClassLinker::new(classes.build()?, move |vm_thread, class| {
        thread::sleep(Duration::from_millis(if class == fonts { 30 } else { 5 }));
        if class == app {
            vm_thread.initialize(config)?;
            vm_thread.initialize(fonts)?;
        }
        Ok(())
    });

    thread::scope(|scope| {
        let prefetch = scope.spawn(|| linker.attach("prefetch").initialize(fonts));
        linker.attach("main").initialize(app).and(prefetch.join().expect("no initializer panics"))
    })?;

    let stats = linker.stats().snapshot();
    println!("thread    classes  inclusive  exclusive  blocked     self (ms)");
    let threads = stats.threads.iter().map(|(label, summary)| (label.name.as_str(), summary.totals));
    for (name, sums) in threads.chain([("all", stats.global.totals)]) {
        let [inclusive, exclusive, blocked, own] =
            [sums.inclusive_ns, sums.exclusive_ns, sums.blocked_ns, sums.self_ns].map(|ns| ns as f64 / 1e6);
        println!("{name:9} {:7} {inclusive:10.1} {exclusive:10.1} {blocked:8.1} {own:8.1}", sums.initialized);
    }
    Ok(())
}
