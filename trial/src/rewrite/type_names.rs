//! A field's descriptor or signature (JVMS 4.7.9.1) as Java source, without packages.

use std::{iter::Peekable, str::Chars};

/// No source nests its types deeper.
const DEEPEST: usize = 32;

pub fn java_type(signature: &str) -> String {
    read(&mut signature.chars().peekable(), 0)
}

fn read(rest: &mut Peekable<Chars<'_>>, depth: usize) -> String {
    match rest.next().filter(|_| depth < DEEPEST) {
        Some('[') => read(rest, depth + 1) + "[]",
        Some('+') => format!("? extends {}", read(rest, depth + 1)),
        Some('-') => format!("? super {}", read(rest, depth + 1)),
        Some('L' | 'T') => {
            let mut name = String::new();
            while let Some(next) = rest.next().filter(|&next| next != ';') {
                match next {
                    '/' => name.clear(),
                    '$' => name.push('.'),
                    '<' => {
                        let arguments = std::iter::from_fn(|| {
                            rest.peek().is_some_and(|&next| next != '>').then(|| read(rest, depth + 1))
                        });
                        name += &format!("<{}", arguments.collect::<Vec<_>>().join(", "));
                    }
                    other => name.push(other),
                }
            }
            name
        }
        letter => {
            let primitives = [
                ('B', "byte"),
                ('C', "char"),
                ('D', "double"),
                ('F', "float"),
                ('I', "int"),
                ('J', "long"),
                ('S', "short"),
                ('Z', "boolean"),
            ];
            primitives.into_iter().find(|&(its, _)| Some(its) == letter).map_or("?", |(_, name)| name).into()
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn signatures_read_as_their_source() {
        let signature = "Ljava/util/Map<Ljava/util/Map$Entry<*[[J>;+Ljava/util/List<-La/B;>;>;";
        assert_eq!(super::java_type(signature), "Map<Map.Entry<?, long[][]>, ? extends List<? super B>>");
    }
}
