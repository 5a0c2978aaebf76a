//! Classes that are too large, cut short or damaged.

use clinit_agent::rewrite::{Unfit, instrument};

use crate::{HOOK, assembled::*};

#[test]
fn a_class_that_would_pass_a_limit_is_refused_with_the_limit() {
    for (class, limit) in [
        (idle(52, 65_523), "its initializer would pass 65,535 bytes"),
        (long_jump(32_764), "a branch would not fit 16 bits"),
        (
            Assembled { spare_constants: u16::MAX - POOL_COUNT - 15, ..idle(52, 1) },
            "its constant pool is full",
        ),
        (
            Assembled { handlers: vec![[0, 1, 0, 0]; 65_534], ..idle(49, 2) },
            "a table would pass 65,535 entries",
        ),
    ] {
        assert_eq!(instrument(&class.bytes("Large"), HOOK), Err(Unfit::Limit(limit)));
    }
}

#[test]
fn frames_are_added_from_version_50_on() {
    let mentions = |version| {
        let class = instrument(&idle(version, 1).bytes("Old"), HOOK).unwrap().unwrap();
        class.windows(13).filter(|text| text == b"StackMapTable").count()
    };
    // The assembled pool has the name once.
    assert_eq!([49, 50].map(mentions), [1, 2]);
}

#[test]
fn the_hook_is_named_in_modified_utf8() {
    let class = instrument(&idle(52, 1).bytes("Any"), "aé€😀").unwrap().unwrap();
    let constant = b"\x01\x00\x0Ca\xC3\xA9\xE2\x82\xAC\xED\xA0\xBD\xED\xB8\x80";
    assert!(class.windows(constant.len()).any(|bytes| bytes == constant));
}

fn samples() -> [Vec<u8>; 6] {
    let annotation = [0, 1, 0x40, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 1, b'[', 0, 1, b'@', 0, 1, 0, 0];
    // Constant 1 is the class's name, which serves as the name of that attribute.
    let annotated = idle(52, 2).with(1, &annotation);
    [table_switch(52, 1), lookup_switch(52), uninitialized(52), catch_all(52), subroutine(49), annotated]
        .map(|class| class.bytes("RuntimeVisibleTypeAnnotations"))
}

#[test]
fn a_class_that_ends_before_its_initializer_does_is_damaged() {
    for class in samples() {
        // The last two bytes count the class's attributes, which are copied unread.
        for length in 0..class.len() - 2 {
            assert!(matches!(instrument(&class[..length], HOOK), Err(Unfit::Damaged(_))), "{length} bytes");
        }
    }
}

#[test]
fn mutated_classes_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for sample in samples() {
        let (mut rewritten, mut refused) = (0, 0);
        for _ in 0..10_000 {
            let mut class = sample.clone();
            for _ in 0..random.usize(1..4) {
                // Mostly in the method, which is at the end.
                let from = if random.u8(..4) == 0 { 0 } else { class.len() - 70 };
                let (at, any) = (random.usize(from..class.len()), random.u8(..));
                class[at] = random.choice([0, 1, 0x7F, 0x80, 0xFF, RETURN, any, any]).unwrap();
            }
            match instrument(&class, HOOK) {
                Ok(class) => rewritten += usize::from(class.is_some()),
                Err(_) => refused += 1,
            }
        }
        assert!(rewritten > 100 && refused > 100, "{rewritten} rewritten, {refused} refused");
    }
}
