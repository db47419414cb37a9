//! Reads `api.table`, whose first lines describe its format. A malformed row panics.

/// An element type.
pub(crate) struct Type {
    pub name: String,
    pub c: String,
    /// If this type is a typedef, the name of the type behind it. Otherwise its own name.
    pub underlying: String,
    pub rust: String,
    sets: Vec<String>,
}

pub(crate) struct Constant {
    pub comment: Option<String>,
    pub c_type: String,
    pub name: String,
    pub value: String,
}

/// A C type and a name: a parameter, or a function's result and name.
#[derive(Clone)]
pub(crate) struct Declarator {
    pub c_type: String,
    pub name: String,
    /// Whether a pointer to volatile data may be passed, which `c_type` does not say.
    pub takes_volatile: bool,
}

/// One form of a routine, for every type in its set.
#[derive(Clone)]
pub(crate) struct Routine {
    pub comment: Option<String>,
    pub set: Option<String>,
    pub has_context_form: bool,
    pub is_generic: bool,
    pub function: Declarator,
    pub parameters: Vec<Declarator>,
    pub is_variadic: bool,
    pub callee: String,
    pub leading_arguments: Vec<String>,
}

/// The whole C API.
#[derive(Default)]
pub struct Table {
    pub(crate) types: Vec<Type>,
    pub(crate) constants: Vec<Constant>,
    pub(crate) routines: Vec<Routine>,
}

impl Table {
    /// Parses the table.
    pub fn read() -> Self {
        let mut table = Self::default();
        let mut comment = None;
        for line in include_str!("../../api.table").lines().filter(|line| !line.starts_with('#')) {
            if let Some(text) = line.strip_prefix("// ") {
                comment = Some(text.to_owned());
            } else if !line.is_empty() {
                alternatives(line).iter().for_each(|row| table.add(row, comment.take()));
            }
        }
        table
    }

    fn add(&mut self, row: &str, comment: Option<String>) {
        match row.split('|').map(str::trim).collect::<Vec<&str>>()[..] {
            ["type", name, c, underlying, rust, sets] => self.types.push(Type {
                name: name.into(),
                c: c.into(),
                underlying: if underlying.is_empty() { name } else { underlying }.into(),
                rust: rust.into(),
                sets: sets.split(' ').map(String::from).collect(),
            }),
            ["const", c_type, name, value] => self.constants.push(Constant {
                comment,
                c_type: c_type.into(),
                name: name.into(),
                value: value.into(),
            }),
            ["routine", flags, prototype, call] => {
                self.routines.push(Routine::parse(comment, flags, prototype, call));
            }
            _ => panic!("malformed row: {row}"),
        }
    }

    /// The routine with this name, in which `NAME` is not replaced.
    pub(crate) fn routine(&self, name: &str) -> &Routine {
        let found = self.routines.iter().find(|routine| routine.function.name == name);
        found.unwrap_or_else(|| panic!("no routine is named {name}"))
    }

    /// The same, for a name that several sets use.
    pub(crate) fn routine_in(&self, set: &str, name: &str) -> &Routine {
        let mut of_set = self.routines.iter().filter(|routine| routine.set.as_deref() == Some(set));
        let found = of_set.find(|routine| routine.function.name == name);
        found.unwrap_or_else(|| panic!("no routine of {set} is named {name}"))
    }

    pub(crate) fn members(&self, set: &str) -> Vec<&Type> {
        let members: Vec<&Type> =
            self.types.iter().filter(|member| member.sets.iter().any(|name| name == set)).collect();
        assert!(!members.is_empty(), "no type is in the set {set}");
        members
    }
}

impl Routine {
    fn parse(comment: Option<String>, flags: &str, prototype: &str, call: &str) -> Self {
        let flags: Vec<&str> = flags.split_whitespace().collect();
        let (function, parameters) = split_call(prototype);
        let (callee, leading_arguments) = split_call(call);
        let named = parameters.iter().filter(|text| !["void", "..."].contains(text));
        Self {
            comment,
            set: flags.iter().find(|flag| !["ctx", "generic"].contains(flag)).map(|set| set.to_string()),
            has_context_form: flags.contains(&"ctx"),
            is_generic: flags.contains(&"generic"),
            function: Declarator::parse(function),
            parameters: named.map(|text| Declarator::parse(text)).collect(),
            is_variadic: parameters.contains(&"..."),
            callee: callee.into(),
            leading_arguments: leading_arguments.into_iter().map(String::from).collect(),
        }
    }

    pub fn takes_volatile(&self) -> bool {
        self.parameters.iter().any(|parameter| parameter.takes_volatile)
    }

    /// The routine and, if it has one, the form that takes a context.
    pub fn forms(&self) -> Vec<Self> {
        let mut forms = vec![self.clone()];
        if self.has_context_form {
            let mut form = self.clone();
            form.function.name = form.function.name.replacen('_', "_ctx_", 1);
            form.parameters.insert(0, Declarator::parse("shmem_ctx_t ctx"));
            form.has_context_form = false;
            forms.push(form);
        }
        forms
    }
}

impl Declarator {
    fn parse(text: &str) -> Self {
        let (takes_volatile, text) =
            text.strip_prefix("volatile ").map_or((false, text), |rest| (true, rest));
        let (c_type, name) = text.split_at(text.rfind([' ', '*']).expect("a type and a name") + 1);
        Self { c_type: c_type.trim().into(), name: name.into(), takes_volatile }
    }
}

/// Whether a name belongs in `shmemx.h`. Such routines have no `pshmem` name.
pub(crate) fn is_extension(name: &str) -> bool {
    ["shmemx_", "shmemg_"].iter().any(|prefix| name.to_ascii_lowercase().starts_with(prefix))
}

/// Splits `head(a, b)` into the head and the items.
fn split_call(text: &str) -> (&str, Vec<&str>) {
    match text.strip_suffix(')').and_then(|text| text.split_once('(')) {
        Some((head, items)) => (head, items.split(", ").collect()),
        None => (text, Vec::new()),
    }
}

/// The lines that `line` stands for: the nth takes the nth alternative of every `{a,b}` group.
fn alternatives(line: &str) -> Vec<String> {
    let pieces: Vec<&str> = line.split(['{', '}']).collect();
    let count = pieces.get(1).map_or(1, |group| group.split(',').count());
    let choose = |choice: usize, (position, piece): (usize, &&str)| match position % 2 {
        0 => piece.to_string(),
        _ => piece.split(',').nth(choice).expect("groups of equal length").to_string(),
    };
    (0..count).map(|choice| pieces.iter().enumerate().map(|piece| choose(choice, piece)).collect()).collect()
}
