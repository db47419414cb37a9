//! The one table that chooses algorithms by size, and `TALLY_COLLECTIVES`, which overrides it.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::settings;

macro_rules! table {
    ($($field:ident: $family:literal, $small:literal below $limit:expr, else $large:literal;)*) => {
        /// For each family, the size from which its second algorithm takes over from its first.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) struct AlgorithmTable {
            $(pub $field: usize,)*
        }

        impl AlgorithmTable {
            pub const DEFAULT: Self = Self { $($field: $limit,)* };
            const CHOICES: &str = concat!($(" ", $family, "=", $small, "|", $large,)*);

            fn row(&mut self, family: &str) -> Option<(&mut usize, [&'static str; 2])> {
                match family {
                    $($family => Some((&mut self.$field, [$small, $large])),)*
                    _ => None,
                }
            }
        }
    };
}

table! {
    // The size is the number of members in the team.
    nested_below: "layout", "nested" below usize::MAX, else "flat";
    size_matrix_below: "alltoallv-sizes", "matrix" below 33, else "bruck";
    // The size is the number of members on the node.
    exchange_below: "node-sync", "exchange" below 33, else "leader";
    // For the rest, the size is in bytes. "posted" means that the data travels in the members' slots.
    slot_reduce_below: "node-reduce", "posted" below 1025, else "shares";
    slot_broadcast_below: "node-broadcast", "posted" below 1025, else "shares";
    doubling_below: "reduce", "doubling" below 32 << 10, else "halving";
    tree_below: "broadcast", "tree" below 1 << 20, else "pipeline";
    bruck_below: "alltoall", "bruck" below 257, else "pairwise";
    slot_alltoallv_below: "node-alltoallv", "posted" below 513, else "direct";
    eager_below: "alltoallv", "eager" below (64 << 10) + 1, else "direct";
}

impl AlgorithmTable {
    /// Applies rules such as `layout=flat,reduce=doubling:4k`.
    pub fn with_rules(rules: &str) -> Result<Self> {
        let mut table = Self::DEFAULT;
        for rule in rules.split([',', ';']).map(str::trim).filter(|rule| !rule.is_empty()) {
            table.apply(&rule.to_ascii_lowercase()).ok_or_else(|| {
                Error::new(
                    ErrorKind::Setting,
                    format_args!(
                        "TALLY_COLLECTIVES={rules:?} is malformed at {rule:?}; give comma-separated rules from{}, \
                         where the first of a pair may end in :SIZE, the largest size that it serves",
                        Self::CHOICES
                    ),
                )
            })?;
        }
        Ok(table)
    }

    fn apply(&mut self, rule: &str) -> Option<()> {
        let (family, choice) = rule.split_once('=')?;
        let (limit, [small, large]) = self.row(family.trim())?;
        *limit = match choice.split_once(':') {
            Some((name, size)) if name.trim() == small => settings::parse_size(size.trim()).ok()? + 1,
            None if choice.trim() == small => usize::MAX,
            None if choice.trim() == large => 0,
            _ => return None,
        };
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_force_an_algorithm_or_move_its_limit() {
        let table =
            AlgorithmTable::with_rules(" Layout = FLAT, reduce=doubling:4k; broadcast=tree,").unwrap();
        let expected = AlgorithmTable {
            nested_below: 0,
            doubling_below: 4097,
            tree_below: usize::MAX,
            ..AlgorithmTable::DEFAULT
        };
        assert_eq!(table, expected);
    }

    #[test]
    fn a_malformed_rule_is_named_with_the_choices() {
        for rule in ["ring", "reduce=ring", "gather=tree", "reduce=halving:4k", "reduce=doubling:lots"] {
            let message = AlgorithmTable::with_rules(&format!("layout=flat,{rule}")).unwrap_err().to_string();
            assert!(message.contains(&format!("at {rule:?}")), "{message}");
            assert!(message.contains("reduce=doubling|halving"), "{message}");
        }
    }
}
