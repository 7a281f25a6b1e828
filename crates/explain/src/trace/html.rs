//! The trace as a self-contained HTML page.

/// The parts of the page's script. Each may use those before it.
const SCRIPTS: [&str; 7] = [
    include_str!("page/common.js"),
    include_str!("page/outcome.js"),
    include_str!("page/life.js"),
    include_str!("page/tables.js"),
    include_str!("page/timeline.js"),
    include_str!("page/main.js"),
    include_str!("page/profile.js"),
];

/// The page for a trace, given as JSON. The script inserts the data only as text, never as markup.
pub(super) fn page(json: &str) -> String {
    // Only `<` can end the element or begin a comment in it, and in JSON it stands only in strings.
    let data = json.replace('<', "\\u003c");
    format!(
        include_str!("page/frame.html"),
        style = concat!(include_str!("page/style.css"), include_str!("page/profile.css")),
        data = data,
        script = SCRIPTS.concat()
    )
}
