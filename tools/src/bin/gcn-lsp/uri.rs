//! From URIs to paths and back.

use gen_lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use std::path::{Path, PathBuf};

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b':');

/// What is no file, such as a buffer with no name yet, has its URI for a path.
pub fn to_path(uri: &str) -> PathBuf {
    let Some(rest) = uri.strip_prefix("file:") else { return uri.into() };
    let local =
        ["//localhost/", "///"].iter().find_map(|start| rest.strip_prefix(start)).map(|path| format!("/{path}"));
    let path = percent_decode_str(local.as_deref().unwrap_or(rest)).decode_utf8_lossy();
    // `/C:/kernels`
    path[usize::from(cfg!(windows) && path.get(2..3) == Some(":"))..].into()
}

pub fn of_path(path: &Path) -> Uri {
    let mut text = path.to_string_lossy().into_owned();
    if cfg!(windows) {
        text = text.trim_start_matches(r"\\?\").replace('\\', "/");
    }
    Uri(format!("file:///{}", percent_encode(text.trim_start_matches('/').as_bytes(), ESCAPED)))
}
