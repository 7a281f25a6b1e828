//! The trace as a self-contained HTML page.

/// The page for a trace, given as JSON. The script inserts the data only as text, never as markup.
pub(super) fn page(json: &str) -> String {
    // Only `<` can end the element or begin a comment in it, and in JSON it stands only in strings.
    let data = json.replace('<', "\\u003c");
    format!(
        include_str!("page/frame.html"),
        style = include_str!("page/style.css"),
        data = data,
        script = include_str!("page/script.js")
    )
}
