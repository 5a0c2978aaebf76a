//! The tables of ids, and how much of them one class uses.

use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::{
    Amount,
    sum::{self, summable},
};
use crate::{
    Text,
    dex::{DexClass, DexFile, header::Table},
};

/// As many as four bits can name.
const TOP_TYPES: usize = 16;

summable! {
    /// How often instructions name one kind of id.
    pub struct IdUses {
        /// The instructions that name one.
        pub uses: u64,
        /// The different ids that a class's instructions name, summed over the classes.
        pub unique_in_class: u64,
    }
}

summable! {
    /// Ids, names and code items.
    pub struct IdDetails {
        /// The string ids, and the bytes of their table.
        pub strings: Amount,
        /// The type ids, likewise.
        pub types: Amount,
        /// The field ids, likewise.
        pub fields: Amount,
        /// The method ids, likewise.
        pub methods: Amount,
        /// The different type descriptors in all the files, and their text.
        pub unique_type_names: Amount,
        /// The different names of fields, likewise.
        pub unique_field_names: Amount,
        /// The different names of methods, likewise.
        pub unique_method_names: Amount,
        /// The different names of fields and methods together, likewise.
        pub unique_member_names: Amount,
        /// Constant strings.
        pub string_uses: IdUses,
        /// Methods that are called.
        pub method_uses: IdUses,
        /// Types that an instruction names, or whose member it names.
        pub type_uses: IdUses,
        /// The type uses that go to the 16 types that their class uses most.
        pub top_type_uses: u64,
        /// The methods that have code, and their instructions.
        pub code_items: Amount,
        /// The same, with an item that several methods share counted once.
        pub unique_code_items: Amount,
    }
}

impl IdDetails {
    pub(super) fn of(files: &[&Arc<DexFile>], classes: &[DexClass]) -> Self {
        let table = |table: fn(&DexFile) -> Table| Amount {
            count: files.iter().map(|dex| u64::from(table(dex).count)).sum(),
            bytes: files.iter().map(|dex| table(dex).bytes()).sum(),
        };
        let types = names(files, DexFile::type_count, DexFile::type_descriptor);
        let fields =
            names(files, DexFile::field_count, |dex, id| dex.string(dex.field_id(id, 0).ok()?.name, 0).ok());
        let methods = names(files, DexFile::method_count, |dex, id| {
            dex.string(dex.method_id(id, 0).ok()?.name, 0).ok()
        });
        let items: HashSet<_> = (classes.par_iter())
            .flat_map_iter(|class| {
                class.codes().map(|(code, _)| (class.dex.number(), code.start, code.bytes()))
            })
            .collect();
        Self {
            strings: table(|dex| dex.header.strings),
            types: table(|dex| dex.header.types),
            fields: table(|dex| dex.header.fields),
            methods: table(|dex| dex.header.methods),
            unique_type_names: amount_of(types.iter()),
            unique_field_names: amount_of(fields.iter()),
            unique_method_names: amount_of(methods.iter()),
            unique_member_names: amount_of(fields.union(&methods)),
            unique_code_items: Amount {
                count: items.len() as u64,
                bytes: items.iter().map(|&(_, _, bytes)| u64::from(bytes)).sum(),
            },
            ..sum::over(classes, Self::add_class)
        }
    }

    fn add_class(&mut self, class: &DexClass) {
        class.codes().for_each(|(code, _)| self.code_items.add_one(code.bytes() as usize));
        let (mut strings, mut methods, mut types) = (Vec::new(), Vec::new(), Vec::new());
        class.each_instruction(|instruction| match instruction.opcode() {
            0x1a => strings.push(instruction.unit(1)),
            0x1b => strings.push(instruction.int(1) as u32),
            // const-class, check-cast, instance-of, new-instance and the new arrays
            0x1c | 0x1f | 0x20 | 0x22..=0x25 => types.push(instruction.unit(1)),
            0x52..=0x6d => types.extend(class.dex.field_id(instruction.unit(1), 0).map(|field| field.class)),
            0x6e..=0x78 | 0xfa | 0xfb => {
                methods.push(instruction.unit(1));
                types.extend(class.dex.method_id(instruction.unit(1), 0).map(|method| method.class));
            }
            _ => {}
        });
        self.string_uses.add_class(strings);
        self.method_uses.add_class(methods);
        let mut uses_of_each_type = self.type_uses.add_class(types);
        uses_of_each_type.sort_unstable();
        self.top_type_uses += uses_of_each_type.iter().rev().take(TOP_TYPES).sum::<u64>();
    }
}

impl IdUses {
    /// Gives how often each id occurs.
    fn add_class(&mut self, mut ids: Vec<u32>) -> Vec<u64> {
        ids.sort_unstable();
        let uses_of_each: Vec<_> = ids.chunk_by(u32::eq).map(|run| run.len() as u64).collect();
        self.uses += ids.len() as u64;
        self.unique_in_class += uses_of_each.len() as u64;
        uses_of_each
    }
}

fn names<'a>(
    files: &[&'a Arc<DexFile>],
    count: fn(&DexFile) -> u32,
    name: fn(&DexFile, u32) -> Option<Text<'_>>,
) -> HashSet<Text<'a>> {
    let of_file =
        |&dex: &&'a Arc<DexFile>| (0..count(dex)).filter_map(|id| name(dex, id)).collect::<HashSet<_>>();
    files.par_iter().flat_map_iter(of_file).collect()
}

fn amount_of<'a>(texts: impl Iterator<Item = &'a Text<'a>>) -> Amount {
    let mut amount = Amount::default();
    texts.for_each(|text| amount.add_one(text.0.len()));
    amount
}
