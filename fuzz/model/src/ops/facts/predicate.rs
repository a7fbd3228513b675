// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The facts of predicates and expressions.

use super::{Role, Syntax, traits};
use crate::eval::predicate::tokens;
use crate::ops::prelude::*;

fn shape(node: &Predicate) -> Syntax {
    use Predicate::*;
    match node {
        And(..) => Syntax::And,
        Or(..) => Syntax::Or,
        Not(_) | Ne(..) => Syntax::Not,
        IsTrue(_) => Syntax::IsTrue,
        IsFalse(_) => Syntax::IsFalse,
        IsUnknown(_) => Syntax::IsUnknown,
        Always(_) => Syntax::Constant,
        Eq(..) | Of(..) => Syntax::Equality,
        In(..) => Syntax::In,
        IsNull(_) => Syntax::IsNull,
        IsDistinct(..) => Syntax::IsDistinct,
        Flag(_) => Syntax::Flag,
        Intersects(..) => Syntax::Intersects,
        Chain(..) => Syntax::Chain,
        Bare(_) => Syntax::BareLiteral,
        Columns(..) => Syntax::AgainstColumn,
        Contains(..) => Syntax::Contains,
        StartsWith(..) => Syntax::StartsWith,
        Like(..) => Syntax::Like,
        HasTokens(..) => Syntax::ContainsTokens,
        HasAny(..) | HasAll(..) => Syntax::ArrayHas,
        Lt(..) | Le(..) | Gt(..) | Ge(..) | Between(..) => Syntax::Range,
    }
}

fn family(call: &Function) -> Syntax {
    use Function::*;
    match call {
        Json(..) => Syntax::JsonGet,
        JsonGet(_) => Syntax::InnerJsonGet,
        JsonExists(_) | JsonExtract(_) | JsonLength(_) | JsonHas(..) => Syntax::JsonPath,
        Plus(_) | Times(_) | Divide(_) | Modulo(_) | Negate => Syntax::Arithmetic,
        Cast(_) => Syntax::Cast,
        Matches(_) => Syntax::Regex,
        ILike(_) => Syntax::Ilike,
        Size | Item(_) => Syntax::ListFunction,
        Abs | IsNan | Year => Syntax::NumberFunction,
        Lower | Upper | Trim | Reverse | Left(_) | Append(_) | Length | EndsWith(_) => {
            Syntax::StringFunction
        }
    }
}

/// The column of each part of the tree that the optimizer sees as an IN list: one that is written
/// so, a float compared with zero, or two equalities that an OR may join.
fn lists(tree: &Predicate) -> Vec<&Name> {
    use Predicate::{Chain, Eq, In, Ne, Of};
    let is_zero = |value: &Value| matches!(value, Value::Float(number) if number.0 == 0.0);
    let (mut lists, mut equalities) = (Vec::new(), Vec::new());
    for node in tree.nodes() {
        match node {
            Eq(column, value) | Ne(column, value) if !is_zero(value) => equalities.push(column),
            In(column, _) | Eq(column, _) | Ne(column, _) | Chain(column, ..) => lists.push(column),
            Of(column, _, test) => lists.extend(self::lists(test).iter().map(|_| column)),
            _ => {}
        }
    }
    let counts = equalities.into_iter().sorted().dedup_with_count();
    lists.extend(counts.flat_map(|(count, column)| std::iter::repeat_n(column, count / 2)));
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

impl StepFacts {
    pub(crate) fn predicate(&mut self, role: Role, tree: &Predicate) {
        self.note(Fact::Has(role), true);
        self.nodes(role, tree, None);
        for column in lists(tree).into_iter().duplicates_by(|name| &name.0) {
            self.on(column, [Fact::Uses(role, Syntax::TwoLists)]);
        }
    }

    /// Inside `Of`, facts go to the `subject`, the column that the functions take.
    fn nodes(&mut self, role: Role, tree: &Predicate, subject: Option<&Name>) {
        use Syntax::{ArrayHas, Contains, ContainsTokens, StartsWith};
        let uses = |syntax| Fact::Uses(role, syntax);
        for node in tree.nodes() {
            let shape = shape(node);
            let Some((column, literals)) = node.leaf() else {
                self.note(Fact::Uses(role, shape), true);
                if let Some(column) = joined_lists(node) {
                    self.on(subject.unwrap_or(column), [uses(Syntax::JoinsLists)]);
                }
                continue;
            };
            let column = subject.unwrap_or(column);
            self.note(Fact::Uses(role, Syntax::Not), shape == Syntax::Not);
            self.tested(role, column);
            // Any test will do where the shrinker could make it an equality.
            let is_plain = matches!(shape, Syntax::Equality | Syntax::Not);
            self.on_if(column, uses(shape), !is_plain);
            self.on(column, traits(Fact::Literal, literals));
            let is_call = matches!(
                shape,
                Contains | StartsWith | ContainsTokens | ArrayHas | Syntax::Intersects
            ) || matches!(node, Predicate::Of(..));
            let is_condition = !matches!(role, Role::Filter | Role::Test);
            self.on_if(column, uses(Syntax::Function), is_call && is_condition);
            match node {
                Predicate::Columns(_, _, other) => self.tested(role, subject.unwrap_or(other)),
                Predicate::Like(_, Value::Text(pattern)) => {
                    self.on_if(column, Fact::PatternWithEscape, pattern.contains('\\'));
                }
                Predicate::HasTokens(_, Value::Text(words)) => {
                    self.on_if(column, Fact::NoToken, tokens(words).next().is_none());
                }
                Predicate::Of(_, calls, test) => {
                    self.calls(role, column, calls);
                    self.nodes(role, test, Some(column));
                }
                _ => {}
            }
        }
    }

    fn tested(&mut self, role: Role, column: &Name) {
        self.on(column, [Fact::In(role)]);
        self.on_if(column, Fact::Uses(role, Syntax::Nested), column.is_nested());
    }

    /// The facts of a filter, and what its tests have to do with the table's indices and cells.
    pub(crate) fn filter(&mut self, filter: &Predicate, table: &Table) {
        self.predicate(Role::Filter, filter);
        let has_nul = |cell: &Value| matches!(cell, Value::Text(text) if text.contains('\0'));
        for node in filter.nodes() {
            match node {
                Predicate::Of(column, calls, _) => {
                    let differs = |index: &Index| match (&index.json, calls.first()) {
                        (Some((path, ty)), Some(Function::Json(key, own))) => {
                            key == path && own != ty
                        }
                        _ => false,
                    };
                    let differs = table.indices_on(column).any(differs);
                    self.on_if(column, Fact::AccessorOfAnotherType, differs);
                }
                Predicate::Contains(column, Value::Text(part)) => {
                    let meets = part.contains('\0')
                        || (part.contains(' ') && table.cells(column).any(has_nul));
                    self.on_if(column, Fact::NulMayMeetSpace, meets);
                }
                _ => {}
            }
        }
    }

    pub(crate) fn calls(&mut self, role: Role, column: &Name, calls: &[Function]) {
        let uses = |call| Fact::Uses(role, family(call));
        self.on(column, calls.iter().map(uses));
        let paths = calls.iter().filter_map(Function::path);
        let forms = paths.flat_map(|path| path.forms());
        self.on(column, forms.map(|form| Fact::JsonPath(form.to_owned())));
    }

    pub(crate) fn expr(&mut self, expr: &Expr) {
        if let Expr::Test(test) = expr {
            self.predicate(Role::Test, test);
        }
        for column in expr.columns() {
            self.on(column, [Fact::ReadByExpression]);
        }
    }
}
