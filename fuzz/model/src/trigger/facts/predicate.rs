// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of predicates and expressions.

use super::{Summary, traits};
use crate::expr::Expr;
use crate::predicate::Predicate;

impl Summary {
    pub(super) fn predicate(&mut self, role: &str, tree: &Predicate) {
        self.note(role, true);
        for node in tree.nodes() {
            let shape = match node {
                Predicate::And(..) => "AND",
                Predicate::Or(..) => "OR",
                Predicate::Not(_) | Predicate::Ne(..) => "NOT",
                Predicate::Always(_) => "constant",
                Predicate::Eq(..) => "=",
                Predicate::In(..) => "IN",
                Predicate::IsNull(_) => "IS NULL",
                Predicate::Contains(..) => "contains",
                Predicate::HasAny(..) | Predicate::HasAll(..) => "array_has",
                _ => "range",
            };
            let Some((column, literals)) = node.leaf() else {
                self.note(&format!("{role} {shape}"), true);
                continue;
            };
            self.note(&format!("{role} NOT"), shape == "NOT");
            self.on(column, [format!("in {role}")]);
            // Any test will do where the shrinker could make it an equality.
            self.on(
                column,
                (!["=", "NOT"].contains(&shape)).then(|| format!("{role} {shape}")),
            );
            self.on(column, traits("literal", literals));
        }
    }

    pub(super) fn expr(&mut self, expr: &Expr) {
        if let Expr::Test(test) = expr {
            self.predicate("test", test);
        }
        for column in expr.columns() {
            self.on(column, ["read by an expression"]);
        }
    }
}
