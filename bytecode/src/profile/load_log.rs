//! The lines of `-verbose:class` and `-Xlog:class+load`.

/// The binary name of the class that a line says was loaded. Other tags, and the program's own output, give none.
pub(super) fn loaded_class(line: &str) -> Option<&str> {
    // JDK 8: `[Loaded a.B from file:/app.jar]`
    if let Some(rest) = line.strip_prefix("[Loaded ") {
        return rest.split([' ', ']']).next();
    }
    // Later, after any decorations: `[0.1s][info][class,load] a.B source: file:/app.jar`
    let (before, _) = line.split_once(" source: ")?;
    let name = before.rsplit_once("] ").map_or(before, |(_, name)| name);
    (!name.contains(' ')).then_some(name)
}
