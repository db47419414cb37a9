//! Which files of a crate use items that other files define.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, UseTree, Visibility};

type ModulePath = Vec<String>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    /// The path of each name that a `use` brings in, and of each module whose names it brings in all.
    imports: BTreeMap<String, ModulePath>,
    globs: Vec<ModulePath>,
    definitions: BTreeSet<String>,
    /// The paths in its code and in its private imports. A re-export alone is no use.
    uses: Vec<ModulePath>,
}

pub struct Crate(BTreeMap<ModulePath, Module>);

fn flatten(tree: &UseTree, mut path: ModulePath, found: &mut Vec<(String, ModulePath)>) {
    let (name, alias) = match tree {
        UseTree::Path(step) => {
            path.push(step.ident.to_string());
            return flatten(&step.tree, path, found);
        }
        UseTree::Group(group) => {
            return group.items.iter().for_each(|item| flatten(item, path.clone(), found));
        }
        UseTree::Glob(_) => return found.push(("*".to_owned(), path)),
        UseTree::Name(leaf) => (leaf.ident.to_string(), None),
        UseTree::Rename(leaf) => (leaf.ident.to_string(), Some(leaf.rename.to_string())),
    };
    path.extend((name != "self").then_some(name));
    found.push((alias.unwrap_or_else(|| path.last().unwrap().clone()), path));
}

/// Collects each run of names that `::` joins, in macros too. A name after a dot is a field or a method.
fn collect_paths(tokens: TokenStream, found: &mut Vec<ModulePath>) {
    let mut punctuation = String::new();
    for token in tokens {
        match &token {
            TokenTree::Punct(mark) => {
                punctuation.push(mark.as_char());
                continue;
            }
            TokenTree::Ident(name) if punctuation == "::" => found.last_mut().unwrap().push(name.to_string()),
            TokenTree::Ident(_) if [".", "?.", ">::"].contains(&punctuation.as_str()) => {
                found.push(vec!["_".to_owned()])
            }
            TokenTree::Ident(name) => found.push(vec![name.to_string()]),
            TokenTree::Group(group) => {
                collect_paths(group.stream(), found);
                found.push(Vec::new());
            }
            TokenTree::Literal(_) => {}
        }
        punctuation.clear();
    }
}

fn defined_name(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => item.ident.as_ref()?,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

impl Crate {
    pub fn read(source: &Path) -> Self {
        let mut modules = Self(BTreeMap::new());
        modules.read_file(source, source.join("lib.rs"), Vec::new());
        modules
    }

    fn read_file(&mut self, source: &Path, file: PathBuf, path: ModulePath) {
        let items = syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap().items;
        self.read_items(source, file, path, &items);
    }

    fn read_items(&mut self, source: &Path, file: PathBuf, path: ModulePath, items: &[Item]) {
        let mut module = Module { file: file.strip_prefix(source).unwrap().to_owned(), ..Module::default() };
        for item in items {
            match item {
                Item::Mod(child) if child.ident == "tests" => {}
                Item::Mod(child) => {
                    let path = [path.clone(), vec![child.ident.to_string()]].concat();
                    let stem = source.join(path.join("/"));
                    match &child.content {
                        Some((_, items)) => self.read_items(source, file.clone(), path, items),
                        None if stem.join("mod.rs").exists() => {
                            self.read_file(source, stem.join("mod.rs"), path)
                        }
                        None => self.read_file(source, stem.with_extension("rs"), path),
                    }
                }
                Item::Use(import) => {
                    let mut names = Vec::new();
                    flatten(&import.tree, Vec::new(), &mut names);
                    for (name, target) in names {
                        module
                            .uses
                            .extend(matches!(import.vis, Visibility::Inherited).then(|| target.clone()));
                        if name == "*" {
                            module.globs.push(target)
                        } else {
                            _ = module.imports.insert(name, target)
                        }
                    }
                }
                _ => {
                    module.definitions.extend(defined_name(item));
                    module.uses.push(Vec::new());
                    collect_paths(item.to_token_stream(), &mut module.uses);
                }
            }
        }
        self.0.insert(path, module);
    }

    /// The module that defines the item which `path` names when it is written in the module `from`.
    fn definer(&self, from: &[String], path: &[String], depth: usize) -> Option<&Module> {
        let (module, (name, rest)) = (self.0.get(from).filter(|_| depth < 8)?, path.split_first()?);
        let follow = |from: &[String], path: &[String]| self.definer(from, path, depth + 1);
        let child = [from, &path[..1]].concat();
        match name.as_str() {
            "crate" => follow(&[], rest),
            "self" => follow(from, rest),
            "super" => follow(&from[..from.len() - 1], rest),
            _ if !rest.is_empty() && self.0.contains_key(&child) => follow(&child, rest),
            _ if module.definitions.contains(name) => Some(module),
            _ => match module.imports.get(name) {
                Some(target) => follow(from, &[target, rest].concat()),
                None => module.globs.iter().find_map(|glob| follow(from, &[glob, path].concat())),
            },
        }
    }

    /// By each pair of a file and another file that it uses, one of the paths that it uses there.
    pub fn imports(&self) -> BTreeMap<(&Path, &Path), String> {
        let mut imports = BTreeMap::new();
        for (from, module) in &self.0 {
            for path in module.uses.iter().collect::<BTreeSet<_>>() {
                if let Some(definer) =
                    self.definer(from, path, 0).filter(|definer| definer.file != module.file)
                {
                    imports.insert((module.file.as_path(), definer.file.as_path()), path.join("::"));
                }
            }
        }
        imports
    }
}
