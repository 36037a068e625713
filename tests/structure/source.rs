//! Parses a crate, and follows each path in it to the file that defines the item.

use std::collections::{BTreeMap, BTreeSet};

use syn::{
    Attribute, FnArg, Item, Pat, Type, UseTree, Visibility,
    buffer::{Cursor, TokenBuffer},
    visit::{self, Visit},
};

/// The segments of a path. A module is known by its path from the crate's root.
type Path = Vec<String>;

/// The file `from` uses the item `name`, which the file `to` defines.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    pub from: String,
    pub to: String,
    pub name: String,
}

#[derive(Default)]
struct Module {
    file: String,
    items: BTreeSet<String>,
    /// Each name that a `use` binds, with its path. A glob's name is `*`.
    aliases: Vec<(String, Path)>,
    /// The paths in its code and in its private `use`s.
    mentions: BTreeSet<Path>,
    /// Variables and fields, which a lone name means rather than an item that a glob brings in.
    locals: BTreeSet<String>,
}

enum Definition<'a> {
    Module(Path),
    Item { file: &'a str, name: &'a str },
}

/// A crate without its code under `#[cfg(test)]`.
#[derive(Default)]
pub struct Source {
    modules: BTreeMap<Path, Module>,
    /// The file and name of each function that has a tuple for a parameter.
    pub tuple_parameters: BTreeSet<String>,
}

impl Source {
    /// Parses `lib.rs` in the folder `root`, and the modules under it. `read` gives the text of a file.
    pub fn parse(root: &str, read: &dyn Fn(&str) -> Option<String>) -> Self {
        let mut parser = Parser { root, read, source: Self::default(), module: Vec::new() };
        parser.parse_file(&[format!("{root}/lib.rs")]);
        parser.source
    }

    pub fn imports(&self) -> BTreeSet<Import> {
        let mut imports = BTreeSet::new();
        for (scope, module) in &self.modules {
            let is_local = |path: &Path| path.len() == 1 && module.locals.contains(&path[0]);
            for path in module.mentions.iter().filter(|it| !is_local(it)) {
                for definition in self.resolve(scope, path, &mut Vec::new()) {
                    if let Definition::Item { file, name } = definition
                        && file != module.file
                    {
                        imports.insert(Import {
                            from: module.file.clone(),
                            to: file.into(),
                            name: name.into(),
                        });
                    }
                }
            }
        }
        imports
    }

    /// What `path` means in the module `scope`: nothing if it is in another crate, and two things where a
    /// function has the name of a module. `pending` holds the searches under way, since globs may form a ring.
    fn resolve(
        &self,
        scope: &Path,
        path: &[String],
        pending: &mut Vec<Path>,
    ) -> Vec<Definition<'_>> {
        let Some((name, rest)) = path.split_first() else {
            return vec![Definition::Module(scope.clone())];
        };
        let found = match name.as_str() {
            "crate" => vec![Definition::Module(Vec::new())],
            "self" => vec![Definition::Module(scope.clone())],
            "super" => vec![Definition::Module(scope[..scope.len() - 1].to_vec())],
            _ => self.look_up(scope, name, pending),
        };
        let inner = found.iter().find_map(|it| match it {
            Definition::Module(inner) if !rest.is_empty() => Some(inner),
            _ => None,
        });
        match inner {
            Some(inner) => self.resolve(inner, rest, pending),
            None => found,
        }
    }

    fn look_up(&self, scope: &Path, name: &str, pending: &mut Vec<Path>) -> Vec<Definition<'_>> {
        let (module, path) = (&self.modules[scope], [&scope[..], &[name.into()]].concat());
        let mut found = Vec::new();
        found.extend(self.modules.contains_key(&path).then(|| Definition::Module(path.clone())));
        found.extend(
            module.items.get(name).map(|name| Definition::Item { file: &module.file, name }),
        );
        if pending.contains(&path) {
            return found;
        }
        pending.push(path);
        for (_, target) in module.aliases.iter().filter(|it| it.0 == name) {
            found.extend(self.resolve(scope, target, pending));
        }
        if found.is_empty() {
            for (_, target) in module.aliases.iter().filter(|it| it.0 == "*") {
                for definition in self.resolve(scope, target, pending) {
                    if let Definition::Module(inner) = definition {
                        found.extend(self.look_up(&inner, name, pending));
                    }
                }
            }
        }
        pending.pop();
        found
    }
}

struct Parser<'a> {
    root: &'a str,
    read: &'a dyn Fn(&str) -> Option<String>,
    source: Source,
    /// The module that is being parsed.
    module: Path,
}

impl Parser<'_> {
    fn current(&mut self) -> &mut Module {
        self.source.modules.entry(self.module.clone()).or_default()
    }

    fn parse_file(&mut self, candidates: &[String]) {
        let found = candidates.iter().find_map(|it| Some((it, (self.read)(it)?)));
        let (file, text) = found.unwrap_or_else(|| panic!("cannot read any of {candidates:?}"));
        self.current().file = file.clone();
        self.visit_file(&syn::parse_file(&text).unwrap_or_else(|error| panic!("{file}: {error}")));
    }

    fn add_use(&mut self, tree: &UseTree, mut path: Path, is_private: bool) {
        let (ident, name) = match tree {
            UseTree::Path(it) => {
                path.push(it.ident.to_string());
                return self.add_use(&it.tree, path, is_private);
            }
            UseTree::Group(it) => {
                return it.items.iter().for_each(|it| self.add_use(it, path.clone(), is_private));
            }
            UseTree::Glob(_) => return self.current().aliases.push(("*".into(), path)),
            UseTree::Name(it) => (&it.ident, None),
            UseTree::Rename(it) => (&it.ident, Some(it.rename.to_string())),
        };
        path.extend((ident != "self").then(|| ident.to_string()));
        let module = self.current();
        module.mentions.extend(is_private.then(|| path.clone()));
        module.aliases.push((name.unwrap_or_else(|| path[path.len() - 1].clone()), path));
    }

    /// A macro's arguments have no grammar, so every run of names joined by `::` counts as a path.
    fn scan_tokens(&mut self, mut cursor: Cursor) {
        let mut path = Vec::new();
        while let Some((token, next)) = cursor.token_tree() {
            if let Some((inside, ..)) = cursor.any_group() {
                self.scan_tokens(inside);
            }
            path.extend(cursor.ident().map(|it| it.0.to_string()));
            cursor = match after(next, ':').and_then(|it| after(it, ':')) {
                Some(after_colons) => after_colons,
                None => {
                    let path = std::mem::take(&mut path);
                    self.current().mentions.extend((!path.is_empty()).then_some(path));
                    let member = next.ident().filter(|_| token.to_string() == ".");
                    member.map_or(next, |it| it.1)
                }
            };
        }
    }
}

impl Visit<'_> for Parser<'_> {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, name) = match item {
            Item::Const(it) => (&it.attrs, Some(&it.ident)),
            Item::Enum(it) => (&it.attrs, Some(&it.ident)),
            Item::Fn(it) => (&it.attrs, Some(&it.sig.ident)),
            Item::Macro(it) => (&it.attrs, it.ident.as_ref()),
            Item::Static(it) => (&it.attrs, Some(&it.ident)),
            Item::Struct(it) => (&it.attrs, Some(&it.ident)),
            Item::Trait(it) => (&it.attrs, Some(&it.ident)),
            Item::Type(it) => (&it.attrs, Some(&it.ident)),
            Item::Impl(it) => (&it.attrs, None),
            Item::Mod(it) => (&it.attrs, None),
            Item::Use(it) => (&it.attrs, None),
            _ => return,
        };
        if !is_test_only(attributes) {
            self.current().items.extend(name.map(ToString::to_string));
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        if !is_test_only(&function.attrs) {
            visit::visit_impl_item_fn(self, function);
        }
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let file = self.current().file.clone();
        self.module.push(item.ident.to_string());
        if item.content.is_some() {
            self.current().file = file;
            visit::visit_item_mod(self, item);
        } else {
            let stem = format!("{}/{}", self.root, self.module.join("/"));
            self.parse_file(&[format!("{stem}.rs"), format!("{stem}/mod.rs")]);
        }
        self.module.pop();
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&item.tree, Vec::new(), matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.current()
            .mentions
            .insert(path.segments.iter().map(|it| it.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan_tokens(TokenBuffer::new2(call.tokens.clone()).begin());
    }

    /// Bevy's `#[require(..)]` and `#[component(..)]` name items.
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if let Ok(list) = attribute.meta.require_list()
            && ["require", "component"].iter().any(|it| list.path.is_ident(it))
        {
            self.scan_tokens(TokenBuffer::new2(list.tokens.clone()).begin());
        }
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = pattern.ident.to_string();
        match name.starts_with(char::is_uppercase) {
            true => self.current().mentions.insert(vec![name]),
            false => self.current().locals.insert(name),
        };
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_signature(&mut self, signature: &syn::Signature) {
        let is_tuple = |input: &FnArg| match input {
            FnArg::Typed(it) => is_tuple_pattern(&it.pat) || is_tuple_type(&it.ty),
            FnArg::Receiver(_) => false,
        };
        if signature.inputs.iter().any(is_tuple) {
            let function = format!("{}: {}", self.current().file, signature.ident);
            self.source.tuple_parameters.insert(function);
        }
        visit::visit_signature(self, signature);
    }
}

fn after(cursor: Cursor, punctuation: char) -> Option<Cursor> {
    cursor.punct().filter(|it| it.0.as_char() == punctuation).map(|it| it.1)
}

fn is_test_only(attributes: &[Attribute]) -> bool {
    let lists = attributes.iter().filter_map(|it| it.meta.require_list().ok());
    let mut conditions = lists.filter(|it| it.path.is_ident("cfg")).map(|it| it.tokens.to_string());
    conditions.any(|it| it == "test" || it.replace(' ', "").starts_with("all(test,"))
}

fn is_tuple_pattern(pattern: &Pat) -> bool {
    match pattern {
        Pat::Reference(it) => is_tuple_pattern(&it.pat),
        _ => matches!(pattern, Pat::Tuple(_)),
    }
}

fn is_tuple_type(kind: &Type) -> bool {
    match kind {
        Type::Reference(it) => is_tuple_type(&it.elem),
        _ => matches!(kind, Type::Tuple(_)),
    }
}
