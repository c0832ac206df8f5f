//! `gen`, `papers` and `compare`, and the files that come with the kernels.

mod compare;
mod generate;
mod papers;
mod ready;
mod toolchains;
