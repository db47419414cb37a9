//! A Fortran procedure, written both as an interface body and as the C function that implements it.

use crate::table::{Declarator, Routine, Table, Type};

/// A Fortran type, and the type of the table that has the same representation.
#[derive(Clone, Copy)]
pub(super) struct Element<'t> {
    /// The type's part of a Fortran name, such as `int4`.
    pub name: &'static str,
    pub fortran: &'static str,
    pub c: &'t Type,
}

/// Those `candidates` that `routine` exists for. Each is a name in Fortran, a declaration and a name in the table.
pub(super) fn elements<'t>(
    table: &'t Table,
    routine: &Routine,
    candidates: &[[&'static str; 3]],
) -> Vec<Element<'t>> {
    let members = table.members(routine.set.as_deref().expect("a typed routine has a set"));
    let element = |&[name, fortran, c_name]: &[&'static str; 3]| {
        Some(Element { name, fortran, c: members.iter().find(|member| member.name == c_name)? })
    };
    candidates.iter().filter_map(element).collect()
}

/// A dummy argument.
pub(super) struct Argument {
    pub name: String,
    /// The type and attributes in Fortran.
    pub fortran: String,
    /// The type of the parameter in C, which is a pointer.
    pub c_type: String,
    /// The C expression that is passed on.
    pub passed: String,
}

/// The declaration of a buffer of any type and rank that is passed by its address.
pub(super) const UNCHECKED: &str = "type(*), dimension(*), target";

impl Argument {
    pub fn new(name: &str, fortran: &str, c_type: &str, passed: &str) -> Self {
        Self { name: name.into(), fortran: fortran.into(), c_type: c_type.into(), passed: passed.into() }
    }

    /// An input that C takes by value, in its own type.
    pub fn value(name: &str, fortran: &str, c_type: &str) -> Self {
        Self::new(name, &format!("{fortran}, intent(in)"), &format!("const {c_type} *"), &format!("*{name}"))
    }

    pub fn default_integer(routine: &str, parameter: &Declarator) -> Self {
        let name = &parameter.name;
        Self::new(name, "integer, intent(in)", "const void *", &format!("load_integer({name})"))
            .checked(routine, &parameter.c_type)
    }

    /// Adds the check that an integer fits the type that C takes.
    pub fn checked(self, routine: &str, c_type: &str) -> Self {
        let check = match c_type {
            "int" | "int32_t" => "as_int",
            "size_t" => "as_count",
            _ => return self,
        };
        Self { passed: format!("{check}(\"{routine}\", \"{}\", {})", self.name, self.passed), ..self }
    }
}

/// The type of a function's result.
pub(super) struct Returned {
    pub fortran: String,
    pub c_type: String,
}

impl Returned {
    pub fn new(fortran: &str, c_type: &str) -> Option<Self> {
        Some(Self { fortran: fortran.into(), c_type: c_type.into() })
    }
}

pub(super) struct Procedure {
    /// The name that programs call.
    pub name: String,
    /// What tells this procedure from the others of a generic name. An external procedure has none.
    pub variant: Option<String>,
    pub returned: Option<Returned>,
    pub arguments: Vec<Argument>,
    /// The C expression that does the work.
    pub call: String,
}

impl Procedure {
    pub fn specific_name(&self) -> String {
        match &self.variant {
            Some(variant) => self.name.replacen("shmem_", "shmem_generic_", 1) + variant,
            None => self.name.clone(),
        }
    }

    pub fn interface(&self) -> String {
        let (prefix, kind) = match &self.returned {
            Some(returned) => (format!("{} ", returned.fortran), "function"),
            None => (String::new(), "subroutine"),
        };
        let names = Vec::from_iter(self.arguments.iter().map(|argument| argument.name.as_str())).join(", ");
        let binding = if self.variant.is_some() { " bind(c)" } else { "" };
        let mut text = format!("  {prefix}{kind} {}({names}){binding}\n", self.specific_name());
        if self.variant.is_some() {
            text += "    import\n";
        }
        for run in self.arguments.chunk_by(|left, right| left.fortran == right.fortran) {
            let names = Vec::from_iter(run.iter().map(|argument| argument.name.as_str())).join(", ");
            if run[0].fortran == UNCHECKED {
                text += &format!("    !GCC$ ATTRIBUTES NO_ARG_CHECK :: {names}\n");
            }
            text += &format!("    {} :: {names}\n", run[0].fortran);
        }
        text + &format!("  end {kind}\n")
    }

    pub fn definition(&self) -> String {
        let symbol = self.specific_name() + if self.variant.is_some() { "" } else { "_" };
        let parameters = self.arguments.iter().map(|argument| argument.c_type.clone() + &argument.name);
        let parameters =
            if self.arguments.is_empty() { "void".into() } else { Vec::from_iter(parameters).join(", ") };
        let (c_type, keyword) =
            self.returned.as_ref().map_or(("void", ""), |returned| (&returned.c_type, "return "));
        format!("\nEXPORT {c_type} {symbol}({parameters}) {{\n    {keyword}{};\n}}\n", self.call)
    }
}

/// A C call with some `leading` arguments, and then the procedure's.
pub(super) fn call(function: &str, leading: &[&str], arguments: &[Argument]) -> String {
    let passed = arguments.iter().map(|argument| argument.passed.as_str());
    format!("{function}({})", Vec::from_iter(leading.iter().copied().chain(passed)).join(", "))
}
