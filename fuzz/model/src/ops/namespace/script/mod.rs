// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The requests behind each call on a namespace's table, and their replies, as JSON.
//!
//! The driver and both kinds of reproducer send these as they are. Each commit makes one version.

mod reads;

use serde_json::{Value as Json, json};

use super::{NamespaceTable, TableCall, TableIndex};
use crate::ops::prelude::*;

const TEXTS: [&str; 3] = ["red fox", "blue fox", "red hen"];
/// More rows than a table gets.
const ALL: u32 = 1000;

pub struct Exchange {
    /// Of `LanceNamespace`, or `write_into_namespace`.
    pub method: &'static str,
    pub request: Json,
    /// The number and the text of each row that is sent. Its vector is the number and a zero.
    pub rows: Vec<(i32, &'static str)>,
    /// A part of the reply, with lists in any order and `null` for what is absent, or else why the
    /// request must fail. The reply to a query is its rows as text, less vectors and scores.
    pub reply: Result<Json, &'static str>,
}

#[derive(Clone, Default)]
struct Version {
    /// The text of each number, and its value in the added column.
    rows: BTreeMap<i32, (&'static str, Option<i32>)>,
    added: Option<&'static str>,
    indices: BTreeSet<TableIndex>,
    note: Option<String>,
    is_deleted: bool,
}

#[derive(Default)]
pub(super) struct Script {
    pub exchanges: Vec<Exchange>,
    id: Vec<&'static str>,
    /// The table's folder, if it can be registered by that name.
    folder: Option<&'static str>,
    /// The latest version, or the one that is being made.
    now: Version,
    versions: Vec<Version>,
    numbers: i32,
    tag: Option<usize>,
    branch: Option<usize>,
}

impl Script {
    pub fn start(op: &NamespaceTable) -> Self {
        let mut script = Self::default();
        if op.nested {
            script.id.push("space");
            let properties = json!({ "properties": { "owner": "me" } });
            script.ask("create_namespace", properties.clone(), json!({}));
            script.ask("describe_namespace", json!({}), properties);
            script.ask("namespace_exists", json!({}), Json::Null);
        }
        let is_listed = op.manifest_enabled && op.dir_listing_enabled && !op.nested;
        script.folder = is_listed.then_some("t.lance");
        script.id.push("t");
        script.refuse("table_exists", json!({}), "there is no such table");
        if op.declared {
            script.ask("declare_table", json!({}), json!({}));
            let check = json!({ "check_declared": true });
            script.ask("describe_table", check, json!({ "is_only_declared": true }));
        }
        let method = if op.declared {
            "insert_into_table"
        } else {
            "create_table"
        };
        script.write(method, json!({}), None, json!({ "version": 1 }));
        script
    }

    pub fn add(&mut self, call: TableCall) {
        use TableCall::*;
        let latest = self.versions.len();
        let next = json!({ "version": latest + 1 });
        match call {
            Insert => self.write("insert_into_table", json!({}), None, next),
            Append => self.write("write_into_namespace", json!({}), None, next),
            Overwrite => {
                self.now = Version::default();
                self.write(
                    "insert_into_table",
                    json!({ "mode": "overwrite" }),
                    None,
                    next,
                );
            }
            Merge => {
                let request = json!({ "on": ["n"], "when_matched_update_all": true, "when_not_matched_insert_all": true });
                let first = self.now.rows.keys().next().copied();
                let reply =
                    json!({ "num_updated_rows": first.iter().count(), "num_inserted_rows": 3 });
                self.write("merge_insert_into_table", request, first, reply);
            }
            Update => {
                let even = self.now.rows.iter_mut().filter(|(n, _)| **n % 2 == 0);
                let count = even.map(|(_, row)| row.0 = "old hen").count();
                let request = json!({ "predicate": "n % 2 = 0", "updates": [["s", "'old hen'"]] });
                self.commit_if(
                    count > 0,
                    "update_table",
                    request,
                    json!({ "updated_rows": count }),
                );
            }
            Delete => {
                let count = self.now.rows.extract_if(.., |n, _| n % 3 == 0).count();
                let request = json!({ "predicate": "n % 3 = 0" });
                self.commit_if(count > 0, "delete_from_table", request, next);
            }
            AddColumn | AlterColumn | DropColumn => self.change_column(call, next),
            CreateIndex(kind) => self.create_index(kind),
            DropIndex(kind) => {
                let request = json!({ "index_name": <&str>::from(kind) });
                match self.now.indices.remove(&kind) {
                    true => self.commit_if(true, "drop_table_index", request, json!({})),
                    false => self.refuse("drop_table_index", request, "there is no such index"),
                }
            }
            SetMetadata => {
                let note = self.now.note.insert(format!("after {latest}"));
                let request = json!({ "metadata": { "note": note } });
                self.commit_if(
                    true,
                    "update_table_schema_metadata",
                    request.clone(),
                    request,
                );
            }
            CreateTag | UpdateTag | DeleteTag => self.change_tag(call),
            CreateBranch | DeleteBranch => self.change_branch(call),
            Restore | DeleteVersion if latest == 1 => {}
            Restore => {
                let request = json!({ "version": latest - 1 });
                if self.versions[latest - 2].is_deleted {
                    return self.refuse("restore_table", request, "there is no such version");
                }
                self.now = self.versions[latest - 2].clone();
                self.commit_if(true, "restore_table", request, json!({}));
            }
            DeleteVersion => self.delete_version(latest - 1),
            AlterTransaction => self.alter_transaction(latest),
            Reregister => self.reregister(),
            Search => self.search(),
            CreateAgain => self.create_again(next),
            FilteredMerge => {
                let request = json!({
                    "on": ["n"], "when_matched_update_all_filt": "source.n < 0", "when_not_matched_insert_all": true,
                    "when_not_matched_by_source_delete": true, "when_not_matched_by_source_delete_filt": "n % 2 = 1",
                });
                let deleted = self.now.rows.extract_if(.., |n, _| n % 2 == 1).count();
                self.write(
                    "merge_insert_into_table",
                    request,
                    None,
                    json!({ "num_deleted_rows": deleted }),
                );
            }
            Pages => self.pages(),
            BadRequests => self.bad_requests(),
        }
    }

    fn send(&mut self, method: &'static str, mut request: Json, reply: Result<Json, &'static str>) {
        if request["id"].is_null() {
            request["id"] = json!(self.id);
        }
        let rows = Vec::new();
        self.exchanges.push(Exchange {
            method,
            request,
            rows,
            reply,
        });
    }

    fn ask(&mut self, method: &'static str, request: Json, reply: Json) {
        self.send(method, request, Ok(reply));
    }

    fn refuse(&mut self, method: &'static str, request: Json, reason: &'static str) {
        self.send(method, request, Err(reason));
    }

    /// Sends three new rows, and one with an old number if that is given.
    fn write(&mut self, method: &'static str, mut request: Json, old: Option<i32>, reply: Json) {
        let new = (self.numbers..self.numbers + 3).map(|n| (n, TEXTS[n as usize % 3]));
        let rows = Vec::from_iter(old.map(|n| (n, "new fox")).into_iter().chain(new));
        self.numbers += 3;
        for (n, text) in &rows {
            self.now.rows.entry(*n).or_default().0 = text;
        }
        request["id"] = json!(self.id);
        let reply = Ok(reply);
        self.exchanges.push(Exchange {
            method,
            request,
            rows,
            reply,
        });
        self.read_new_version();
    }

    fn commit_if(&mut self, changes: bool, method: &'static str, request: Json, reply: Json) {
        if changes {
            self.ask(method, request, reply);
            self.read_new_version();
        }
    }

    fn read_new_version(&mut self) {
        self.versions.push(self.now.clone());
        let names = ["n", "s", "v"].into_iter().chain(self.now.added);
        let description = json!({
            "version": self.versions.len(),
            "schema": {
                "fields": names.map(|name| json!({ "name": name })).collect_vec(),
                "metadata": self.now.note.as_ref().map(|note| json!({ "note": note })),
            },
        });
        self.ask(
            "describe_table",
            json!({ "load_detailed_metadata": true }),
            description,
        );
        self.query(json!({}), |_, _| true);
    }

    fn query(&mut self, mut request: Json, passes: impl Fn(i32, &str) -> bool) {
        let row = |(n, (text, added)): (&i32, &(&str, Option<i32>))| {
            let added = self.now.added.map(|_| added.iter().join(""));
            json!(
                [n.to_string(), (*text).to_owned()]
                    .into_iter()
                    .chain(added)
                    .join(",")
            )
        };
        let rows = self.now.rows.iter().filter(|(n, row)| passes(**n, row.0));
        let rows = rows.map(row).collect();
        if request["k"].is_null() {
            (request["k"], request["vector"]) = (json!(ALL), json!({}));
        }
        self.ask("query_table", request, rows);
    }

    fn change_column(&mut self, call: TableCall, next: Json) {
        let (old, name) = (self.now.added, self.now.added.unwrap_or("e"));
        let (method, request) = match call {
            TableCall::AddColumn => {
                let column = json!({ "name": name, "expression": "n * 2" });
                (
                    "alter_table_add_columns",
                    json!({ "new_columns": [column] }),
                )
            }
            TableCall::AlterColumn if name == "f" => return,
            TableCall::AlterColumn => {
                let change = json!({ "path": name, "rename": "f", "nullable": true });
                (
                    "alter_table_alter_columns",
                    json!({ "alterations": [change] }),
                )
            }
            _ => ("alter_table_drop_columns", json!({ "columns": [name] })),
        };
        self.now.added = match (call, old) {
            (TableCall::AddColumn, Some(_)) => {
                return self.refuse(method, request, "the column exists");
            }
            (TableCall::AddColumn, None) => {
                self.now
                    .rows
                    .iter_mut()
                    .for_each(|(n, row)| row.1 = Some(n * 2));
                Some("e")
            }
            (_, None) => return self.refuse(method, request, "there is no such column"),
            (TableCall::AlterColumn, _) => Some("f"),
            _ => None,
        };
        self.commit_if(true, method, request, next);
    }

    fn create_index(&mut self, kind: TableIndex) {
        use TableIndex::*;
        let (name, rows) = (<&str>::from(kind), self.now.rows.len());
        let (method, column) = match kind {
            IvfFlat | IvfSq | IvfHnswFlat | IvfHnswSq => ("create_table_index", "v"),
            Fts | Ngram => ("create_table_index", "s"),
            Btree | Bitmap | ZoneMap | BloomFilter => ("create_table_scalar_index", "n"),
        };
        let request =
            json!({ "column": column, "index_type": name, "name": name, "with_position": true });
        if !self.now.indices.insert(kind) {
            return self.refuse(method, request, "the index exists");
        }
        self.commit_if(true, method, request, json!({}));
        let counts = json!({ "num_indexed_rows": rows, "num_unindexed_rows": 0 });
        self.ask(
            "describe_table_index_stats",
            json!({ "index_name": name }),
            counts,
        );
    }

    fn change_tag(&mut self, call: TableCall) {
        let latest = self.versions.len();
        let (method, tag) = match call {
            TableCall::CreateTag => ("create_table_tag", Some(latest)),
            TableCall::UpdateTag => ("update_table_tag", Some(latest)),
            _ => ("delete_table_tag", None),
        };
        let request = json!({ "tag": "a", "version": latest });
        match (call == TableCall::CreateTag, self.tag.is_some()) {
            (true, true) => self.refuse(method, request, "the tag exists"),
            (false, false) => self.refuse(method, request, "there is no such tag"),
            _ => {
                self.ask(method, request, json!({}));
                self.tag = tag;
            }
        }
        let version = self.tag.map(|version| json!({ "version": version }));
        self.ask(
            "list_table_tags",
            json!({}),
            json!({ "tags": { "a": version } }),
        );
        let reply = version.ok_or("there is no such tag");
        self.send("get_table_tag_version", json!({ "tag": "a" }), reply);
    }

    fn change_branch(&mut self, call: TableCall) {
        let (request, latest) = (json!({ "name": "b" }), self.versions.len());
        match (call == TableCall::CreateBranch, self.branch.is_some()) {
            (true, true) => self.refuse("create_table_branch", request, "the branch exists"),
            (true, false) => {
                self.ask("create_table_branch", request, json!({}));
                self.branch = Some(latest);
            }
            (false, true) => {
                self.ask("delete_table_branch", request, json!({}));
                self.branch = None;
            }
            (false, false) => {
                self.refuse("delete_table_branch", request, "there is no such branch")
            }
        }
        let listed = json!({ "branches": { "b": self.branch.map(|_| json!({})) } });
        self.ask("list_table_branches", json!({}), listed);
        self.read_branch();
    }

    fn read_branch(&mut self) {
        let root = self.branch.ok_or("there is no such branch");
        let count = root.map(|root| json!(self.versions[root - 1].rows.len()));
        self.send("count_table_rows", json!({ "branch": "b" }), count);
        let version = root.map(|root| json!({ "version": { "version": root } }));
        self.send("describe_table_version", json!({ "branch": "b" }), version);
    }

    fn delete_version(&mut self, number: usize) {
        if [self.tag, self.branch].contains(&Some(number)) {
            return;
        }
        let was_deleted = std::mem::replace(&mut self.versions[number - 1].is_deleted, true);
        let request = json!({ "ranges": [{ "start_version": number, "end_version": number + 1 }] });
        let reply = json!({ "deleted_count": u8::from(!was_deleted) });
        self.ask("batch_delete_table_versions", request, reply);
        let kept = self
            .versions
            .iter()
            .positions(|version| !version.is_deleted);
        let kept = kept.map(|at| json!({ "version": at + 1 })).collect_vec();
        self.ask(
            "list_table_versions",
            json!({}),
            json!({ "versions": kept }),
        );
    }

    fn alter_transaction(&mut self, version: usize) {
        let id = self.id.iter().map(|name| (*name).to_owned());
        let id = id.chain([version.to_string()]).collect_vec();
        let value = self.exchanges.len().to_string();
        let actions = json!([
            { "setPropertyAction": { "key": "gone", "value": "soon" } },
            { "setPropertyAction": { "key": "kept", "value": value } },
            { "unsetPropertyAction": { "key": "gone" } },
            { "setStatusAction": { "status": "Canceled" } },
        ]);
        let properties = json!({ "kept": value, "gone": null, "version": version.to_string() });
        let reply = json!({ "status": "Canceled", "properties": properties });
        self.ask(
            "alter_transaction",
            json!({ "id": id, "actions": actions }),
            reply.clone(),
        );
        self.ask("describe_transaction", json!({ "id": id }), reply);
    }

    fn reregister(&mut self) {
        if let Some(folder) = self.folder {
            self.ask("deregister_table", json!({}), json!({}));
            self.ask("register_table", json!({ "location": folder }), json!({}));
            self.refuse(
                "register_table",
                json!({ "location": folder }),
                "the table exists",
            );
        }
        self.ask("table_exists", json!({}), Json::Null);
        let parent = json!({ "id": self.id[..self.id.len() - 1], "include_declared": false });
        self.ask("list_tables", parent, json!({ "tables": ["t"] }));
        self.query(json!({}), |_, _| true);
    }

    fn create_again(&mut self, next: Json) {
        for (mode, reply) in [
            ("create", Err("the table exists")),
            ("exist_ok", Ok(json!({}))),
            ("upsert", Err("there is no such mode")),
        ] {
            self.send("create_table", json!({ "mode": mode }), reply);
            self.exchanges
                .last_mut()
                .into_iter()
                .for_each(|sent| sent.rows.push((-1, "lost")));
        }
        self.query(json!({}), |_, _| true);
        self.now = Version::default();
        self.write("create_table", json!({ "mode": "overwrite" }), None, next);
    }
}
