// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Plays the model's script of requests on a namespace's table.

use lance_fuzz_model::ops::namespace::{Exchange, NamespaceTable};
use tempfile::TempDir;

use super::requests::{connect_to, has_part, send_request};
use crate::prelude::*;

pub fn table(harness: &mut Harness, op: &NamespaceTable) -> Result<()> {
    let folder = TempDir::with_prefix("lance-fuzz-").map_err(Mismatch::harness)?;
    let (root, properties) = (folder.path().display().to_string(), op.properties());
    let properties = Vec::from_iter(properties.iter().map(|(key, value)| (*key, &**value)));
    let namespace = harness.call(connect_to(&root, &properties))?;
    for Exchange {
        method,
        request,
        rows,
        reply,
    } in op.script()
    {
        let place = format!("{method}({request})");
        let result = harness.call(Box::pin(send_request(&namespace, method, request, &rows)));
        let mismatch = match (result, reply) {
            (Err(Failure::Lance(..)), Err(_)) => continue,
            (Ok(actual), Err(reason)) => {
                let symptom = Symptom::Accepted(reason.to_owned());
                Mismatch::new(Check::ExpectedError, symptom, reason, actual)
            }
            (Ok(mut actual), Ok(part)) => {
                if let Some(items) = actual.as_array_mut() {
                    *items = harness.sabotage.indices(std::mem::take(items));
                }
                if has_part(&actual, &part) {
                    continue;
                }
                let symptom =
                    Symptom::Invalid(Site::of_error(&format!("a wrong reply to {method}")));
                Mismatch::new(Check::Namespace, symptom, part, actual)
            }
            (Err(failure), _) => return Ok(Err(failure).must_succeed(Check::Success).at(place)?),
        };
        return Err(mismatch.at(place).into());
    }
    Ok(())
}
