//! Reads and writes OBJ. The crate `obj` parses the records, and leaves it to us to check what they name.

use bevy::{platform::collections::HashMap, prelude::*};
use obj::{IndexTuple, ObjData, ObjError};

use super::{Corner, Model, polygon::triangulate};

/// A statement without its comment, and with its lines joined where a backslash continues them.
struct Record {
    /// Its first line, from 1.
    line: usize,
    /// In lower case.
    keyword: String,
    arguments: String,
}

impl Record {
    fn fault(&self, cause: &str) -> String {
        let text: String =
            format!("{} {}", self.keyword, self.arguments).chars().take(60).collect();
        let (line, text) = (self.line, text.trim_end().escape_debug());
        format!("it is not valid OBJ at line {line}, `{text}`: {cause}; export it again")
    }

    /// For a face, a line or a point, the fewest vertices that it can have.
    fn fewest_vertices(&self) -> Option<usize> {
        match self.keyword.as_str() {
            "f" | "fo" => Some(3),
            "l" => Some(2),
            "p" => Some(1),
            _ => None,
        }
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<Model, String> {
    let text = crate::text::decode(bytes);
    let records = records_of(&text)?;
    let data = parse(&records)?;
    check_numbers(&records, &data)?;

    let mut builder = Builder::default();
    let (mut is_used, mut faces) = (vec![false; data.position.len()], Vec::new());
    let mut elements = data.objects.iter().flat_map(|it| &it.groups).flat_map(|it| &it.polys);
    for record in &records {
        if let Some(fewest) = record.fewest_vertices() {
            let vertices = elements.next().map_or(&[][..], |it| &it.0);
            check_element(record, vertices, fewest, &data).map_err(|it| record.fault(&it))?;
            vertices.iter().for_each(|it| is_used[it.0] = true);
            if fewest == 3 {
                builder.add_face(vertices, &data);
                faces.push(vertices);
            }
        } else if matches!(record.keyword.as_str(), "o" | "g") {
            // Each group has vertices of its own.
            builder = Builder { model: builder.model, ..default() };
        }
    }

    // A record that is cut within a number, or after a quad's third corner, is valid. So only the mesh can tell.
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    if let Some(last) = records.last().filter(|_| !statement_of(last_line).is_empty()) {
        let unused = is_used.iter().filter(|it| !**it).count();
        let ends_in_face = last.fewest_vertices() == Some(3);
        let sign = match unused {
            0 => oddity_of_last(&faces).filter(|_| ends_in_face).map(str::to_owned),
            _ => Some(format!("no face uses {unused} of its vertices")),
        };
        if let Some(sign) = sign {
            let cause = format!("it ends there with no line break, and {sign}, so it is cut short");
            return Err(last.fault(&cause) + ", or end its last line if it is whole");
        }
    }
    if builder.model.corners.is_empty() {
        return Err(
            "it has no faces, only points or lines if anything; export the mesh with its faces"
                .into(),
        );
    }
    Ok(builder.model)
}

/// How the last face shows that it has lost a corner, or the end of its last number.
fn oddity_of_last(faces: &[&[IndexTuple]]) -> Option<&'static str> {
    let (last, others) = faces.split_last().filter(|it| it.1.len() > 1)?;
    let (end, rest) = last.split_last()?;
    let has = |face: &[IndexTuple], vertex: &IndexTuple| face.iter().any(|it| it.0 == vertex.0);
    let around = || others.iter().filter(|it| has(it, end));
    let is_apart =
        around().next().is_some() && !around().any(|it| rest.iter().any(|other| has(it, other)));
    if others.iter().all(|it| it.len() > last.len()) {
        Some("all other faces have more corners")
    } else {
        (is_apart || has(rest, end)).then_some("its last vertex does not fit the others")
    }
}

fn statement_of(line: &str) -> &str {
    line.split('#').next().unwrap_or_default().trim()
}

fn records_of(text: &str) -> Result<Vec<Record>, String> {
    let (mut records, mut is_continued) = (Vec::<Record>::new(), false);
    for (line, statement) in (1..).zip(text.lines().map(statement_of)) {
        let words = statement.strip_suffix('\\').unwrap_or(statement);
        match records.last_mut().filter(|_| is_continued) {
            Some(record) => record.arguments.extend([" ", words]),
            None if words.is_empty() => continue,
            None => {
                let (keyword, arguments) =
                    words.split_once(char::is_whitespace).unwrap_or((words, ""));
                records.push(Record {
                    line,
                    keyword: keyword.to_lowercase(),
                    arguments: arguments.into(),
                });
            }
        }
        is_continued = words.len() < statement.len();
    }
    match records.last().filter(|_| is_continued && text.trim_end().ends_with('\\')) {
        Some(last) if last.keyword.starts_with('v') || last.fewest_vertices().is_some() => {
            Err(last.fault("it ends there, cut short after a backslash"))
        }
        _ => Ok(records),
    }
}

/// Lines and points are handed over as faces, so that their indices are read too. Other statements play no part.
fn parse(records: &[Record]) -> Result<ObjData, String> {
    let mut geometry = String::new();
    for record in records {
        match record.keyword.as_str() {
            _ if record.fewest_vertices().is_some() => geometry.extend(["f ", &record.arguments]),
            keyword @ ("v" | "vt" | "vn") => geometry.extend([keyword, " ", &record.arguments]),
            // A vertex that is passed over would shift the numbers of all later ones.
            keyword
                if keyword != "curv2"
                    && !keyword.chars().all(|it| it.is_alphabetic() || it == '_') =>
            {
                return Err(record.fault("this is no statement"));
            }
            _ => {}
        }
        geometry.push('\n');
    }
    ObjData::load_buf(geometry.as_bytes()).map_err(|error| match error {
        ObjError::ArgumentListFailure { line_number, .. } => {
            records[line_number].fault("a number is missing, or is not written like -1.5")
        }
        ObjError::MalformedFaceGroup { line_number, .. }
        | ObjError::ZeroVertexNumber { line_number } => records[line_number].fault(BAD_INDEX),
        error => format!("it is not valid OBJ ({error}); export it again"),
    })
}

const BAD_INDEX: &str = "an index is 0, or no whole number";

fn check_numbers(records: &[Record], data: &ObjData) -> Result<(), String> {
    let all = |keyword: &'static str| records.iter().filter(move |it| it.keyword == keyword);
    let positions = all("v").zip(data.position.iter().map(|it| &it[..]));
    let uvs = all("vt").zip(data.texture.iter().map(|it| &it[..]));
    match positions.chain(uvs).find(|it| !it.1.iter().all(|it| it.is_finite())) {
        Some((record, _)) => Err(record.fault("a number is NaN or infinite")),
        None => Ok(()),
    }
}

fn check_element(
    record: &Record,
    vertices: &[IndexTuple],
    fewest: usize,
    data: &ObjData,
) -> Result<(), String> {
    if vertices.len() < fewest {
        return Err(format!("it needs {fewest} vertices or more, so it is cut short"));
    }
    let counts = [
        ("vertices", data.position.len()),
        ("UVs", data.texture.len()),
        ("normals", data.normal.len()),
    ];
    let mut form = None;
    for (word, &IndexTuple(position, uv, normal)) in
        record.arguments.split_whitespace().zip(vertices)
    {
        let mut fields = word.split('/');
        let written = [(); 4].map(|()| fields.next().is_some_and(|it| !it.is_empty()));
        if *form.get_or_insert(written) != written {
            return Err("its vertices differ in form, so it is cut short or damaged".into());
        }
        // The library reads a bad index of a UV or a normal as none.
        if written != [true, uv.is_some(), normal.is_some(), false] {
            return Err(BAD_INDEX.into());
        }
        for (index, (what, count)) in [Some(position), uv, normal].into_iter().zip(counts) {
            // Some exporters write indices for UVs and normals that they leave out altogether.
            if index.is_some_and(|it| it >= count) && (count > 0 || what == "vertices") {
                return Err(format!("`{word}` is out of bounds, as the file has {count} {what}"));
            }
        }
    }
    Ok(())
}

/// Numbers positions and UVs in the order that faces first use them.
#[derive(Default)]
struct Builder {
    model: Model,
    /// By their indices in the file.
    positions: HashMap<usize, u32>,
    uvs: HashMap<usize, u32>,
}

impl Builder {
    fn add_face(&mut self, vertices: &[IndexTuple], data: &ObjData) {
        let Self { model, positions, uvs } = self;
        let outline: Vec<Vec3> = vertices.iter().map(|it| data.position[it.0].into()).collect();
        let corners =
            vertices.iter().zip(&outline).map(|(&IndexTuple(position, uv, _), &place)| Corner {
                position: *positions
                    .entry(position)
                    .or_insert_with(|| append(&mut model.positions, place)),
                uv: uv.filter(|_| !data.texture.is_empty()).map(|uv| {
                    *uvs.entry(uv)
                        .or_insert_with(|| append(&mut model.uvs, data.texture[uv].into()))
                }),
            });
        let corners: Vec<Corner> = corners.collect();
        model.corners.extend(triangulate(&outline).as_flattened().iter().map(|&it| corners[it]));
    }
}

fn append<T>(list: &mut Vec<T>, value: T) -> u32 {
    list.push(value);
    list.len() as u32 - 1
}

pub(super) fn write(model: &Model) -> String {
    let positions = model.positions.iter().map(|it| format!("v {} {} {}\n", it.x, it.y, it.z));
    let uvs = model.uvs.iter().map(|it| format!("vt {} {}\n", it.x, it.y));
    let faces = model.corners.as_chunks::<3>().0.iter().map(|corners| {
        let [a, b, c] = corners.map(|Corner { position, uv }| match uv {
            Some(uv) => format!("{}/{}", position + 1, uv + 1),
            None => (position + 1).to_string(),
        });
        format!("f {a} {b} {c}\n")
    });
    positions.chain(uvs).chain(faces).collect()
}
