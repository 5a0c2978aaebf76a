//! Adding up counts that threads made apart.

use rayon::prelude::*;

pub(super) trait Sum: Default + Send {
    fn add(&mut self, other: Self);
}

impl Sum for u64 {
    fn add(&mut self, other: Self) {
        *self += other;
    }
}

impl<T: Sum, const N: usize> Sum for [T; N]
where
    Self: Default,
{
    fn add(&mut self, other: Self) {
        self.iter_mut().zip(other).for_each(|(mine, theirs)| mine.add(theirs));
    }
}

/// Declares a struct of counts, which is added field by field.
macro_rules! summable {
    ($(#[$doc:meta])* pub struct $name:ident { $($(#[$field_doc:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl $crate::dex::details::sum::Sum for $name {
            fn add(&mut self, other: Self) {
                $($crate::dex::details::sum::Sum::add(&mut self.$field, other.$field);)*
            }
        }
    };
}
pub(super) use summable;

pub(super) fn over<T: Sync, S: Sum>(items: &[T], count: impl Fn(&mut S, &T) + Sync) -> S {
    let parts = items.par_iter().fold(S::default, |mut part, item| {
        count(&mut part, item);
        part
    });
    parts.reduce(S::default, |mut total, part| {
        total.add(part);
        total
    })
}
