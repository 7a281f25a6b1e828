//! Tests of the public API, in one binary so that they link once.

mod class_path;
mod constraints;
mod hierarchy;
mod image;
mod jar;
mod manifest;
mod modules;
mod provenance;
mod support;
