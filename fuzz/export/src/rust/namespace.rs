// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Calls on a directory namespace.

use super::prelude::*;
use crate::plan::calls::{PlannedCall, plan};

impl ToRust for Namespace {
    const USAGE: Usage = Usage::SHARED;

    fn code(&self, step: &Context) -> Code {
        let builder = chained!(
            "let namespace = DirectoryNamespaceBuilder::new(root.as_str())",
            step.options.calls("")?,
            ".build()",
            ".await?;"
        );
        let calls = plan(self).into_iter().map(call).collect_vec();
        Ok(apart(&lines![
            "let root = TempStrDir::default();",
            builder,
            calls
        ]))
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
    let (request, more, data) = match call {
        Call::CreateNamespace(_) => ("CreateNamespaceRequest", None, None),
        Call::DropNamespace(_) => ("DropNamespaceRequest", None, None),
        Call::CreateTable(_) => (
            "CreateTableRequest",
            None,
            Some(format!("one_row({number})?.into()")),
        ),
        Call::DropTable(_) => ("DropTableRequest", None, None),
        Call::RenameTable(_, name) => (
            "RenameTableRequest",
            Some(format!("new_table_name: {}", owned(name))),
            None,
        ),
    };
    let request = with_defaults(
        request,
        pieces![format!("id: Some({})", strings(call.id())), more],
    );
    let [as_planned, otherwise] = if succeeds {
        ["is_ok", "is_err"]
    } else {
        ["is_err", "is_ok"]
    };
    let lists = |lines: &[String]| {
        let lines = texts(lines);
        format!("assert_eq!(list_namespace(&namespace).await?, {lines}.map(str::to_owned));")
    };
    lines![
        format!("let request = {request};"),
        format!(
            "let result = {}.await;",
            call!(format!("namespace.{}", call.method()), "request", data)
        ),
        match because {
            Some(reason) => format!("assert!(result.{as_planned}(), \"{reason}: {{result:?}}\");"),
            None => block(
                &format!("if result.{otherwise}()"),
                &lines![lists(&other_lines), "return Ok(());"]
            ),
        },
        lists(&lines),
    ]
}

impl ToRust for NamespaceTable {
    const USAGE: Usage = Usage::SHARED;

    fn code(&self, step: &Context) -> Code {
        step.options.handled(&step.options.names().join(" "));
        let exchange = |Exchange {
                            method,
                            request,
                            rows,
                            reply,
                        }| {
            let sent = call!(
                "send_request",
                "&namespace",
                text(method),
                format!("json!({request})"),
                format!("&{rows:?}")
            );
            match reply {
                Ok(part) => format!(
                    "let reply = {sent}.await?;\nassert!(has_part(&reply, &json!({part})), \"{{reply}}\");"
                ),
                Err(reason) => format!("{sent}.await.expect_err({});", text(reason)),
            }
        };
        Ok(apart(&lines![
            "let root = TempStrDir::default();",
            format!(
                "let namespace = connect_to(root.as_str(), &{:?}).await?;",
                self.properties()
            ),
            self.script().into_iter().map(exchange).collect_vec(),
        ]))
    }
}
