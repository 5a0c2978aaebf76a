//! What of an initializer may be offered as lazy, and on what evidence.

use clinit_runtime::{ClaimId, Origin, Run, Scenario};

use super::{Evidence, Knowledge};
use crate::{
    Layer, Ownership,
    classes::frame_name,
    profile::{FEW_SAMPLES, FieldCost, Reading},
};

/// Why a class that takes time is not offered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Need {
    /// This field is read, by this code.
    Read { field: String, reader: String },
    /// It is initialized because one of its fields is read.
    ReadAtOnce,
    /// It is initialized by `Class.forName`, and so for its effects.
    ByName,
    /// It is a library's, and nothing shows whether its fields are read.
    Unknown,
}

pub(super) enum Offer {
    Whole(Evidence),
    /// There may be none.
    Fields(Vec<(FieldCost, Evidence)>),
    Refused(Need),
}

pub(super) fn offer(
    scenario: &Scenario,
    run: &Run,
    knowledge: &Knowledge<'_>,
    claim: ClaimId,
    ownership: &Ownership<'_>,
) -> Offer {
    if scenario.info().origin == Origin::Written {
        return Offer::Whole(Evidence::Written);
    }
    let (class, observed) = (run[claim].class, &scenario.info().observed);
    let (name, asker_reads) =
        (scenario.class_name(class), knowledge.code.and_then(|code| code.asker_reads(class)));
    let caller = observed.callers.get(name).and_then(|&stack| observed.stack(stack).next());
    let is_read_at_once = observed.read_at_once.iter().any(|other| other == name);
    // Without a watch. A field is named where the code shows it.
    let unwatched = |field: Option<&str>| {
        let read = asker_reads
            .and_then(|reads| reads.iter().find(|read| field.is_none_or(|field| read.field == field)));
        match read {
            Some(read) => Err(Need::Read { field: read.field.clone(), reader: read.method.clone() }),
            None if is_read_at_once && (field.is_none() || asker_reads.is_none()) => Err(Need::ReadAtOnce),
            None if caller.is_some_and(|frame| {
                frame.class == "java.lang.Class" && frame.method.starts_with("forName")
            }) && ownership.main_class() != Some(name) =>
            {
                Err(Need::ByName)
            }
            None if asker_reads.is_some() => Ok(Evidence::AskerDoesNotRead),
            None if ownership.layer(name) == Layer::Library && scenario.info().origin == Origin::Recorded => {
                Err(Need::Unknown)
            }
            None => Ok(Evidence::NotWatched),
        }
    };
    let Some(profile) = knowledge.profile.filter(|profile| profile.runs() > 0) else {
        return unwatched(None).map_or_else(Offer::Refused, Offer::Whole);
    };
    let mut fields = profile.fields(scenario, run, claim).unwrap_or_default();
    fields.retain(|field| field.samples >= FEW_SAMPLES && !field.name.starts_with('$'));
    fields.sort_by_key(|field| std::cmp::Reverse(field.inclusive_ns));
    let (mut offered, mut need) = (Vec::new(), None);
    for field in fields {
        let read_by = |reader: &str| Err(Need::Read { field: field.name.clone(), reader: reader.into() });
        let evidence = match &field.reading {
            Some(Reading::Read(reader)) => read_by(reader),
            _ if profile.is_read_by_name(frame_name(scenario, class), &field.name) => read_by("reflection"),
            Some(Reading::Unread(_)) => Ok(Evidence::Unread),
            None => unwatched(Some(&field.name)),
        };
        match evidence {
            Ok(evidence) => offered.push((field, evidence)),
            Err(reason) => _ = need.get_or_insert(reason),
        }
    }
    need.filter(|_| offered.is_empty()).map_or(Offer::Fields(offered), Offer::Refused)
}
