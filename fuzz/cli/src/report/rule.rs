// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! The rule to add to the model when Lance has begun to refuse a request on purpose.

use lance_fuzz_model::Case;
use lance_fuzz_model::finding::Finding;

/// `None` unless the finding is a clean refusal.
pub fn allowing(case: &Case, finding: &Finding) -> Option<String> {
    let (kind, op) = finding.clean_refusal.zip(case.ops.get(finding.step))?;
    // A symptom has `_` for whatever varies, so its longest stretch is in every such message.
    let stretches = finding.symptom.site()?.message.split('_').map(str::trim);
    let words = stretches
        .max_by_key(|stretch| stretch.len())?
        .to_lowercase();
    Some(format!(
        "// In fuzz/model/src/expect/refusal/. Then allow it where the model expects {},\n\
         // for no more requests than Lance's check turns down.\n\
         pub const NEW_RULE: Refusal = refusal(\"why Lance refuses\", &[{kind:?}], {words:?});",
        op.kind()
    ))
}
