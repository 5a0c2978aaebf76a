//! The name table beside a `BTreeMap`: interning new names, and finding them in random order.

use std::collections::BTreeMap;

use clinit_benches::{
    figures::{Table, count},
    million, side_by_side,
};
use clinit_classlinker::NameTable;
use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut random = fastrand::Rng::with_seed(1);
    let mut figures = Table::new("names", "Names | Interning | Finding");
    for size in std::iter::successors(Some(100), |size| Some(size * 10)).take_while(|&size| size <= million())
    {
        let mut names: Vec<_> =
            (0..size).map(|n| format!("com.example.module{}.Class{n}", n % 997)).collect();
        let fill_table = |names: &[String]| {
            let mut table = NameTable::default();
            names.iter().for_each(|name| _ = table.intern(name));
            table
        };
        let fill_map = |names: &[String]| {
            let mut map = BTreeMap::new();
            names.iter().zip(0u32..).for_each(|(name, id)| _ = map.insert(name.clone(), id));
            map
        };
        let interning = side_by_side(
            &mut criterion,
            &format!("intern {size}"),
            || fill_table(&names),
            || fill_map(&names),
        );

        let (table, map) = (fill_table(&names), fill_map(&names));
        random.shuffle(&mut names);
        let finding = side_by_side(
            &mut criterion,
            &format!("find {size}"),
            || names.iter().filter_map(|name| table.find(name)).count(),
            || names.iter().filter_map(|name| map.get(name)).count(),
        );
        figures.row(format!("{} | {:.2} | {:.2}", count(size), interning.median, finding.median));
    }
    figures.publish();
}
