// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Calls on a directory namespace.

use super::prelude::*;
use crate::plan::calls::{PlannedCall, plan};

impl ToPython for Namespace {
    fn code(&self, step: &Context) -> Code {
        let options = step
            .options
            .spell(|name, value| format!("{name}=\"{value}\""))?;
        let body = lines![
            call!("namespace = DirectoryNamespace", "root=root", options),
            plan(self).into_iter().map(call).collect_vec(),
        ];
        let body = block("with tempfile.TemporaryDirectory() as root", &body);
        Ok(format!(
            "{}\n\nin_a_namespace()",
            block("def in_a_namespace()", &body)
        ))
    }
}

fn call(
    PlannedCall {
        number,
        call,
        succeeds,
        because,
        lines,
        other_lines,
    }: PlannedCall,
) -> String {
    let more = match call {
        Call::CreateTable(_) => Some(format!("row={number}")),
        Call::RenameTable(_, name) => Some(format!("new_table_name={}", text(name))),
        _ => None,
    };
    let [as_planned, otherwise] = if succeeds {
        ["is", "is not"]
    } else {
        ["is not", "is"]
    };
    let lists = |lines: &[String]| {
        let lines = texts(lines);
        format!("listed = list_namespace(namespace, [])\nassert listed == {lines}, listed")
    };
    lines![
        call!(
            "error = error_of",
            "namespace",
            text(call.method()),
            texts(call.id()),
            more
        ),
        match because {
            Some(reason) => format!("assert error {as_planned} None, (\"{reason}\", error)"),
            None => block(
                &format!("if error {otherwise} None"),
                &lines![lists(&other_lines), "return"]
            ),
        },
        lists(&lines),
    ]
}

impl ToPython for NamespaceTable {
    fn code(&self, step: &Context) -> Code {
        step.options.handled("nested declared");
        let options = step
            .options
            .spell(|name, value| format!("{name}=\"{value}\""))?;
        let exchange = |Exchange {
                            method,
                            request,
                            rows,
                            reply,
                        }| {
            let part = reply.map_or("None".to_owned(), |part| text(&part.to_string()));
            call!(
                "assert_reply",
                "namespace",
                text(method),
                text(&request.to_string()),
                format!("{rows:?}"),
                part
            )
        };
        let body = lines![
            call!("namespace = DirectoryNamespace", "root=root", options),
            self.script().into_iter().map(exchange).collect_vec(),
        ];
        Ok(block("with tempfile.TemporaryDirectory() as root", &body))
    }
}
