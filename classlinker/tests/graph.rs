//! Names, and the validation of hierarchies.

use clinit_classlinker::{ClassGraph, GraphBuilder, GraphError, NameTable};

/// Each line is `class NAME SUPERCLASS INTERFACES...` (with `-` for none) or `interface NAME INTERFACES...`.
fn build(lines: &[&str]) -> Result<ClassGraph, GraphError> {
    let mut graph = GraphBuilder::default();
    for line in lines {
        let words: Vec<_> = line.split(' ').collect();
        let ids: Vec<_> = words[1..].iter().map(|name| graph.intern(name)).collect();
        match words[0] {
            "class" => graph.declare_class(ids[0], Some(ids[1]).filter(|_| words[2] != "-"), &ids[2..])?,
            _ => graph.declare_interface(ids[0], &ids[1..], false)?,
        }
    }
    graph.build()
}

#[test]
fn handles_survive_growth() {
    let mut names = NameTable::default();
    let ids: Vec<_> = (0..50_000).map(|n| names.intern(&format!("name{n}"))).collect();
    for (n, id) in ids.into_iter().enumerate() {
        let name = format!("name{n}");
        assert_eq!((names.name(id), names.find(&name), id.index()), (name.as_str(), Some(id), n));
        assert_eq!(names.intern(&name), id);
    }
    assert_eq!((names.len(), names.find("name50000")), (50_000, None));
}

#[test]
fn three_spellings_name_one_class() {
    let graph = build(&["class La/b/C; -", "class List a/b/C"]).unwrap();
    let class = graph.find("a/b/C").unwrap();
    assert_eq!((graph.name(class), graph.superclass(graph.find("List").unwrap())), ("a.b.C", Some(class)));
}

#[test]
fn object_is_the_root_only_when_declared() {
    let without = build(&["class A java.lang.Object"]).unwrap();
    assert_eq!(
        (without.superclass(without.find("A").unwrap()), without.find("java.lang.Object")),
        (None, None)
    );
    let with = build(&["class A -", "interface I", "class java.lang.Object -"]).unwrap();
    let superclasses = ["A", "I", "java.lang.Object"].map(|name| with.superclass(with.find(name).unwrap()));
    assert_eq!(superclasses, [Some(with.find("java.lang.Object").unwrap()), None, None]);
}

#[test]
fn bad_hierarchies_are_named() {
    for (lines, message) in [
        (&["class a.B -", "interface a/B"][..], "`a.B` is declared twice"),
        (&["class A B"], "`A` inherits from `B`, which is not declared"),
        (&["class A I", "interface I"], "the class `A` extends the interface `I`"),
        (&["class A - B", "class B -"], "`A` lists the class `B` among its interfaces"),
        (&["interface I java.lang.Object"], "`I` lists the class `java.lang.Object` among its interfaces"),
        (&["class A A"], "`A` inherits from itself: A → A"),
        (&["class X A", "class A B", "class B C", "class C A"], "`A` inherits from itself: A → B → C → A"),
        (&["interface I J", "interface J I"], "`I` inherits from itself: I → J → I"),
    ] {
        assert_eq!(build(lines).unwrap_err().to_string(), message);
    }
}
