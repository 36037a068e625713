//! Reads emitted MSL for a fault that Metal's compiler rejects, since that runs only on a Mac.
//!
//! A struct's three-element vector is *packed* into 12 bytes where a scalar follows it, and any other takes
//! 16. `as_type` needs equal sizes, and naga 29 applies it to packed members as they are: for every signed
//! sum, difference and product, and for `bitcast`.

/// Each `as_type` to a three-element vector whose operand may be packed. It goes by the names of members, so
/// one that is packed in any struct counts as packed in all.
pub fn casts_of_packed_vectors(msl: &str) -> Vec<String> {
    let packed: Vec<&str> = (msl.lines())
        .filter_map(|it| {
            it.trim().strip_prefix("metal::packed_")?.split_once("3 ")?.1.strip_suffix(';')
        })
        .collect();
    let casts = msl.match_indices("as_type<").filter_map(|(start, _)| {
        let (head, tail) = msl[start..].split_once(">(")?;
        let operand = &tail[..closing(tail)];
        let is_packed = members_of(operand).iter().any(|it| packed.contains(it));
        (head.ends_with('3') && is_packed).then(|| format!("{head}>({operand})"))
    });
    casts.collect()
}

/// The index of the first bracket that closes one from before `text`.
fn closing(text: &str) -> usize {
    let mut depth = 1;
    let is_closed = |it: char| {
        depth += i32::from("([".contains(it)) - i32::from(")]".contains(it));
        depth == 0
    };
    text.find(is_closed).expect("naga balances its brackets")
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The members whose type an expression can take on. Those in a call's arguments or in an index cannot pass
/// it on, and neither can one of which a part is taken.
fn members_of(expression: &str) -> Vec<&str> {
    let (mut members, mut at) = (Vec::new(), 0);
    while let Some(found) = expression[at..].find(['(', '[', '.']) {
        let (before, rest) = expression.split_at(at + found);
        at = before.len() + 1;
        if let Some(rest) = rest.strip_prefix('.') {
            let (name, after) =
                rest.split_at(rest.find(|it| !is_in_name(it)).unwrap_or(rest.len()));
            members.extend((!after.starts_with(['.', '['])).then_some(name));
        } else if rest.starts_with('[') || before.ends_with(|it| is_in_name(it) || it == '>') {
            at += closing(&rest[1..]);
        }
    }
    members
}
