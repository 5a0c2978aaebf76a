//! Both versions are written here by the rules of ART's `profile_compilation_info.cc`, with the same content.

use std::io::Write;

use clinit_bytecode::{Paths, Profile, ProfileKind, Program, Usage};
use flate2::{Compression, Crc, write::ZlibEncoder};

use super::{App, SHOP, counts, flags_of, parse, refusal, startup_classes};

const FLAGS: [&str; 4] = ["Cart.<clinit> S", "Cart.add HSP", "Cart.clear P", "Home.draw H"];
/// Five bits for startup, of methods 0 and 1, then five for post-startup, of 1 and 2.
const BITMAPS: [u8; 2] = [0b1100_0011, 0b00];

fn shorts(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn ints(values: &[usize]) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u32).to_le_bytes()).collect()
}

fn string(text: &str) -> Vec<u8> {
    [shorts(&[text.len() as u16]), text.into()].concat()
}

fn deflate(data: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(data).unwrap();
    encoder.finish().unwrap()
}

fn checksum(app: &App) -> usize {
    let mut crc = Crc::new();
    crc.update(&app.dex);
    crc.sum() as usize
}

/// Methods 1 and 3. The first has three inline caches: one with `classes`, a megamorphic one, and one that lacks types.
fn hot_methods(classes: &[u8]) -> Vec<u8> {
    [&shorts(&[1, 3, 0]), classes, &shorts(&[4]), &[7], &shorts(&[8]), &[6], &shorts(&[2, 0])].concat()
}

/// The dex file comes second, after one that has no data.
fn body_010(checksum: usize) -> Vec<u8> {
    let hot = hot_methods(&[&[1, 0, 2][..], &shorts(&[0, 1])].concat());
    let header = |key: &str, classes, hot_bytes| {
        [shorts(&[key.len() as u16, classes]), ints(&[hot_bytes, checksum, 5]), key.into()].concat()
    };
    let headers = [header("base.apk!classes2.dex", 0, 0), header("base.apk", 2, hot.len())].concat();
    [headers, vec![0, 0], hot, shorts(&[1, 1]), BITMAPS.into()].concat()
}

fn wrap_010(body: &[u8]) -> Vec<u8> {
    let packed = deflate(body);
    [b"pro\x00010\0\x02".into(), ints(&[body.len(), packed.len()]), packed].concat()
}

/// Its second class has no id in the dex file, but an extra descriptor. One section is of a later kind.
fn sections_015(checksum: usize) -> Vec<(usize, Vec<u8>)> {
    let methods =
        [shorts(&[7]), BITMAPS.into(), hot_methods(&[&[2][..], &shorts(&[0, 1])].concat())].concat();
    vec![
        (0, [shorts(&[1]), ints(&[checksum, 5, 5]), string("base.apk")].concat()),
        (3, [shorts(&[0]), ints(&[methods.len()]), methods].concat()),
        (9, b"unknown".into()),
        (2, shorts(&[0, 2, 1, 4])),
        (1, [shorts(&[1]), string("La/ui/Screen;")].concat()),
    ]
}

fn wrap_015(sections: &[(usize, Vec<u8>)]) -> Vec<u8> {
    let (mut table, mut data) = (ints(&[sections.len()]), Vec::new());
    for (kind, content) in sections {
        let (stored, size) =
            if *kind == 0 { (content.clone(), 0) } else { (deflate(content), content.len()) };
        table.extend(ints(&[*kind, 12 + 16 * sections.len() + data.len(), stored.len(), size]));
        data.extend(stored);
    }
    [b"pro\x00015\0".into(), table, data].concat()
}

#[test]
fn both_versions_give_the_same_flags_and_classes() {
    let Some(app) = App::new(SHOP) else { return };
    let (program, sum) = (app.program(), checksum(&app));
    let versions = [
        (wrap_010(&body_010(sum)), ProfileKind::Binary010),
        (wrap_015(&sections_015(sum)), ProfileKind::Binary015),
    ];
    for (bytes, kind) in versions {
        let profile = parse(bytes);
        assert_eq!((profile.kind(), counts(&profile).as_str()), (kind, "2 classes, 1 HSP, 1 H, 1 S, 1 P"));
        let usage = Usage::new(&program, &[profile]);
        assert_eq!(flags_of(&program, &usage), FLAGS);
        assert_eq!(startup_classes(&program, &usage), ["a.ui.Home", "a.ui.Screen"]);
        assert_eq!((usage.fits()[0].matched, usage.warnings()), (6, &[][..]));
    }
}

#[test]
fn version_015_has_only_the_bitmaps_that_are_used() {
    let mut sections = sections_015(0);
    sections[1].1 = [shorts(&[0]), ints(&[3]), shorts(&[4]), vec![0b1_0001]].concat();
    assert_eq!(counts(&parse(wrap_015(&sections))), "2 classes, 2 P");
}

#[test]
fn a_profile_is_found_in_its_archive() {
    let Some(app) = App::new(SHOP) else { return };
    let profile = wrap_010(&body_010(checksum(&app)));
    let apk = app.zip("app.apk", &[("classes.dex", &app.dex), ("assets/dexopt/baseline.prof", &profile)]);
    let in_bundle = "BUNDLE-METADATA/com.android.tools.build.profiles/baseline.prof";
    let aab = app.zip(
        "app.aab",
        &[("BundleConfig.pb", &[]), ("base/dex/classes.dex", &app.dex), (in_bundle, &profile)],
    );
    let dm = app.zip("app.dm", &[("primary.prof", &profile)]);
    for archive in [&apk, &aab] {
        let program = Program::read(&Paths::new([archive])).unwrap();
        for profiles in
            [program.own_profiles(), vec![Profile::load(archive).unwrap()], vec![Profile::load(&dm).unwrap()]]
        {
            assert_eq!(flags_of(&program, &Usage::new(&program, &profiles)), FLAGS);
        }
    }
    assert_eq!([&dm, &apk].map(|path| Profile::is_one(path)), [true, false]);

    let bare = app.zip("bare.apk", &[("classes.dex", &app.dex)]);
    assert!(Profile::load(&bare).unwrap_err().to_string().contains("the archive holds no profile"));
    let damaged =
        app.zip("damaged.apk", &[("classes.dex", &app.dex), ("assets/dexopt/baseline.prof", &profile[..30])]);
    let program = Program::read(&Paths::new([damaged])).unwrap();
    assert!(program.own_profiles().is_empty());
    assert!(program.warnings()[0].to_string().contains("baseline.prof: the profile is damaged at offset 17"));
}

#[test]
fn another_builds_profile_is_reported_and_not_used() {
    let Some(app) = App::new(SHOP) else { return };
    let program = app.program();
    let usage = Usage::new(&program, &[parse(wrap_010(&body_010(0xabc)))]);
    let [absent, differing] = usage.warnings() else { panic!("{:?}", usage.warnings()) };
    assert!(absent.problem.contains("has no classes2.dex"), "{absent}");
    assert!(differing.problem.contains("checksum for classes.dex is 00000abc"), "{differing}");
    assert!(differing.problem.contains(&format!("classes.dex has {:08x}", checksum(&app))), "{differing}");
    assert!(!usage.has_methods() && usage.startup_classes().is_empty());
}

#[test]
fn other_versions_and_false_sizes_are_refused() {
    let with_section = |number: usize, content| {
        let mut sections = sections_015(0);
        sections[number].1 = content;
        wrap_015(&sections)
    };
    for (bytes, cause) in [
        (b"pro\x00009\0".into(), "version 009 (Android 8), and only 010 and 015"),
        (b"prm\x00002\0".into(), "only a profile's metadata"),
        ([b"pro\x00010\0\x01".into(), ints(&[1 << 31, 0])].concat(), "more than the limit of 64 MiB"),
        ([b"pro\x00015\0".into(), ints(&[1 << 30])].concat(), "sections do not fit"),
        (wrap_015(&sections_015(0)[1..]), "no section lists the dex files"),
        (with_section(0, shorts(&[2000])), "past the limit of 1024"),
        (with_section(3, shorts(&[1, 0])), "there is no dex file 1"),
        (with_section(3, shorts(&[0, 1, 6])), "a class id is past"),
        (with_section(3, shorts(&[0, 2, 1, 0])), "a class is listed twice"),
    ] {
        let message = refusal(bytes);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_cut_profile_is_refused_and_a_changed_one_binds_no_more_than_its_rules() {
    let Some(app) = App::new(SHOP) else { return };
    let (program, body, sections) = (app.program(), body_010(checksum(&app)), sections_015(checksum(&app)));
    for whole in [wrap_010(&body), wrap_015(&sections)] {
        (4..whole.len())
            .for_each(|length| assert!(refusal(&whole[..length]).contains("is damaged at offset")));
    }
    let changed = |data: &[u8]| {
        let places = (0..data.len()).flat_map(|at| [0, 1, 0xff].map(|byte| (at, byte)));
        places.map(|(at, byte)| [&data[..at], &[byte], &data[at + 1..]].concat()).collect::<Vec<_>>()
    };
    let mut files: Vec<_> = changed(&body).iter().map(|body| wrap_010(body)).collect();
    for (number, (kind, content)) in sections.iter().enumerate() {
        let with =
            |content| wrap_015(&[&sections[..number], &[(*kind, content)], &sections[number + 1..]].concat());
        files.extend(changed(content).into_iter().map(with));
    }
    for profile in files.iter().filter_map(|bytes| Profile::parse("changed", bytes).ok()) {
        let rules = profile.rule_counts();
        assert!(
            Usage::new(&program, &[profile]).fits()[0].matched <= rules.classes + rules.methods.sum(|_| true)
        );
    }
}
