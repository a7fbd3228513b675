// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The calls that must leave the table as it is: listings, searches and bad requests.

use serde_json::json;

use super::{ALL, Script, TableIndex};
use crate::ops::prelude::*;

impl Script {
    pub(super) fn pages(&mut self) {
        let parent = &self.id.clone()[..self.id.len() - 1];
        self.ask(
            "list_tables",
            json!({ "id": parent, "limit": 1 }),
            json!({ "tables": ["t"] }),
        );
        self.ask(
            "list_tables",
            json!({ "id": parent, "limit": 1, "page_token": "t" }),
            json!({ "tables": [] }),
        );
        let newest = json!({ "versions": [{ "version": self.versions.len() }] });
        self.ask(
            "list_table_versions",
            json!({ "limit": 1, "descending": true }),
            newest,
        );
        let first = self.now.indices.iter().map(<&str>::from).min();
        let first = Vec::from_iter(first.map(|name| json!({ "index_name": name })));
        self.ask(
            "list_table_indices",
            json!({ "limit": 1 }),
            json!({ "indexes": first }),
        );
    }

    pub(super) fn bad_requests(&mut self) {
        let scan = |key: &str, value| json!({ "k": ALL, "vector": {}, key: value });
        let search = json!({ "k": 1, "vector": { "single_vector": [0.0] }, "vector_column": "x" });
        let no_column = [
            ("query_table", scan("filter", json!("x > 1"))),
            (
                "query_table",
                scan("columns", json!({ "column_names": ["x"] })),
            ),
            (
                "query_table",
                scan("columns", json!({ "column_aliases": { "y": "x" } })),
            ),
            ("query_table", search),
            ("count_table_rows", json!({ "predicate": "x > 1" })),
            ("delete_from_table", json!({ "predicate": "x > 1" })),
            ("update_table", json!({ "updates": [["x", "1"]] })),
            (
                "update_table",
                json!({ "updates": [["n", "1"]], "predicate": "x > 1" }),
            ),
            (
                "create_table_index",
                json!({ "column": "x", "index_type": "BTREE" }),
            ),
            (
                "alter_table_add_columns",
                json!({ "new_columns": [{ "name": "y", "expression": "x" }] }),
            ),
        ];
        for (method, request) in no_column {
            self.refuse(method, request, "there is no such column");
        }
        for method in [
            "describe_table_version",
            "restore_table",
            "create_table_tag",
            "count_table_rows",
        ] {
            self.refuse(
                method,
                json!({ "version": ALL, "tag": "z" }),
                "there is no such version",
            );
        }
        for method in [
            "describe_table",
            "count_table_rows",
            "list_table_indices",
            "list_table_tags",
            "get_table_stats",
        ] {
            self.refuse(method, json!({ "id": ["u"] }), "there is no such table");
        }
        self.refuse(
            "create_table_tag",
            json!({ "version": self.versions.len(), "tag": "a..b" }),
            "that is no name",
        );
        self.refuse(
            "create_table_branch",
            json!({ "name": "a..b" }),
            "that is no name",
        );
        self.refuse(
            "create_table_index",
            json!({ "column": "n", "index_type": "X" }),
            "there is no such kind",
        );
        self.query(json!({}), |_, _| true);
    }

    pub(super) fn search(&mut self) {
        let nearest = self
            .now
            .rows
            .keys()
            .copied()
            .filter(|n| *n > 1)
            .take(2)
            .collect_vec();
        let request = json!({
            "vector": { "single_vector": [0.0, 0.0] }, "vector_column": "v", "k": 2,
            "distance_type": "l2", "nprobes": ALL, "refine_factor": 100, "ef": ALL, "lower_bound": 0.0, "filter": "n > 1", "prefilter": true,
        });
        self.query(request.clone(), |n, _| nearest.contains(&n));
        self.ask(
            "explain_table_query_plan",
            json!({ "query": request }),
            json!({}),
        );
        self.ask("analyze_table_query_plan", request, json!({}));
        if self.now.indices.contains(&TableIndex::Fts) {
            let plain = json!({ "string_query": { "query": "fox", "columns": ["s"] } });
            self.query(json!({ "full_text_query": plain }), |_, text| {
                text.contains("fox")
            });
            let tree = json!({ "structured_query": { "query": { "boolean": {
                "must": [{ "match": { "column": "s", "terms": "red" } }],
                "must_not": [{ "phrase": { "column": "s", "terms": "red hen" } }],
                "should": [],
            } } } });
            self.query(json!({ "full_text_query": tree }), |_, text| {
                text == "red fox"
            });
            let word = |terms| json!({ "column": "s", "terms": terms, "operator": "AND", "fuzziness": 0, "boost": 2.0 });
            let boost = json!({ "positive": { "match": word("hen") }, "negative": { "match": word("red") }, "negative_boost": 0.5 });
            for query in [
                json!({ "boost": boost }),
                json!({ "multi_match": { "match_queries": [word("hen")] } }),
            ] {
                let request =
                    json!({ "full_text_query": { "structured_query": { "query": query } } });
                self.query(request, |_, text| text.contains("hen"));
            }
        }
        let count = self.now.rows.keys().filter(|n| **n >= 2).count();
        self.ask(
            "count_table_rows",
            json!({ "predicate": "n >= 2" }),
            json!(count),
        );
        let names = self
            .now
            .indices
            .iter()
            .map(|kind| json!({ "index_name": <&str>::from(kind) }));
        let listed = json!({ "indexes": names.collect_vec() });
        self.ask("list_table_indices", json!({}), listed);
        self.ask(
            "get_table_stats",
            json!({}),
            json!({ "num_indices": self.now.indices.len() }),
        );
        self.read_branch();
    }
}
