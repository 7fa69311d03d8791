//! Included files that the caller holds in memory.

use crate::{AssembleOptions, IncludeFolders, IncludeKind, IncludedFile, Includes};
use gcn_options::Options;
use std::collections::HashMap;
use std::io;
use std::path::PathBuf;

/// What a source may include: files in memory and, if it is allowed, files on disk.
///
/// ```
/// # use gcn_toolchain::{AssembleOptions, Assembly, ProvidedFiles, assemble};
/// let (options, mut provided) = (AssembleOptions::for_target("gfx942"), ProvidedFiles::default());
/// provided.files.insert("end.inc".into(), "s_endpgm".into());
/// let assembly = Assembly::new(".include \"end.inc\"", &options, &mut provided.includes(&options));
/// assert_eq!(assembly.into_output()?, assemble("s_endpgm", &options)?);
/// # Ok::<(), gcn_toolchain::Error>(())
/// ```
#[derive(Clone, Debug, Default, Options)]
#[option(of = Assemble)]
#[non_exhaustive]
pub struct ProvidedFiles {
    /// The contents of files to include, by their names as a source writes them. These come first.
    #[option(name = "includes", no_c)]
    pub files: HashMap<String, Vec<u8>>,
    /// The folders to search for included files, as with `-I`. Without it, a source in memory opens no file.
    ///
    /// With a list, even an empty one, files are looked for as [`IncludeFolders`] does.
    #[option(name = "include_folders", c = 6, c_name = "GCN_INCLUDE_FOLDER")]
    pub folders: Option<Vec<PathBuf>>,
}

impl ProvidedFiles {
    /// The resolver for one assembly, which keeps to the limits of `options`.
    pub fn includes(&self, options: &AssembleOptions) -> impl Includes + use<'_> {
        let disk = |folders| IncludeFolders { limit: options.limits.output, ..IncludeFolders::new(folders) };
        Resolver { files: &self.files, disk: self.folders.as_ref().map(disk) }
    }
}

struct Resolver<'p> {
    files: &'p HashMap<String, Vec<u8>>,
    disk: Option<IncludeFolders>,
}

impl Includes for Resolver<'_> {
    fn read(&mut self, name: &str, from: &str, kind: IncludeKind) -> io::Result<IncludedFile> {
        // `#include_next` in a file in memory asks for the one that it hides.
        let asks_for_hidden = kind == IncludeKind::Next && name == from;
        let held = if asks_for_hidden { None } else { self.files.get(name) };
        match (held, &mut self.disk) {
            (Some(contents), _) => Ok(IncludedFile::new(name, contents.as_slice())),
            (None, Some(disk)) => disk.read(name, from, kind),
            (None, None) => Err(io::Error::new(
                io::ErrorKind::NotFound,
                "it was not provided, and files are opened only if an include folder is given",
            )),
        }
    }
}
