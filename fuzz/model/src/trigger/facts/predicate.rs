// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of predicates and expressions.

use itertools::Itertools;

use super::{Summary, traits};
use crate::expr::Expr;
use crate::predicate::{Function, Predicate, tokens};
use crate::table::Table;
use crate::types::Name;
use crate::value::Value;

fn shape(node: &Predicate) -> &'static str {
    use Predicate::*;
    match node {
        And(..) => "AND",
        Or(..) => "OR",
        Not(_) | Ne(..) => "NOT",
        IsTrue(_) => "IS TRUE",
        IsFalse(_) => "IS FALSE",
        IsUnknown(_) => "IS UNKNOWN",
        Always(_) => "constant",
        Eq(..) | Of(..) => "=",
        In(..) => "IN",
        IsNull(_) => "IS NULL",
        IsDistinct(..) => "IS DISTINCT",
        Flag(_) => "flag",
        Columns(..) => "against a column",
        Contains(..) => "contains",
        StartsWith(..) => "starts_with",
        Like(..) => "LIKE",
        HasTokens(..) => "contains_tokens",
        HasAny(..) | HasAll(..) => "array_has",
        Lt(..) | Le(..) | Gt(..) | Ge(..) | Between(..) => "range",
    }
}

fn is_call(node: &Predicate) -> bool {
    use Predicate::*;
    matches!(
        node,
        Contains(..) | StartsWith(..) | HasTokens(..) | HasAny(..) | HasAll(..) | Of(..)
    )
}

fn family(call: &Function) -> &'static str {
    use Function::*;
    match call {
        Json(..) => "json_get",
        JsonGet(_) => "inner json_get",
        JsonExists(_) | JsonExtract(_) | JsonLength(_) | JsonHas(..) => "JSON path",
        Plus(_) | Times(_) | Divide(_) | Modulo(_) | Negate => "arithmetic",
        Cast(_) => "cast",
        Matches(_) => "regex",
        ILike(_) => "ILIKE",
        Size | Item(_) => "list function",
        Abs | IsNan | Year => "number function",
        Lower | Upper | Trim | Reverse | Left(_) | Append(_) | Length | EndsWith(_) => {
            "string function"
        }
    }
}

/// The column of each part of the tree that the optimizer sees as an IN list: one that is written
/// so, a float compared with zero, or two equalities that an OR may join.
fn lists(tree: &Predicate) -> Vec<&Name> {
    let is_zero = |value: &Value| matches!(value, Value::Float(it) if it.0 == 0.0);
    let (mut lists, mut equalities) = (Vec::new(), Vec::new());
    for node in tree.nodes() {
        match node {
            Predicate::In(column, _) => lists.push(column),
            Predicate::Eq(column, value) | Predicate::Ne(column, value) if is_zero(value) => {
                lists.push(column)
            }
            Predicate::Eq(column, _) | Predicate::Ne(column, _) => equalities.push(column),
            Predicate::Of(column, _, test) => {
                lists.extend(self::lists(test).iter().map(|_| column))
            }
            _ => {}
        }
    }
    equalities.sort();
    let pairs = equalities.into_iter().dedup_with_count();
    lists.extend(pairs.flat_map(|(count, column)| std::iter::repeat_n(column, count / 2)));
    lists
}

/// The column that both sides of an AND or an OR hold lists of, if they test no other.
fn joined_lists(node: &Predicate) -> Option<&Name> {
    let (Predicate::And(left, right) | Predicate::Or(left, right)) = node else {
        return None;
    };
    let column = node.columns().into_iter().all_equal_value().ok()?;
    (!lists(left).is_empty() && !lists(right).is_empty()).then_some(column)
}

impl Summary {
    pub(super) fn predicate(&mut self, role: &str, tree: &Predicate) {
        self.note(role, true);
        self.nodes(role, tree, None);
        for column in lists(tree).into_iter().duplicates_by(|it| &it.0) {
            self.on(column, [format!("{role} two lists")]);
        }
    }

    /// Inside `Of`, facts go to the `subject`, the column that the functions take.
    fn nodes(&mut self, role: &str, tree: &Predicate, subject: Option<&Name>) {
        for node in tree.nodes() {
            let shape = shape(node);
            let Some((column, literals)) = node.leaf() else {
                self.note(&format!("{role} {shape}"), true);
                if let Some(column) = joined_lists(node) {
                    self.on(subject.unwrap_or(column), [format!("{role} joins lists")]);
                }
                continue;
            };
            let column = subject.unwrap_or(column);
            self.note(&format!("{role} NOT"), shape == "NOT");
            self.tested(role, column);
            // Any test will do where the shrinker could make it an equality.
            self.on(
                column,
                (!["=", "NOT"].contains(&shape)).then(|| format!("{role} {shape}")),
            );
            self.on(column, traits("literal", literals));
            let is_call = role.ends_with("condition") && is_call(node);
            self.on(column, is_call.then(|| format!("{role} function")));
            match node {
                Predicate::Columns(_, _, other) => self.tested(role, subject.unwrap_or(other)),
                Predicate::Like(_, Value::Text(pattern)) if pattern.contains('\\') => {
                    self.on(column, ["pattern with an escape"])
                }
                Predicate::HasTokens(_, Value::Text(words)) if tokens(words).next().is_none() => {
                    self.on(column, ["no token"])
                }
                Predicate::Of(_, calls, test) => {
                    self.calls(role, column, calls);
                    self.nodes(role, test, Some(column));
                }
                _ => {}
            }
        }
    }

    fn tested(&mut self, role: &str, column: &Name) {
        self.on(column, [format!("in {role}")]);
        self.on(column, column.is_nested().then(|| format!("{role} nested")));
    }

    /// What a filter's tests have to do with the table's indices and cells.
    pub(super) fn filter_on(&mut self, filter: &Predicate, table: &Table) {
        let has_nul = |cell: &Value| matches!(cell, Value::Text(text) if text.contains('\0'));
        for node in filter.nodes() {
            match node {
                Predicate::Of(column, calls, _) => {
                    let mut indexed = table.indices_on(column).filter_map(|it| it.json.as_ref());
                    let differs = indexed.any(|(path, ty)| {
                        matches!(calls.first(), Some(Function::Json(key, own)) if key == path && own != ty)
                    });
                    self.on(column, differs.then_some("accessor of another type"));
                }
                Predicate::Contains(column, Value::Text(part)) => {
                    let meets = part.contains('\0')
                        || (part.contains(' ') && table.cells(column).any(has_nul));
                    self.on(column, meets.then_some("NUL may meet a space"));
                }
                _ => {}
            }
        }
    }

    pub(super) fn calls(&mut self, role: &str, column: &Name, calls: &[Function]) {
        let families = calls.iter().map(|it| format!("{role} {}", family(it)));
        self.on(column, families);
        let paths = calls.iter().filter_map(Function::path);
        let forms = paths.flat_map(|it| it.forms());
        self.on(column, forms.map(|it| format!("JSON path {it}")));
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
