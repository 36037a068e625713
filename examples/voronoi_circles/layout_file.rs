//! Reads a layout file: one circle a line, as `x y radius`.

use std::path::Path;

use bevy::math::DVec2;
use bevy_drape::voronoi::Disc;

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
    let text = drape_support::text::decode(&bytes);
    let lines = text.lines().zip(1..).map(|(line, number)| (number, line, fields(line)));
    let lines: Vec<_> = lines.filter(|(.., fields)| !fields.is_empty()).collect();

    let (columns, header_lines) = find_header(lines.iter().map(|(.., fields)| &fields[..]));
    let mut discs = Vec::new();
    for (number, line, fields) in &lines[header_lines..] {
        let disc = parse(fields, &columns).map_err(|cause| {
            let start: String = line.trim().chars().take(60).collect();
            format!("{name}, line {number}: cannot read {start:?}: {cause}")
        })?;
        if !disc.is_valid() {
            eprintln!(
                "error: {name}, line {number}: circle {} is left out; give it a radius above zero, \
                 and finite numbers within ±1e15",
                discs.len()
            );
        }
        discs.push(disc);
    }
    Ok(discs)
}

/// Where semicolons part the fields, as in much of Europe, a comma is the decimal mark.
fn fields(line: &str) -> Vec<String> {
    let line =
        line.split_once('#').map_or(line, |(before, _)| before).replace('"', "").replace('−', "-");
    let delimiter = [';', ',', '\t'].into_iter().find(|&it| line.contains(it)).unwrap_or(' ');
    let mut fields = Vec::new();
    for field in line.split(delimiter).map(|it| it.trim().replace(',', ".")) {
        if field.split_whitespace().all(is_number)
            && (!field.is_empty() || delimiter.is_whitespace())
        {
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

/// Gives the number of lines before the circles. A header that names the three columns may put them
/// in any order, among others and under a title. Any other first line without a number is skipped.
fn find_header<'a>(lines: impl Iterator<Item = &'a [String]>) -> (Columns, usize) {
    let mut skipped = 0;
    for (index, fields) in lines.enumerate() {
        let is_unit = |it: &&String| it.starts_with(['(', '[']);
        let names: Vec<String> =
            fields.iter().filter(|it| !is_unit(it)).map(|it| it.to_lowercase()).collect();
        let find = |words: &[&str]| {
            names.iter().position(|it| {
                it.split(|it: char| !it.is_alphabetic()).any(|it| words.contains(&it))
            })
        };
        if let (Some(x), Some(y), Some(radius)) =
            (find(&["x"]), find(&["y"]), find(&["r", "radius"]))
            && x != y
        {
            return (Columns { order: [x, y, radius], count: names.len() }, index + 1);
        }
        match fields.iter().filter(|it| is_number(it)).count() {
            0 if index == 0 => skipped = 1,
            0 | 1 => {}
            _ => break,
        }
    }
    (Columns { order: [0, 1, 2], count: 3 }, skipped)
}

fn parse(fields: &[String], columns: &Columns) -> Result<Disc, String> {
    if fields.len() > columns.count || columns.order.iter().any(|&it| it >= fields.len()) {
        let (found, wanted) = (fields.len(), columns.count);
        return Err(format!(
            "it has {found} fields, not {wanted}; write x y radius, as in 1.5 -2 0.25"
        ));
    }
    let [x, y, radius] = columns.order.map(|it| {
        fields[it]
            .parse()
            .map_err(|_| format!("{:?} is not a number; write one like -1.5", fields[it]))
    });
    Ok(Disc { center: DVec2::new(x?, y?), radius: radius? })
}
