// SPDX-License-Identifier: GPL-2.0

//! A Rust thread sorts with a closure, and allocates.

use std::cmp::Ordering;

#[inline(never)]
fn compare(a: &str, b: &str) -> Ordering {
    a.chars().rev().cmp(b.chars().rev())
}

#[inline(never)]
fn inner(seed: usize) -> usize {
    let mut words: Vec<String> = (seed..seed + 500).map(|n| format!("{:x}", n * 7919)).collect();

    words.sort_by(|a, b| compare(a, b));
    words[0].len()
}

#[inline(never)]
fn outer() {
    let mut seed = 1;

    while seed != 0 {
        seed = inner(seed);
    }
}

fn main() {
    std::thread::spawn(outer).join().unwrap();
}
