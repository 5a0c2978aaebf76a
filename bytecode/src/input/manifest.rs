//! The main section of a jar's `META-INF/MANIFEST.MF`.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

#[derive(Default)]
pub(super) struct Manifest(pub Vec<(String, String)>);

impl Manifest {
    /// Takes bytes, because a line may be folded in the middle of a character.
    pub fn parse(data: &[u8]) -> Self {
        let data = data.strip_prefix("\u{feff}".as_bytes()).unwrap_or(data);
        let line_end = if data.contains(&b'\n') { b'\n' } else { b'\r' };
        let mut lines: Vec<Vec<u8>> = Vec::new();
        for line in data.split(|&byte| byte == line_end) {
            match (line.strip_suffix(b"\r").unwrap_or(line), lines.last_mut()) {
                ([], _) => break,
                ([b' ', more @ ..], Some(last)) => last.extend(more),
                (line, _) => lines.push(line.to_vec()),
            }
        }
        let attribute = |line: &Vec<u8>| {
            let line = String::from_utf8_lossy(line);
            line.split_once(':').map(|(key, value)| (key.to_owned(), value.trim().to_owned()))
        };
        Self(lines.iter().filter_map(attribute).collect())
    }

    pub fn get(&self, wanted: &str) -> Option<&str> {
        self.0.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.as_str())
    }

    pub fn is_multi_release(&self) -> bool {
        self.get("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn main_class(&self) -> Option<&str> {
        self.get("Start-Class").or_else(|| self.get("Main-Class"))
    }

    /// The files that `Class-Path` names, by URLs relative to the jar. Those of other machines are left out.
    pub fn class_path(&self, jar: &Path) -> Vec<PathBuf> {
        let Some(urls) = self.get("Class-Path") else { return Vec::new() };
        let jar = jar.canonicalize().unwrap_or_else(|_| jar.to_owned());
        let folder = jar.parent().unwrap_or(&jar);
        let paths = urls.split_ascii_whitespace().filter_map(local_path);
        paths.map(|path| folder.join(&*percent_decode_str(path).decode_utf8_lossy())).collect()
    }
}

fn local_path(url: &str) -> Option<&str> {
    let path = match url.split_once(':') {
        Some((scheme, path)) if scheme.eq_ignore_ascii_case("file") => path,
        Some((scheme, _)) if !scheme.contains('/') => return None,
        _ => url,
    };
    let path = match path.strip_prefix("//") {
        Some(rest) => {
            Some(rest.strip_prefix("localhost").unwrap_or(rest)).filter(|path| path.starts_with('/'))?
        }
        None => path,
    };
    let has_drive = cfg!(windows) && path.starts_with('/') && path.get(2..3) == Some(":");
    Some(if has_drive { &path[1..] } else { path })
}
