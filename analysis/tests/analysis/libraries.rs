//! Libraries in which each nested class is one case, and its name is the answer: `Sure…` is a finding, `May…` is
//! possible, and `Safe…` is neither.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
};

use clinit_analysis::hazards::{Finding, Hazards, Reach};
use clinit_bytecode::{Paths, Program};
use clinit_testkit::{Jdk, jdks_from};
use fastrand::Rng;
use regex::{Captures, Regex};

use crate::hazards::{LIBRARY, check};

const TRIGGERS: &str = concat!("// p/Triggers.java\n", include_str!("libraries/Triggers.java"));
const CONDITIONS: &str = concat!("// p/Conditions.java\n", include_str!("libraries/Conditions.java"));
const TASKS: &str = concat!("// p/Tasks.java\n", include_str!("libraries/Tasks.java"));
const LOCKS: &str = concat!("// p/Locks.java\n", include_str!("libraries/Locks.java"));

fn assert_each_case_is_as_named(source: &str) {
    let Some(jdk) = jdks_from(21).pop() else { return };
    let hazards = check(jdk.compile(source).path(), Reach::Public);
    let case = Regex::new(r"\b(Sure|May|Safe)[A-Z]\w+").unwrap();
    let cases_in = |findings: &[Finding]| -> BTreeSet<String> {
        findings.iter().map(|it| case.find(&it.id).map_or(&*it.id, |name| name.as_str()).to_owned()).collect()
    };
    let named = |answer: &str| -> BTreeSet<String> {
        case.captures_iter(source).filter(|it| &it[1] == answer).map(|it| it[0].to_owned()).collect()
    };
    assert_eq!(cases_in(&hazards.findings), named("Sure"));
    assert_eq!(&cases_in(&hazards.possible) - &named("Sure"), named("May"));
    assert_eq!(hazards.coverage.undecided, [""; 0]);
}

#[test]
fn handles_reflection_proxies_and_callbacks_initialize_classes() {
    assert_each_case_is_as_named(TRIGGERS);
}

#[test]
fn a_hazard_that_needs_a_condition_is_possible() {
    assert_each_case_is_as_named(CONDITIONS);
}

#[test]
fn every_way_to_wait_for_a_task_counts() {
    assert_each_case_is_as_named(TASKS);
}

#[test]
fn locks_count_unless_a_guard_lets_only_one_thread_by() {
    assert_each_case_is_as_named(LOCKS);
}

/// How often each list has each kind of hazard among each set of classes.
type Answer = BTreeMap<(&'static str, &'static str, BTreeSet<String>), usize>;

/// With the classes spread over several inputs at random. They are named as `original` says.
fn answer(jdk: &Jdk, source: &str, original: impl Fn(&str) -> String, random: &mut Rng) -> Answer {
    let classes = jdk.compile(source);
    let mut inputs = vec![classes.path().to_owned()];
    let others = [(); 4].map(|()| tempfile::tempdir().unwrap());
    inputs.extend(others.iter().map(|folder| folder.path().to_owned()));
    let files = fs::read_dir(classes.path().join("p")).unwrap().map(|file| file.unwrap().file_name());
    for name in files.collect::<BTreeSet<_>>() {
        let folder = inputs[random.usize(..inputs.len())].join("p");
        fs::create_dir_all(&folder).unwrap();
        fs::rename(classes.path().join("p").join(&name), folder.join(name)).unwrap();
    }
    let program = Program::read(&Paths::new(inputs).with_jdk(Some(jdk.home.clone()))).unwrap();
    let (hazards, mut answer) = (Hazards::find(&program, Reach::Public), Answer::new());
    for (list, findings) in [("findings", hazards.findings), ("possible", hazards.possible)] {
        for finding in findings {
            let classes = finding.classes.iter().map(|class| original(&class.name)).collect();
            *answer.entry((list, finding.hazard.as_str(), classes)).or_default() += 1;
        }
    }
    answer
}

#[test]
fn neither_the_names_nor_the_order_of_classes_change_the_answer() {
    let Some(jdk) = jdks_from(21).pop() else { return };
    let source = [LIBRARY, TRIGGERS, CONDITIONS, TASKS, LOCKS].concat();
    let declaration = Regex::new(r"\b(?:class|interface|enum) ([A-Z]\w*)").unwrap();
    let declared: BTreeSet<_> = declaration.captures_iter(&source).map(|it| it[1].to_owned()).collect();
    let word = Regex::new(r"\w+").unwrap();
    let renamed = |text: &str, names: &HashMap<String, String>| {
        word.replace_all(text, |it: &Captures<'_>| names.get(&it[0]).map_or(&it[0], |name| name).to_owned())
            .into_owned()
    };

    let expected = answer(&jdk, &source, str::to_owned, &mut Rng::with_seed(0));
    assert!(expected.len() > 80, "{expected:?}");
    for seed in 1..=4 {
        let mut random = Rng::with_seed(seed);
        let fresh = |name: &String| (name.clone(), format!("N{:016x}", random.u64(..)));
        let new_names: HashMap<_, _> = declared.iter().map(fresh).collect();
        let old_names = new_names.iter().map(|(old, new)| (new.clone(), old.clone())).collect();
        let found =
            answer(&jdk, &renamed(&source, &new_names), |name| renamed(name, &old_names), &mut random);
        let differing = |a: &Answer, b: &Answer| {
            a.clone().into_iter().filter(|(key, count)| b.get(key) != Some(count)).collect::<Answer>()
        };
        assert_eq!(differing(&found, &expected), differing(&expected, &found), "seed {seed}");
    }
}
