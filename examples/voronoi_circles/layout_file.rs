//! Reads a layout file: one circle a line, as `x y radius`.

use std::path::Path;

use bevy::math::DVec2;
use bevy_drape::voronoi::Disc;

/// What a header may call the three columns, the surest first.
const NAMES: [&[&str]; 3] = [&["x", "cx", "px"], &["y", "cy", "py"], &["radius", "rad", "r"]];
/// Words that a column's name may have besides.
const FILLERS: [&str; 4] = ["center", "centre", "position", "pos"];
/// What spreadsheets write in place of a number. These start no comment.
const FORMULA_ERRORS: [&str; 7] = ["N/A", "DIV/0!", "VALUE!", "REF!", "NUM!", "NAME?", "NULL!"];

/// Where x, y and the radius stand among how many fields.
struct Columns {
    order: [usize; 3],
    count: usize,
}

/// A circle that cannot exist is reported and kept, so that the others keep their numbers.
pub fn read(path: &Path) -> Result<Vec<Disc>, String> {
    let name = path.display();
    let bytes =
        std::fs::read(path).map_err(|it| format!("cannot read {name}: {it}; check the path"))?;
    let text = drape_support::text::decode(&bytes).replace('"', "").replace('−', "-");
    let header = find_header(&text);
    let mut may_be_header = header.is_none();
    let (columns, header_lines) = header.unwrap_or((Columns { order: [0, 1, 2], count: 3 }, 0));

    let mut discs = Vec::new();
    for (line, number) in text.lines().zip(1..).skip(header_lines) {
        let fields = fields(without_comment(line), columns.count > 3);
        let unreadable = |cause: String| {
            let start: String = line.trim().chars().take(60).collect();
            format!("{name}, line {number}: cannot read {start:?}: {cause}")
        };
        if fields.is_empty() {
            continue;
        }
        if std::mem::take(&mut may_be_header)
            && fields.iter().all(|it| it.starts_with(char::is_alphabetic) && !is_number(it))
        {
            // Words of its own are harmless, but `x y diameter` or `id x y` would be misread.
            if column_names(line)
                .iter()
                .any(|name| NAMES.iter().any(|it| it.contains(&name.as_str())))
            {
                return Err(unreadable("name its columns x, y and radius".into()));
            }
            continue;
        }
        let disc = parse(&fields, &columns).map_err(unreadable)?;
        if !disc.is_valid() {
            eprintln!(
                "error: {name}, line {number}: circle {} is left out; give it a radius above zero, \
                 and finite numbers within ±1e15",
                discs.len()
            );
        }
        discs.push(disc);
    }
    if discs.is_empty() {
        eprintln!("warning: {name} holds no circle");
    }
    Ok(discs)
}

fn without_comment(line: &str) -> &str {
    match line.split_once('#') {
        Some((before, after)) if !FORMULA_ERRORS.iter().any(|it| after.starts_with(it)) => before,
        _ => line,
    }
}

/// Where semicolons part the fields, as in much of Europe, a comma is the decimal mark. In a table
/// each tab parts two fields; elsewhere tabs may only line the numbers up.
fn fields(line: &str, is_table: bool) -> Vec<String> {
    let delimiter = [';', ',', '\t'].into_iter().find(|&it| line.contains(it)).unwrap_or(' ');
    let is_spacing = delimiter == ' ' || (delimiter == '\t' && !is_table);
    let mut fields = Vec::new();
    for field in line.split(delimiter).map(|it| it.trim().replace(',', ".")) {
        if field.split_whitespace().all(is_number) && (is_spacing || !field.is_empty()) {
            fields.extend(field.split_whitespace().map(String::from));
        } else {
            fields.push(field);
        }
    }
    while fields.pop_if(|it| it.is_empty()).is_some() {}
    fields
}

fn is_number(field: &str) -> bool {
    field.parse::<f64>().is_ok()
}

/// The names in a header without case, units, fillers and punctuation: `Center X (m)` is `x`.
fn column_names(line: &str) -> Vec<String> {
    let is_spaced = !line.contains([';', ',', '\t']);
    let mut names: Vec<String> = fields(line, line.starts_with('\t'));
    for name in &mut names {
        let without_unit = name.split(['(', '[']).next().unwrap_or_default().to_lowercase();
        *name = FILLERS.iter().fold(without_unit, |name, filler| name.replace(filler, ""));
        name.retain(char::is_alphanumeric);
    }
    names.retain(|it| !(is_spaced && it.is_empty()));
    names
}

/// A header that names the three columns may put them in any order and among others. It may be a
/// comment, and stand under a title. Gives the number of lines up to its end.
fn find_header(text: &str) -> Option<(Columns, usize)> {
    let has_no_circle = |line: &&str| {
        fields(without_comment(line), false).iter().filter(|it| is_number(it)).count() < 2
    };
    let headers = text.lines().take_while(has_no_circle).zip(1..).filter_map(|(line, number)| {
        let names = column_names(line);
        let [x, y, radius] =
            NAMES.map(|it| it.iter().find_map(|wanted| names.iter().position(|it| it == wanted)));
        // A comment may be a sentence, such as "each line is x y radius".
        let is_sentence = line.trim_start().starts_with('#')
            && !line.contains([';', ',', '\t'])
            && names.len() > 3;
        Some((Columns { order: [x?, y?, radius?], count: names.len() }, number))
            .filter(|_| !is_sentence)
    });
    headers.last()
}

fn parse(fields: &[String], columns: &Columns) -> Result<Disc, String> {
    if fields.len() > columns.count || columns.order.iter().any(|&it| it >= fields.len()) {
        let (found, wanted) = (fields.len(), columns.count);
        return Err(format!(
            "expected {wanted} fields and found {found}; write x y radius, as in 1.5 -2 0.25"
        ));
    }
    let [x, y, radius] = columns.order.map(|it| {
        fields[it]
            .parse()
            .map_err(|_| format!("{:?} is not a number; write one like -1.5", fields[it]))
    });
    Ok(Disc { center: DVec2::new(x?, y?), radius: radius? })
}
