// SPDX-License-Identifier: Apache-2.0
// SPDX-FileCopyrightText: Copyright The Lance Authors

//! Between the model's types and values, and Arrow's.

pub mod decode;
pub mod encode;
pub mod schema;

use arrow::datatypes::{ArrowPrimitiveType, Float16Type};

type Half = <Float16Type as ArrowPrimitiveType>::Native;
