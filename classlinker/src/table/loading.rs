//! Defining a class on demand, after the supertypes that it needs (JVMS 5.3.5), with no recursion.

use foldhash::HashMap;

use super::{ClassTable, Definition, Supertype};
use crate::{ClassId, GraphError, LoaderId, Relation, binary_name};

/// A definition that waits for its supertypes.
struct Pending<R> {
    asked_of: LoaderId,
    definition: Definition,
    /// The supertype that is being loaded, and those after it.
    relation: Option<Relation>,
    relations: R,
}

impl ClassTable {
    /// The class that a loader knows by a name. If it knows none, `read` is asked for its definition, and for that
    /// of each supertype that is missing, except [`OBJECT`](crate::OBJECT).
    ///
    /// `read` is given a loader and a binary name. To delegate, it returns a definition with another loader, and both
    /// then know the class. It runs under no lock, so two threads may read one class, and both get the same id.
    ///
    /// # Errors
    /// Those of `read` and of [`define`](Self::define), a cycle, or a definition with another name than was asked for.
    /// The supertypes that were defined by then stay.
    pub fn load<E: From<GraphError>>(
        &self,
        loader: LoaderId,
        name: &str,
        mut read: impl FnMut(LoaderId, &str) -> Result<Definition, E>,
    ) -> Result<ClassId, E> {
        let (mut path, mut positions) = (Vec::<Pending<_>>::new(), HashMap::default());
        let mut wanted = Some((loader, binary_name(name).into_owned()));
        loop {
            let found = match wanted.take() {
                Some((loader, name)) => match self.graph.find_in(loader, &name) {
                    Some(class) => Some(class),
                    None => {
                        let mut definition = read(loader, &name)?;
                        definition.loader.get_or_insert(loader);
                        if definition.name != name {
                            return Err(GraphError::WrongName { class: definition.name, wanted: name }.into());
                        }
                        if let Some(first) =
                            positions.insert((definition.defining_loader(), name), path.len())
                        {
                            return Err(cycle(&path[first..]).into());
                        }
                        let relations = definition.relations();
                        path.push(Pending { asked_of: loader, definition, relation: None, relations });
                        None
                    }
                },
                None => {
                    let Pending { asked_of, definition, .. } = path.pop().expect("a class is pending");
                    positions.remove(&(definition.defining_loader(), definition.name.clone()));
                    Some(self.define_or_find(asked_of, definition)?)
                }
            };
            let Some(Pending { definition, relation, relations, .. }) = path.last_mut() else {
                return Ok(found.expect("nothing is pending"));
            };
            if let Some((class, relation)) = found.zip(*relation) {
                *definition.supertype(relation) = Supertype::Id(class);
            }
            let loader = definition.defining_loader();
            wanted = relations.find_map(|next| {
                *relation = Some(next);
                let supertype = definition.supertype(next);
                let is_implied = next == Relation::Superclass && self.is_implied(supertype);
                let Supertype::Name(name) = supertype else { return None };
                (!is_implied).then(|| (loader, binary_name(name).into_owned()))
            });
        }
    }

    fn define_or_find(&self, asked_of: LoaderId, definition: Definition) -> Result<ClassId, GraphError> {
        let loader = definition.defining_loader();
        let class = match self.define(definition) {
            Err(GraphError::Duplicate { class }) => {
                self.graph.find_in(loader, &class).expect("it is a duplicate")
            }
            other => other?,
        };
        Ok(if asked_of == loader { class } else { self.share(asked_of, class) })
    }
}

fn cycle<R>(members: &[Pending<R>]) -> GraphError {
    let cycle: Vec<_> = members.iter().map(|member| member.definition.name.clone()).collect();
    let relation = members[0].relation.expect("it is loading a supertype");
    GraphError::Cycle { class: cycle[0].clone(), cycle, relation }
}
