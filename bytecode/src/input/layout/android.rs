//! APKs and app bundles.

use std::collections::BTreeMap;

use super::Layout;
use crate::input::contents::{Attachment, AttachmentKind, Code, Part};

const ATTACHMENTS: [(&str, AttachmentKind); 8] = [
    ("AndroidManifest.xml", AttachmentKind::AndroidManifest),
    ("base/manifest/AndroidManifest.xml", AttachmentKind::AndroidManifest),
    ("assets/dexopt/baseline.prof", AttachmentKind::BinaryProfile),
    ("assets/dexopt/baseline.profm", AttachmentKind::ProfileMetadata),
    ("BUNDLE-METADATA/com.android.tools.build.profiles/baseline.prof", AttachmentKind::BinaryProfile),
    ("BUNDLE-METADATA/com.android.tools.build.profiles/baseline.profm", AttachmentKind::ProfileMetadata),
    ("BUNDLE-METADATA/com.android.tools.build.obfuscation/proguard.map", AttachmentKind::Mapping),
    ("baseline-prof.txt", AttachmentKind::TextProfile),
];

impl Layout<'_> {
    pub(super) fn attachments(&mut self) {
        for (name, kind) in ATTACHMENTS {
            if let Some(entry) = self.archive.find(name) {
                self.contents.attachments.push(Attachment { kind, archive: self.archive.clone(), entry });
            }
        }
    }

    /// The base module of an AAB, then its features by name.
    pub(super) fn bundle(&mut self) {
        let mut modules = BTreeMap::<_, Vec<_>>::new();
        for (entry, name) in self.archive.entries() {
            if let Some((module, name)) = name.split_once('/') {
                modules.entry((module != "base", module)).or_default().push((entry, name));
            }
        }
        for entries in modules.into_values() {
            let under = |folder| {
                entries.iter().filter_map(move |&(entry, name)| Some((entry, name.strip_prefix(folder)?)))
            };
            self.multidex(under("dex/"));
            self.services(under("root/"));
        }
    }

    /// Android loads `classes.dex`, `classes2.dex` and so on, and stops at the first that is missing.
    pub(super) fn multidex<'e>(&mut self, entries: impl Iterator<Item = (usize, &'e str)>) {
        let archive = self.archive;
        let mut numbered = BTreeMap::new();
        for (entry, name) in entries {
            if let Some(number) = dex_number(name) {
                numbered.entry(number).or_insert(entry);
            }
        }
        let mut next = 1;
        for (number, entry) in numbered {
            if number == next {
                next += 1;
                let name = archive.name(entry);
                let (place, name) = (archive.place_of(name), name.trim_start_matches("base/dex/").to_owned());
                self.contents.parts.push(Part {
                    place,
                    name,
                    archive: archive.clone(),
                    code: Code::Dex(entry),
                });
            } else {
                let problem = format!("Android does not load it, as there is no classes{next}.dex");
                self.contents.strays.push(archive.warning(entry, problem));
            }
        }
    }
}

fn dex_number(name: &str) -> Option<u32> {
    match name.strip_prefix("classes")?.strip_suffix(".dex")? {
        "" => Some(1),
        digits => digits.parse().ok().filter(|&number| number > 1 && !digits.starts_with(['0', '+'])),
    }
}
