//! The account as one page that needs no other file.

/// The page for an account in JSON. The script puts all of it into the document as text.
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
