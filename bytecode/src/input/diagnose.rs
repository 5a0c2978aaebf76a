//! What to say of a file that holds no code.

use super::{
    archive::{Archive, Store},
    zip,
};

const READABLE: &str = "a class or dex file, a jar, war, jmod, APK, AAB or AAR, or a JDK";

/// What a file is that is in no format that can be read.
pub(super) fn foreign_file(data: &[u8]) -> String {
    let head = &data[..data.len().min(512)];
    let text =
        head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start().to_ascii_lowercase();
    let begins = |prefixes: &[&[u8]]| prefixes.iter().any(|prefix| head.starts_with(prefix));
    let problem = if data.is_empty() {
        "the file is empty; download or build it again"
    } else if begins(&[b"PK\x03\x04", b"JM\x01\x00"]) || begins(&[b"#!"]) && zip::has_entry(data) {
        "the zip has no directory at its end, so it was cut short; download or build it again"
    } else if text.starts_with(b"version https://git-lfs") {
        "this is a Git LFS pointer, not the file itself; run `git lfs pull`"
    } else if text.starts_with(b"<") && memchr::memmem::find(&text, b"html").is_some() {
        "this is an HTML page, perhaps a server's error or login page; download the file again"
    } else if is_tar(data) || begins(&[b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh", b"7z\xbc\xaf"])
    {
        "this is an archive, but not a zip; unpack it first"
    } else if begins(&[b"cdex", b"vdex", b"dey\n"]) {
        "this is code as a device rewrote it (cdex, vdex or odex); give the APK that it came from"
    } else if begins(&[b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"]) {
        return format!("this is native code; give {READABLE}");
    } else if begins(&[b"pro\0", b"prm\0"]) {
        "this is a profile, which holds no code; give the app, and the profile with --profile"
    } else if !head.contains(&0) {
        return format!("this is text, not compiled code; give {READABLE}");
    } else {
        return format!("this is not {READABLE}");
    };
    problem.to_owned()
}

pub(super) fn is_tar(data: &[u8]) -> bool {
    data.get(257..262) == Some(b"ustar")
}

/// Why an archive or folder has no code.
pub(super) fn codeless_archive(archive: &Archive) -> String {
    let has = |name| archive.find(name).is_some();
    let has_any = |endings: &[&str]| {
        archive.entries().any(|(_, name)| endings.iter().any(|ending| name.ends_with(ending)))
    };
    let kind = if matches!(archive.store, Store::Folder(_)) { "folder" } else { "archive" };
    if has("primary.prof") {
        "this is a profile, which holds no code; give the app, and the profile with --profile".to_owned()
    } else if has_any(&[".java", ".kt", ".scala", ".groovy", ".clj"]) {
        format!("the {kind} has sources but no classes; give what they were compiled to")
    } else if has("AndroidManifest.xml") && !has("R.txt") && !has("classes.jar") {
        "the APK has no classes.dex, as in a split that holds only resources or native code; give the base APK"
            .to_owned()
    } else {
        format!("the {kind} has no class or dex files")
    }
}
