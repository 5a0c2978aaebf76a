//! What a stack shows the JDK to be doing, in plain words.

use clinit_runtime::observed::StackFrame;

/// Why some code takes time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    Loading,
    Lambdas,
    Concatenation,
    Regex,
    Services,
    Jars,
    Files,
    Network,
    Reflection,
    Security,
    Locales,
    NativeLibrary,
    Collection,
    Waiting,
    OtherClasses,
    /// None of the others, but for initializing other classes.
    Computing,
}

/// Each cause with its words, and the beginnings of the `class.method` names that show it. The first that fits counts.
#[rustfmt::skip]
const CAUSES: [(Cause, &str, &[&str]); 16] = [
    (Cause::Loading, "loading classes", &["java.lang.ClassLoader.defineClass"]),
    (Cause::Lambdas, "linking lambdas", &["java.lang.invoke.MethodHandleNatives.link", "java.lang.invoke.MethodHandleNatives.findMethodHandleType"]),
    (Cause::Concatenation, "linking string concatenation", &["java.lang.invoke.StringConcatFactory"]),
    (Cause::Regex, "compiling a regex", &["java.util.regex.Pattern.compile", "java.util.regex.Pattern.<"]),
    (Cause::Services, "ServiceLoader", &["java.util.ServiceLoader"]),
    (Cause::Jars, "opening jars", &[
        "java.util.jar.JarFile.<init>", "java.util.jar.JarFile.checkForSpecialAttributes", "java.util.jar.JarFile.getManifest",
        "java.util.zip.ZipFile.<init>", "jdk.nio.zipfs.ZipFileSystem.<init>", "jdk.internal.loader.URLClassPath.getLoader",
        "sun.misc.URLClassPath.getLoader", "org.springframework.boot.loader.jar.JarFile.<init>",
    ]),
    (Cause::Files, "file I/O", &[
        "java.io.File.", "java.io.FileInputStream.", "java.io.FileOutputStream.", "java.io.RandomAccessFile.", "java.nio.file.Files.",
        "sun.nio.fs.UnixNativeDispatcher.", "sun.nio.ch.FileChannelImpl.", "java.util.zip.ZipFile$", "java.lang.ClassLoader.getResource",
        "java.lang.Class.getResource", "java.lang.ProcessImpl.", "java.lang.UNIXProcess.",
    ]),
    (Cause::Network, "network I/O", &[
        "java.net.Socket.", "java.net.SocketInputStream.", "java.net.ServerSocket.", "java.net.DatagramSocket.", "java.net.InetAddress.get",
        "java.net.NetworkInterface.", "sun.nio.ch.Net.", "sun.nio.ch.NioSocketImpl.", "sun.nio.ch.SocketChannelImpl.", "sun.net.www.http.",
    ]),
    (Cause::Reflection, "reflection", &[
        "java.lang.reflect.", "jdk.internal.reflect.", "sun.reflect.", "java.beans.Introspector.", "java.lang.invoke.MethodHandles$Lookup.",
        "java.lang.Class.getDeclared", "java.lang.Class.getMethod", "java.lang.Class.getField", "java.lang.Class.getConstructor",
        "java.lang.Class.getAnnot",
    ]),
    (Cause::Security, "security providers", &[
        "java.security.Security.", "java.security.Provider", "java.security.SecureRandom.", "java.security.KeyStore.", "sun.security.jca.",
        "sun.security.ssl.", "javax.net.ssl.", "javax.crypto.JceSecurity.", "javax.crypto.Cipher.getInstance",
    ]),
    (Cause::Locales, "locale and time-zone data", &[
        "sun.util.locale.provider.", "sun.util.cldr.", "sun.util.resources.", "sun.util.calendar.ZoneInfoFile.", "java.time.zone.",
        "java.util.ResourceBundle.getBundle", "java.util.TimeZone.get", "java.util.Currency.",
    ]),
    (Cause::NativeLibrary, "a native library", &[
        "java.lang.System.load", "java.lang.Runtime.load", "jdk.internal.loader.BootLoader.loadLibrary", "jdk.internal.loader.NativeLibraries.load",
    ]),
    (Cause::Collection, "garbage collection", &[]),
    (Cause::Waiting, "sleeping or waiting", &[]),
    (Cause::OtherClasses, "initializing other classes", &[]),
    (Cause::Computing, "computing", &[]),
];

impl Cause {
    /// Those that a scenario's own steps give.
    pub(super) const TIMED: [Self; 5] =
        [Self::Loading, Self::Collection, Self::Files, Self::Network, Self::Waiting];

    pub fn as_str(self) -> &'static str {
        CAUSES[self as usize].1
    }
}

/// What one frame tells.
#[derive(Clone, Copy)]
pub(super) struct FrameKind {
    cause: Option<Cause>,
    pub is_platform: bool,
    pub is_initializer: bool,
}

impl FrameKind {
    /// `name` is its class and method.
    pub fn of(frame: &StackFrame, name: &str, is_platform: bool) -> Self {
        let listed = CAUSES.iter().find(|(.., starts)| starts.iter().any(|start| name.starts_with(start)));
        let cause = match listed {
            _ if frame.method == "loadClass" => Some(Cause::Loading),
            None if frame.native && !is_platform => Some(Cause::NativeLibrary),
            listed => listed.map(|&(cause, ..)| cause),
        };
        Self { cause, is_platform, is_initializer: frame.is_initializer() }
    }
}

/// A set of causes.
#[derive(Clone, Copy, Default)]
pub(super) struct Causes(u16);

impl Causes {
    /// Of some frames, innermost first. What a cause does on the way is not named again: loading a class reads a file.
    pub fn of(frames: impl Iterator<Item = FrameKind>) -> Self {
        let bit = |cause: Cause| 1 << cause as u16;
        // Further out, reflection only passes a call on.
        let (mut set, mut is_near_the_top) = (0, true);
        for frame in frames {
            set = match frame.cause {
                Some(Cause::Loading) => set & bit(Cause::Jars) | bit(Cause::Loading),
                Some(Cause::Jars) => bit(Cause::Jars),
                Some(Cause::Lambdas) if set & bit(Cause::Concatenation) != 0 => bit(Cause::Concatenation),
                Some(Cause::Lambdas) => set & (bit(Cause::Loading) | bit(Cause::Jars)) | bit(Cause::Lambdas),
                Some(Cause::Reflection) if !is_near_the_top => set,
                cause => set | cause.map_or(0, bit),
            };
            set |= if frame.is_initializer { bit(Cause::OtherClasses) } else { 0 };
            is_near_the_top &= frame.is_platform && !frame.is_initializer;
        }
        Self(set)
    }

    pub fn iter(self) -> impl Iterator<Item = Cause> {
        CAUSES.iter().map(|&(cause, ..)| cause).filter(move |&cause| self.0 & 1 << cause as u16 != 0)
    }
}
