// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Finds the places in a file where a small bug fits.
//!
//! Every change keeps the types and the line numbers as they are, so the copy compiles whenever
//! Lance does.

use std::ops::{Range, RangeInclusive};

use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, BinOp, Block, Expr, Ident, Item, Lit, Signature, Stmt};

/// Stands for the bug's number in [`Site::before`].
pub const NUMBER: &str = "NUMBER";

/// Calls that change their receiver, and that one can forget.
const MUTATORS: &str = "append clear dedup extend extend_from_slice insert push push_back remove \
    retain reverse sort sort_by sort_by_key sort_unstable sort_unstable_by_key truncate";
/// Calls that are safe to make twice.
const GETTERS: &str = "len num_rows start end";
/// Functions whose results no user relies on for data.
const COSMETIC: &str = "fmt fmt_as deep_size_of_children";

#[derive(Debug, Clone)]
pub struct Site {
    pub bytes: Range<usize>,
    pub before: String,
    pub after: String,
    pub change: &'static str,
    pub line: usize,
    pub function: String,
    pub function_lines: RangeInclusive<usize>,
}

pub fn find(source: &str, file: &syn::File) -> Vec<Site> {
    let mut finder = Finder {
        source,
        function: None,
        sites: Vec::new(),
    };
    finder.visit_file(file);
    finder.sites
}

/// Tests, and code for a feature or a processor, may not be in the build.
pub fn is_conditional(attributes: &[Attribute]) -> bool {
    let mut paths = attributes.iter().map(Attribute::path);
    paths.any(|path| path.is_ident("cfg") || path.is_ident("test"))
}

fn is_among(names: &str, name: &Ident) -> bool {
    names.split_whitespace().any(|listed| name == listed)
}

fn is_pure(expr: &Expr) -> bool {
    match expr {
        Expr::Path(_) | Expr::Lit(_) => true,
        Expr::Field(field) => is_pure(&field.base),
        Expr::Paren(inner) => is_pure(&inner.expr),
        Expr::Unary(unary) => is_pure(&unary.expr),
        Expr::Cast(cast) => is_pure(&cast.expr),
        Expr::Index(index) => is_pure(&index.expr) && is_pure(&index.index),
        Expr::Binary(sum) if matches!(sum.op, BinOp::Add(_) | BinOp::Sub(_)) => {
            is_pure(&sum.left) && is_pure(&sum.right)
        }
        Expr::MethodCall(call) => is_among(GETTERS, &call.method) && is_pure(&call.receiver),
        _ => false,
    }
}

/// A condition with `let` cannot be an argument.
fn binds(expr: &Expr) -> bool {
    match expr {
        Expr::Let(_) => true,
        Expr::Binary(binary) => binds(&binary.left) || binds(&binary.right),
        _ => false,
    }
}

struct Finder<'a> {
    source: &'a str,
    function: Option<(String, RangeInclusive<usize>)>,
    sites: Vec<Site>,
}

impl Finder<'_> {
    fn text(&self, node: &impl Spanned) -> &str {
        &self.source[node.span().byte_range()]
    }

    fn add(&mut self, node: &impl Spanned, change: &'static str, before: &str, after: &str) {
        let Some((function, function_lines)) = self.function.clone() else {
            return;
        };
        self.sites.push(Site {
            bytes: node.span().byte_range(),
            before: before.to_owned(),
            after: after.to_owned(),
            change,
            line: node.span().start().line,
            function,
            function_lines,
        });
    }

    fn add_test(&mut self, node: &impl Spanned, change: &'static str, wrong: &str) {
        let before = format!("::planted::test({NUMBER}, ");
        self.add(node, change, &before, &format!(", {wrong})"));
    }

    fn add_pick(&mut self, literal: &Expr, change: &'static str, wrong: &str) {
        let before = format!("::planted::pick({NUMBER}, ");
        self.add(literal, change, &before, &format!(", {wrong})"));
    }

    fn function(&mut self, attributes: &[Attribute], signature: &Signature, body: &Block) {
        let name = &signature.ident;
        if is_conditional(attributes) || signature.constness.is_some() || is_among(COSMETIC, name) {
            return;
        }
        let lines = name.span().start().line..=body.span().end().line;
        let outer = self.function.replace((name.to_string(), lines));
        self.visit_block(body);
        self.function = outer;
    }

    fn binary(&mut self, binary: &syn::ExprBinary) {
        let (left, right) = (&*binary.left, &*binary.right);
        let other_bound = match binary.op {
            BinOp::Lt(_) => "<=",
            BinOp::Le(_) => "<",
            BinOp::Gt(_) => ">=",
            BinOp::Ge(_) => ">",
            BinOp::And(_) if !binds(right) => {
                return self.add_test(right, "drops the right side of &&", "true");
            }
            BinOp::Or(_) => return self.add_test(right, "drops the right side of ||", "false"),
            BinOp::Add(_) | BinOp::Sub(_) if self.text(right) == "1" => {
                return self.add_pick(right, "is off by one", "0");
            }
            _ => return,
        };
        if is_pure(left) && is_pure(right) && !self.text(binary).contains('\n') {
            let wrong = format!("({}) {other_bound} ({})", self.text(left), self.text(right));
            self.add_test(binary, "moves a bound", &wrong);
        }
    }

    /// Skipping a branch that only refuses or logs changes no result.
    fn refuses_or_logs(&self, block: &Block) -> bool {
        let signs = ["Err(", "panic!", "log::", "debug!", "info!", "warn!"];
        signs.iter().any(|sign| self.text(block).contains(sign))
    }
}

impl<'ast> Visit<'ast> for Finder<'_> {
    fn visit_item(&mut self, item: &'ast Item) {
        match item {
            Item::Fn(item) => self.function(&item.attrs, &item.sig, &item.block),
            Item::Impl(item) if !is_conditional(&item.attrs) => self.visit_item_impl(item),
            Item::Mod(item) if !is_conditional(&item.attrs) => self.visit_item_mod(item),
            Item::Trait(item) if !is_conditional(&item.attrs) => self.visit_item_trait(item),
            _ => {}
        }
    }

    fn visit_impl_item_fn(&mut self, item: &'ast syn::ImplItemFn) {
        self.function(&item.attrs, &item.sig, &item.block);
    }

    fn visit_trait_item_fn(&mut self, item: &'ast syn::TraitItemFn) {
        if let Some(body) = &item.default {
            self.function(&item.attrs, &item.sig, body);
        }
    }

    // These hold constants, where nothing can be called.
    fn visit_type(&mut self, _: &'ast syn::Type) {}
    fn visit_pat(&mut self, _: &'ast syn::Pat) {}
    fn visit_generic_argument(&mut self, _: &'ast syn::GenericArgument) {}
    fn visit_expr_repeat(&mut self, _: &'ast syn::ExprRepeat) {}
    fn visit_expr_const(&mut self, _: &'ast syn::ExprConst) {}

    fn visit_stmt(&mut self, statement: &'ast Stmt) {
        if self.text(statement).starts_with("#[") {
            return;
        }
        let can_be_forgotten = match statement {
            Stmt::Expr(Expr::MethodCall(call), Some(_)) => is_among(MUTATORS, &call.method),
            Stmt::Expr(Expr::Binary(binary), Some(_)) => matches!(
                binary.op,
                BinOp::AddAssign(_) | BinOp::SubAssign(_) | BinOp::BitOrAssign(_)
            ),
            _ => false,
        };
        if can_be_forgotten {
            let before = format!("if !::planted::is_on({NUMBER}) {{ ");
            self.add(statement, "skips a statement", &before, " }");
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_expr_if(&mut self, branch: &'ast syn::ExprIf) {
        if self.refuses_or_logs(&branch.then_branch) {
            self.visit_block(&branch.then_branch);
            if let Some((_, otherwise)) = &branch.else_branch {
                self.visit_expr(otherwise);
            }
            return;
        }
        if !binds(&branch.cond) {
            self.add_test(&branch.cond, "never takes a branch", "false");
        }
        visit::visit_expr_if(self, branch);
    }

    fn visit_expr_binary(&mut self, binary: &'ast syn::ExprBinary) {
        self.binary(binary);
        visit::visit_expr_binary(self, binary);
    }

    fn visit_expr_for_loop(&mut self, each: &'ast syn::ExprForLoop) {
        if let Expr::Range(range) = &*each.expr
            && let Some(start @ Expr::Lit(literal)) = range.start.as_deref()
            && matches!(&literal.lit, Lit::Int(int) if int.base10_digits() == "0")
        {
            self.add_pick(start, "skips the first round of a loop", "1");
        }
        visit::visit_expr_for_loop(self, each);
    }
}
