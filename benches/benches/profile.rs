//! Asking a profile about each method of a real APK, in random order: its bitmaps beside a hash table of names.

use clinit_benches::{
    figures::{Table, count},
    side_by_side,
};
use clinit_bytecode::{MethodIndex, Paths, Profile, Program, Usage};
use criterion::Criterion;

/// About the share of an app's methods that its baseline profile names.
const ONE_IN: usize = 5;

fn main() {
    let Some(apk) = clinit_testkit::espresso_apk() else { return };
    let program = Program::read(&Paths::new([apk])).expect("a sound APK");
    let methods_of = |class| {
        (0..program.class(class).method_count() as u32).map(move |number| MethodIndex { class, number })
    };
    let mut methods: Vec<_> = program.input_classes().flat_map(methods_of).collect();
    let name = |index: MethodIndex| {
        let method = program.method(index);
        (program.class(index.class).name(), method.name, method.descriptor)
    };

    let names: Vec<_> = methods.iter().step_by(ONE_IN).map(|&method| name(method)).collect();
    let rules: String =
        names.iter().map(|(class, name, types)| format!("HSPL{class};->{name}{types}\n")).collect();
    let usage = Usage::new(&program, &[Profile::parse("rules", rules.as_bytes()).expect("sound rules")]);
    let table: foldhash::HashMap<_, _> = names.into_iter().map(|name| (name, true)).collect();

    fastrand::Rng::with_seed(1).shuffle(&mut methods);
    let by_bitmap = || methods.iter().filter(|&&method| usage.flags(method).is_startup()).count();
    let by_name = || methods.iter().filter(|&&method| table.get(&name(method)) == Some(&true)).count();
    assert_eq!(by_bitmap(), by_name());
    let mut criterion = Criterion::default().configure_from_args();
    let ratio = side_by_side(&mut criterion, "flags against a lookup by name", by_bitmap, by_name);
    let mut figures = Table::new("profile", "Methods | From bitmaps | By name | Ratio");
    figures.row(format!("{} | {} | {:.3}", count(methods.len()), ratio.times(), ratio.median));
    figures.publish();
}
