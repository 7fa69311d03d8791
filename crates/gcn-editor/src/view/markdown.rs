//! Text that stays text in Markdown.

/// With a fence that nothing in `text` can close.
pub(super) fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

pub(super) fn source(text: &str) -> String {
    fenced("asm", text)
}

/// Keeps the name of a file from being read as a link, a tag or emphasis.
pub(super) fn markdown_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if matches!(character, '\\' | '`' | '*' | '[' | '<') {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
