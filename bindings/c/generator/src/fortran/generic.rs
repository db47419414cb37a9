//! The module's generic routines, which have the names and the arguments of the C11 generics.

use super::procedure::{Argument, Element, Procedure, Returned, call, elements};
use crate::table::{Declarator, Routine, Table};

/// What a routine's data may be.
#[derive(Clone, Copy, PartialEq)]
enum Data {
    /// Array sections of any type.
    Sections,
    /// Contiguous arrays of any type, which C's `mem` routine moves.
    Bytes,
    /// Contiguous arrays of one of `TYPES`.
    Arrays,
    /// A variable of one of `TYPES`.
    Scalar,
    /// The routine has no element type.
    Untyped,
}

/// The routines, without their `shmem_`. Fortran ignores case, so the constants hide `signal_add` and `signal_set`.
const FAMILIES: [(Data, &str); 5] = [
    (Data::Sections, "put get put_nbi get_nbi"),
    (Data::Bytes, "put_signal put_signal_nbi broadcast collect fcollect alltoall"),
    (
        Data::Arrays,
        "and_reduce or_reduce xor_reduce max_reduce min_reduce sum_reduce prod_reduce sum_inscan sum_exscan",
    ),
    (
        Data::Scalar,
        "p g wait_until test atomic_fetch atomic_set atomic_swap atomic_compare_swap atomic_fetch_inc atomic_inc \
         atomic_fetch_add atomic_add atomic_fetch_and atomic_and atomic_fetch_or atomic_or atomic_fetch_xor \
         atomic_xor",
    ),
    (
        Data::Untyped,
        "malloc calloc align realloc free signal_fetch signal_wait_until team_my_pe \
         team_n_pes team_translate_pe team_split_strided team_split_2d team_sync team_destroy",
    ),
];

const TYPES: [[&str; 3]; 8] = [
    ["int1", "integer(1)", "int8"],
    ["int2", "integer(2)", "int16"],
    ["int4", "integer(4)", "int32"],
    ["int8", "integer(8)", "int64"],
    ["real4", "real(4)", "float"],
    ["real8", "real(8)", "double"],
    ["comp4", "complex(4)", "complexf"],
    ["comp8", "complex(8)", "complexd"],
];

/// One specific procedure of a generic name.
struct Specific<'t> {
    name: String,
    data: Data,
    routine: &'t Routine,
    element: Option<Element<'t>>,
    /// The kinds of the counts and of the integer values, if it has any. Both 4 and 8 are offered, so that a default
    /// integer always fits.
    count_kind: Option<usize>,
    value_kind: Option<usize>,
}

/// The specific procedures, with those of one generic name next to each other.
pub(super) fn procedures(table: &Table) -> Vec<Procedure> {
    let families = FAMILIES.iter().flat_map(|&(data, names)| names.split(' ').map(move |name| (data, name)));
    families.flat_map(|(data, name)| specifics(table, data, name)).map(Specific::procedure).collect()
}

fn specifics<'t>(table: &'t Table, data: Data, operation: &str) -> Vec<Specific<'t>> {
    let name = format!("shmem_{operation}");
    let routine = match data {
        Data::Untyped => table.routine(&name),
        _ => table.routine(&format!("shmem_NAME_{operation}")),
    };
    let elements = match data {
        Data::Arrays | Data::Scalar => elements(table, routine, &TYPES).into_iter().map(Some).collect(),
        _ => vec![None],
    };
    let kinds = |varies: bool| if varies { vec![Some(4), Some(8)] } else { vec![None] };
    let takes = |c_type: &str| routine.parameters.iter().any(|parameter| parameter.c_type == c_type);
    let mut all = Vec::new();
    for element in elements {
        let is_integer = element.is_some_and(|element| ["int4", "int8"].contains(&element.name));
        for count_kind in kinds(takes("size_t")) {
            for value_kind in kinds(takes("uint64_t") || (takes("TYPE") && is_integer)) {
                all.push(Specific { name: name.clone(), data, routine, element, count_kind, value_kind });
            }
        }
    }
    all
}

impl Specific<'_> {
    fn procedure(self) -> Procedure {
        let mut arguments =
            Vec::from_iter(self.routine.parameters.iter().map(|parameter| self.argument(parameter)));
        let call = self.call(&arguments);
        arguments.retain(|argument| !argument.fortran.is_empty());
        let is_query = ["_pe", "_pes"].iter().any(|ending| self.name.ends_with(ending));
        let (returned, call) = match (self.routine.function.c_type.as_str(), self.element) {
            ("TYPE", Some(element)) => (Returned::new(element.fortran, &element.c.c), call),
            ("uint64_t", _) => (Returned::new("integer(8)", "uint64_t"), call),
            ("void *", _) => (Returned::new("type(c_ptr)", "void *"), call),
            ("int", _) if self.name == "shmem_test" => (Returned::new("logical(c_bool)", "bool"), call),
            ("int", _) if is_query => (Returned::new("integer", "default_result_t"), call),
            ("int", _) => (None, format!("require_success({:?}, {call})", self.name)),
            _ => (None, call),
        };
        let parts = [
            self.element.map(|element| format!("_{}", element.name)),
            self.count_kind.map(|kind| format!("_count{kind}")),
            self.value_kind.map(|kind| format!("_value{kind}")),
        ];
        Procedure {
            name: self.name,
            variant: Some(parts.into_iter().flatten().collect()),
            returned,
            arguments,
            call,
        }
    }

    fn call(&self, arguments: &[Argument]) -> String {
        let operation = self.name.trim_start_matches("shmem_");
        match (self.data, self.element) {
            (Data::Sections, _) => {
                let leading = [format!("{:?}", self.name), operation.to_uppercase()];
                call("shmem_fortran_transfer_sections", &[&leading[0], &leading[1]], arguments)
            }
            (Data::Bytes, _) => {
                let (verb, rest) = operation.split_at(operation.find('_').unwrap_or(operation.len()));
                call(&format!("shmem_{verb}mem{rest}"), &[], arguments)
            }
            (_, Some(element)) => call(&format!("shmem_{}_{operation}", element.c.name), &[], arguments),
            (_, None) => call(&self.name, &[], arguments),
        }
    }

    /// An argument with no declaration exists only in C.
    fn argument(&self, parameter: &Declarator) -> Argument {
        let (routine, name) = (&self.name, parameter.name.as_str());
        let integer =
            |kind| Argument::value(name, &format!("integer({kind})"), &format!("int{}_t", 8 * kind));
        match (parameter.c_type.as_str(), self.element, self.value_kind) {
            ("TYPE *" | "const TYPE *", ..) => self.buffer(parameter),
            ("TYPE", Some(element), Some(kind)) => integer(kind).checked(routine, &element.c.c),
            ("TYPE", Some(element), None) => Argument::value(name, element.fortran, &element.c.c),
            ("uint64_t", _, Some(kind)) => integer(kind),
            ("size_t", ..) => {
                let mut count =
                    integer(self.count_kind.expect("a count has a kind")).checked(routine, "size_t");
                if self.data == Data::Bytes {
                    let element_bytes = format!("shmem_fortran_element_bytes({routine:?}, dest, source)");
                    count.passed = format!("in_bytes({routine:?}, {}, {element_bytes})", count.passed);
                }
                count
            }
            ("int", ..) => Argument::default_integer(routine, parameter),
            ("uint64_t *" | "const uint64_t *", ..) => {
                Argument::new(name, "integer(8), target", "uint64_t *", name)
            }
            ("void *", ..) => Argument::new(name, "type(c_ptr), value", "void *", name),
            ("shmem_team_t", ..) => Argument::value(name, "type(shmem_team_t)", "shmem_team_t"),
            ("shmem_team_t *", ..) => {
                Argument::new(name, "type(shmem_team_t), intent(out)", "shmem_team_t *", name)
            }
            // A team's configuration only concerns contexts, which Fortran does not have.
            ("const shmem_team_config_t *" | "long", ..) => Argument::new(name, "", "", "0"),
            (c_type, ..) => panic!("{routine}: Fortran has no form of {c_type}"),
        }
    }

    fn buffer(&self, parameter: &Declarator) -> Argument {
        let (routine, name) = (&self.name, parameter.name.as_str());
        // The source of a non-blocking call must be a variable, since a temporary would not outlive the call.
        let is_input = parameter.c_type.starts_with("const") && !routine.ends_with("_nbi");
        let attributes = if is_input { "intent(in), target" } else { "intent(inout), target" };
        if let (Data::Scalar, Some(element)) = (self.data, self.element) {
            let c_type = format!("{} *", element.c.c);
            return Argument::new(name, &format!("{}, {attributes}", element.fortran), &c_type, name);
        }
        let passed = match self.routine.parameters.iter().find(|parameter| parameter.c_type == "size_t") {
            Some(count) if self.data != Data::Sections => {
                let count = match (routine.as_str(), name) {
                    ("shmem_fcollect", "dest") | ("shmem_alltoall", _) => {
                        format!("for_all_members(*team, *{})", count.name)
                    }
                    _ => format!("*{}", count.name),
                };
                format!("shmem_fortran_contiguous({routine:?}, {name:?}, {name}, {count})")
            }
            _ => name.into(),
        };
        let fortran = self.element.map_or("type(*)", |element| element.fortran);
        Argument::new(
            name,
            &format!("{fortran}, dimension(..), {attributes}"),
            "const CFI_cdesc_t *",
            &passed,
        )
    }
}
