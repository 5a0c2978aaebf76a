//! Random scenarios, as lines for [`crate::sketch()`].

use fastrand::Rng;

/// A class or interface, which names its supertypes by position.
#[allow(missing_docs, reason = "the names say it")]
pub struct Type {
    pub is_interface: bool,
    pub default_methods: bool,
    pub superclass: Option<usize>,
    pub interfaces: Vec<usize>,
}

/// Types that inherit only from earlier ones.
pub fn hierarchy(random: &mut Rng) -> Vec<Type> {
    let mut types: Vec<Type> = Vec::new();
    for _ in 0..random.usize(2..12) {
        let is_interface = random.u8(..5) < 2;
        let (mut interfaces, classes): (Vec<_>, Vec<_>) =
            (0..types.len()).partition(|&at| types[at].is_interface);
        random.shuffle(&mut interfaces);
        interfaces.truncate(random.usize(..4));
        let superclass = random.choice(classes).filter(|_| !is_interface && random.u8(..3) > 0);
        types.push(Type {
            is_interface,
            default_methods: is_interface && random.u8(..3) > 0,
            superclass,
            interfaces,
        });
    }
    types
}

impl Type {
    /// Its declaration as `T{number}`.
    pub fn line(&self, number: usize, steps: &[String]) -> String {
        let mut head = format!("{} T{number}", if self.is_interface { "interface" } else { "class" });
        head.extend(self.superclass.map(|superclass| format!(" extends=T{superclass}")));
        if !self.interfaces.is_empty() {
            let names: Vec<_> = self.interfaces.iter().map(|interface| format!("T{interface}")).collect();
            head +=
                &format!(" {}={}", if self.is_interface { "extends" } else { "implements" }, names.join(","));
        }
        head.extend(self.default_methods.then_some(" default_methods"));
        format!("{head}: {}\n", steps.join("; "))
    }
}

/// Steps that involve no other thread, with times in `unit`.
fn solitary_step(random: &mut Rng, types: usize, unit: &str) -> String {
    let (time, class) = (random.u8(..12), random.usize(..types));
    match random.u8(..20) {
        0..4 => format!("work {time}{unit}"),
        4 => format!("load {time}{unit}"),
        5..7 => format!("load {time}{unit} T{class}"),
        7..9 => format!("sleep {time}{unit}"),
        9..14 => format!("use T{class}"),
        14..19 => format!("try T{class} at Site.java"),
        _ => "throw".into(),
    }
}

fn with_types(random: &mut Rng, mut steps: impl FnMut(&mut Rng, usize) -> Vec<String>) -> (String, usize) {
    let types = hierarchy(random);
    (
        types.iter().enumerate().map(|(at, kind)| kind.line(at, &steps(random, types.len()))).collect(),
        types.len(),
    )
}

/// Threads that race with every kind of step. Main begins by spending time, then reaches `milestone`.
pub fn racy(random: &mut Rng, milestone: &str) -> String {
    let threads = random.usize(2..6);
    let mut steps = |random: &mut Rng, types: usize| -> Vec<String> {
        let step = |_| {
            let (thread, name) = (random.usize(1..threads), random.u8(..2));
            match random.u8(..60) {
                0..3 => format!("start t{thread}"),
                3..5 => format!("join t{thread}"),
                5..8 => format!("signal e{name}"),
                8 => format!("await e{name}"),
                9..12 => format!("lock l{name}"),
                12..16 => format!("lock l{name}; {}; unlock l{name}", solitary_step(random, types, "ns")),
                16..18 => format!("mark m{name}"),
                18 if random.bool() => "exit".into(),
                _ => solitary_step(random, types, "ns"),
            }
        };
        (0..6).map(step).collect::<Vec<_>>().into_iter().take(random.usize(..7)).collect()
    };
    let cores = random.choice(["", "cores = 1\n", "cores = 2\n"]).unwrap();
    let (types, count) = with_types(random, &mut steps);
    let mut text = format!(
        "{cores}{types}thread t0: work {}ns; {milestone}; {}\n",
        random.u8(..40),
        steps(random, count).join("; ")
    );
    for thread in 1..threads {
        let daemon = if random.u8(..4) == 0 { " daemon" } else { "" };
        text += &format!("thread t{thread}{daemon}: {}\n", steps(random, count).join("; "));
    }
    text
}

/// Three threads, of which only one uses classes at a time.
pub fn race_free(random: &mut Rng) -> String {
    let steps = |random: &mut Rng, types| {
        (0..random.usize(..5)).map(|_| solitary_step(random, types, "0us")).collect()
    };
    let (types, count) = with_types(random, steps);
    let mut uses =
        || (0..2).map(|_| format!("try T{}", random.usize(..count))).collect::<Vec<_>>().join("; ");
    format!(
        "{types}thread main: lock turn; start locker; {}; signal go; join waiter; unlock turn; join locker; mark done
         thread waiter: await go; {}
         thread locker: lock turn; {}",
        uses(),
        uses(),
        uses()
    )
}
