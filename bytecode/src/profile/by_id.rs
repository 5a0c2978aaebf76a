//! Matches a binary profile against a program's dex files.

use super::{
    binary::{Binary, DexProfile},
    usage::Matches,
};
use crate::{MethodIndex, Program, Text, input::LoadedDex};

pub(super) fn matches(program: &Program, profile: &Binary) -> Matches {
    let mut matches = Matches::default();
    if program.dex_files().is_empty() {
        let problem = "a binary profile fits only dex files, and the program has none; give a text profile";
        return Matches { problems: vec![problem.into()], ..matches };
    }
    // Each dex file's data, by the number of that file.
    let mut data: Vec<Vec<&DexProfile>> = vec![Vec::new(); program.dex_files().len()];
    for file in &profile.files {
        match dex_file_of(program, file) {
            Ok(dex) => {
                data[dex.file.number() as usize].push(file);
                add_classes(program, profile, file, dex, &mut matches);
            }
            Err(problem) => matches.problems.push(problem),
        }
    }
    for index in program.input_classes() {
        let class = program.class(index);
        for file in class.dex_place().map_or(&[][..], |place| &data[place.file as usize]) {
            let flags = |number| class.method(number).dex_id.map(|id| file.methods.get(id as usize));
            let ran = (0..class.method_count()).filter_map(|n| Some((n, flags(n).filter(|f| f.ran())?)));
            matches
                .methods
                .extend(ran.map(|(n, flags)| (MethodIndex { class: index, number: n as u32 }, flags)));
        }
    }
    matches.rules = (matches.classes.len() + matches.methods.len()) as u64;
    matches
}

/// The checksum decides, since a file may have been renamed. As in ART, data for another build is not used: its
/// ids would name other methods.
fn dex_file_of<'a>(program: &'a Program, file: &DexProfile) -> Result<&'a LoadedDex, String> {
    let mut same_sum = program.dex_files().iter().filter(|dex| dex.checksum == file.checksum).peekable();
    let is_same_build = same_sum.peek().is_some();
    if let Some(dex) = same_sum.find(|dex| dex.file.method_count() as usize == file.method_ids) {
        return Ok(dex);
    }
    // A key is `base.apk` for the first dex file and `base.apk!classes2.dex` for the next, or only the entry.
    let last = file.key.rsplit(['!', ':', '/']).next().unwrap_or_default();
    let name = if last.ends_with(".dex") { last } else { "classes.dex" };
    let named = program.dex_files().iter().find(|dex| dex.entry.rsplit('/').next() == Some(name));
    let difference = match named {
        _ if is_same_build => {
            format!("{name} does not have the {} method ids that it states", file.method_ids)
        }
        Some(dex) => format!(
            "its checksum for {name} is {:08x}, but {} has {:08x}",
            file.checksum,
            program.sources()[dex.source].place,
            dex.checksum
        ),
        None => {
            format!("the program has no {name}, nor any dex file with its checksum {:08x}", file.checksum)
        }
    };
    Err(format!("{difference}, so that part is not used; give a profile of this build, or a text profile"))
}

fn add_classes(
    program: &Program,
    profile: &Binary,
    file: &DexProfile,
    dex: &LoadedDex,
    matches: &mut Matches,
) {
    for &id in &file.classes {
        let descriptor = match usize::from(id).checked_sub(file.type_ids) {
            Some(extra) => profile.extra_descriptors.get(extra).map(|descriptor| Text(descriptor)),
            None => dex.file.type_descriptor(id.into()),
        };
        match descriptor.and_then(Text::class_of_descriptor).and_then(|name| program.find(name)) {
            Some(class) => matches.classes.push(class),
            None => matches.excused += 1,
        }
    }
}
