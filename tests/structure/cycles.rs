//! Finds cycles of imports between files, folders and sibling modules.

use std::collections::{BTreeMap, BTreeSet};

use crate::source::Import;

/// The two nodes that an import joins, in one view of the code.
pub type View = fn(&Import) -> [&str; 2];

pub fn files(import: &Import) -> [&str; 2] {
    [&import.from, &import.to]
}

/// A folder and its own subfolder count as two.
pub fn folders(import: &Import) -> [&str; 2] {
    files(import).map(|file| file.rsplit_once('/').map_or("", |it| it.0))
}

/// The two children of the last module that holds both files, each with all that is under it.
pub fn siblings(import: &Import) -> [&str; 2] {
    let [from, to] = files(import).map(|it| it.trim_end_matches(".rs").trim_end_matches("/mod"));
    let shared = from.split('/').zip(to.split('/')).take_while(|(a, b)| a == b).count();
    // Where one file is that module itself, the other is its child and no sibling.
    if [from, to].iter().any(|it| it.split('/').count() == shared || it.ends_with("/lib")) {
        return [from; 2];
    }
    [from, to].map(|it| it.match_indices('/').nth(shared).map_or(it, |(end, _)| &it[..end]))
}

/// Describes each set of nodes that all reach one another: a line for the set, and one for each of its edges.
pub fn find_cycles(imports: &BTreeSet<Import>, view: View) -> Vec<String> {
    let mut edges: BTreeMap<&str, BTreeMap<&str, Vec<&Import>>> = BTreeMap::new();
    for import in imports {
        let [from, to] = view(import);
        if from != to {
            edges.entry(from).or_default().entry(to).or_default().push(import);
        }
    }
    let reachable_from = |start| {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(node) = pending.pop() {
            let next = edges.get(node).into_iter().flat_map(|it| it.keys().copied());
            pending.extend(next.filter(|&it| reached.insert(it)));
        }
        reached
    };
    let reach: BTreeMap<&str, _> = edges.keys().map(|&it| (it, reachable_from(it))).collect();
    let reaches = |from: &str, to: &str| reach.get(from).is_some_and(|it| it.contains(to));
    let cycles: BTreeSet<Vec<&str>> = (reach.iter())
        .filter(|(node, _)| reaches(node, node))
        .map(|(node, reached)| reached.iter().copied().filter(|it| reaches(it, node)).collect())
        .collect();

    let describe = |cycle: Vec<&str>| {
        let mut text = cycle.join(", ");
        for from in &cycle {
            for (to, imports) in edges[from].iter().filter(|it| cycle.contains(it.0)) {
                let named = |it: &&Import| {
                    format!("{} in {}", it.name, it.from.trim_start_matches(&format!("{from}/")))
                };
                let some: Vec<String> = imports.iter().take(4).map(named).collect();
                text += &format!("\n    {from} -> {to} ({}): {}", imports.len(), some.join(", "));
            }
        }
        text
    };
    cycles.into_iter().map(describe).collect()
}
