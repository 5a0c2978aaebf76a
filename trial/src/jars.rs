//! The jars that trials need: a Spring Boot jar taken apart, folders packed, and changed classes.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use clinit_analysis::tuning::NestedJar;
use clinit_bytecode::Jar;
use flate2::{Compression, write::DeflateEncoder};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rawzip::{CompressionMethod, ZipArchiveWriter};
use walkdir::WalkDir;

/// A folder with more is likely no folder of classes, but one that happens to be on the class path.
const MOST_PACKED_FILES: usize = 50_000;
const MOST_PACKED_BYTES: u64 = 256 << 20;
const IN_A_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub type Entry = (String, Vec<u8>);

/// Each folder gets an entry too, since scanning a package finds none without.
pub fn write(path: &Path, entries: impl IntoIterator<Item = Entry>) -> io::Result<()> {
    let (mut zip, mut names) = (ZipArchiveWriter::new(BufWriter::new(File::create(path)?)), BTreeSet::new());
    for (name, bytes) in entries {
        for folder in name
            .match_indices('/')
            .map(|(end, _)| &name[..=end])
            .filter(|&folder| names.insert(folder.to_owned()))
        {
            zip.new_dir(folder).create().map_err(io::Error::other)?;
        }
        if names.insert(name.clone()) {
            let (mut entry, config) = zip
                .new_file(&*name)
                .compression_method(CompressionMethod::DEFLATE)
                .start()
                .map_err(io::Error::other)?;
            let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::fast()));
            writer.write_all(&bytes)?;
            let (encoder, sums) = writer.finish().map_err(io::Error::other)?;
            encoder.finish()?;
            entry.finish(sums).map_err(io::Error::other)?;
        }
    }
    zip.finish().map_err(io::Error::other)?.flush()
}

/// A manifest's lines have at most 72 bytes.
pub fn manifest<'a>(attributes: impl IntoIterator<Item = (&'a str, &'a str)>) -> Entry {
    let line = |(name, value)| {
        [
            &format!("{name}: {value}").as_bytes().chunks(70).collect::<Vec<_>>().join(&b"\r\n "[..])[..],
            b"\r\n",
        ]
        .concat()
    };
    let others = attributes.into_iter().filter(|(name, _)| !name.eq_ignore_ascii_case("Manifest-Version"));
    (Jar::MANIFEST.into(), [("Manifest-Version", "1.0")].into_iter().chain(others).flat_map(line).collect())
}

/// The files under `folder`, less those under `skipped`.
pub fn pack(folder: &Path, skipped: &Path, jar: &Path) -> io::Result<()> {
    let walk = WalkDir::new(folder.canonicalize()?).follow_links(true).sort_by_file_name();
    let files = walk
        .into_iter()
        .filter_entry(|entry| entry.path() != skipped)
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let files: Vec<_> = files.take(MOST_PACKED_FILES + 1).collect();
    let bytes: u64 = files.iter().filter_map(|file| file.metadata().ok()).map(|found| found.len()).sum();
    if files.len() > MOST_PACKED_FILES || bytes > MOST_PACKED_BYTES {
        return Err(io::Error::other("it holds over 50,000 files or 256 MiB"));
    }
    let read = |file: &walkdir::DirEntry| {
        let parts: Vec<_> = file.path().iter().map(|part| part.to_string_lossy()).collect();
        Ok((parts[parts.len() - file.depth()..].join("/"), fs::read(file.path())?))
    };
    write(jar, files.iter().map(read).collect::<io::Result<Vec<_>>>()?)
}

/// `None` unless the class path is one Spring Boot jar.
pub fn nested(class_path: &str) -> Option<NestedJar> {
    let jar = Jar::open(Path::new(class_path))?;
    let folder = ["BOOT-INF", "WEB-INF"]
        .into_iter()
        .find(|folder| jar.entries().any(|(_, name)| name.starts_with(&format!("{folder}/lib"))))?;
    Some(NestedJar {
        path: class_path.into(),
        start_class: jar.attribute("Start-Class")?.into(),
        folder: folder.into(),
    })
}

/// Writes its libraries into `folder`, and beside them a jar of its own classes that names them. Returns that jar.
pub fn unpack(nested: &NestedJar, folder: &Path) -> io::Result<PathBuf> {
    let path = Path::new(&nested.path);
    let jar = Jar::open(path).ok_or_else(|| io::Error::other("it cannot be read"))?;
    let read = |entry| jar.read(entry).map_err(io::Error::other);
    let mut libraries: Vec<_> = jar
        .entries()
        .filter(|(_, name)| name.starts_with(&format!("{}/lib", nested.folder)) && name.ends_with(".jar"))
        .collect();
    let index = jar.entries().find(|&(_, name)| Some(name) == jar.attribute("Spring-Boot-Classpath-Index"));
    if let Some(order) = index.map(|(entry, _)| read(entry)).transpose()? {
        libraries
            .sort_by_key(|(_, name)| memchr::memmem::find(&order, name.as_bytes()).unwrap_or(usize::MAX));
    }
    fs::create_dir_all(folder.join("lib"))?;
    let mut urls = Vec::new();
    for (entry, name) in libraries {
        let name = name.rsplit('/').next().unwrap_or(name);
        fs::write(folder.join("lib").join(name), read(entry)?)?;
        urls.push(format!("lib/{}", utf8_percent_encode(name, IN_A_URL)));
    }
    let (urls, classes) = (urls.join(" "), format!("{}/classes/", nested.folder));
    let attributes = jar.attributes().iter().map(|(name, value)| (&**name, &**value));
    let kept = attributes.filter(|(name, _)| {
        !["Main-Class", "Start-Class", "Class-Path"].contains(name) && !name.starts_with("Spring-Boot-")
    });
    let mut entries =
        vec![manifest(kept.chain([("Main-Class", &*nested.start_class), ("Class-Path", &urls)]))];
    for (entry, name) in jar.entries() {
        if let Some(name) = name.strip_prefix(&classes).or(name.starts_with("META-INF/").then_some(name)) {
            entries.push((name.into(), read(entry)?));
        }
    }
    let thin = folder.join(path.file_name().unwrap_or_default());
    write(&thin, entries).map(|()| thin)
}
